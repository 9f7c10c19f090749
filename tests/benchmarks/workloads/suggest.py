"""The best of 100,000 candidates."""

from ..design_problem import CANDIDATES, OBSERVATIONS, Table
from ..harness import Workload
from ..suggest_problem import peers

WORKLOAD = Workload(
    title=f"`suggest`, {OBSERVATIONS:,} observations, factorisation included",
    prepare=Table().with_arguments(1),
    peers=peers(),
    target=40,
    tenfold={"candidates": Table(10 * CANDIDATES).with_arguments(1)},
)
