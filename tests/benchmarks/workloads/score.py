"""The rate of each of 100,000 candidates on each instrument, factorisation included."""

from collections.abc import Callable
from functools import partial

from ..design_problem import (
    CANDIDATES,
    OBSERVATIONS,
    VARIANCES,
    Table,
    TableProblem,
    Variance,
    rates_of,
)
from ..harness import Answers, Figures, Folder, Remark, Setup, Workload

TARGET_FRACTION = 0.75


def peer(variance: Variance, inputs: Folder, _ours: Folder) -> Callable[[], Answers]:
    problem = TableProblem(inputs)
    return lambda: {"rates": rates_of(variance(problem))}


def remarks(_setup: Setup, figures: Figures) -> list[Remark]:
    """Counts the n^2 operations of a candidate's triangular solve, and none of the kernel's."""
    ours = CANDIDATES * OBSERVATIONS**2 / figures["seconds"] / 1e9
    eigen = figures["product_rate"] / 1e9
    text = (
        f"{ours:.1f} GFLOP/s is {ours / eigen:.0%} of Eigen's matrix product "
        f"({eigen:.1f} GFLOP/s): target {TARGET_FRACTION:.0%}"
    )
    return [Remark(text, met=ours >= TARGET_FRACTION * eigen)]


WORKLOAD = Workload(
    title=f"`score` every candidate, {OBSERVATIONS:,} observations",
    prepare=Table().with_arguments(),
    peers={name: partial(peer, variance) for name, variance in VARIANCES.items()},
    least_of_peak=0.85,
    threaded=True,
    tenfold={"candidates": Table(10 * CANDIDATES).with_arguments()},
    remarks=remarks,
)
