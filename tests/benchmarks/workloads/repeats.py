"""A long plan over few candidates, in which most picks are repeats."""

from ..design_problem import Table
from ..harness import Workload

PICKS = 1000
TABLE = Table(candidates=200, observations=10)

WORKLOAD = Workload(
    title=f"`plan`, {PICKS:,} picks from {TABLE.candidates} candidates",
    prepare=TABLE.with_arguments(PICKS),
    peers={},
    program="plan",
    tenfold={"picks": TABLE.with_arguments(10 * PICKS)},
)
