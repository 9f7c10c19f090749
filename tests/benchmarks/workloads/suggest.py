"""The best of 100,000 candidates. A peer finds every variance, and takes the largest."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..design_problem import (
    OBSERVATIONS,
    VARIANCES,
    TableProblem,
    Variance,
    best_pick,
    with_arguments,
)
from ..harness import Answers, Folder, Workload


def peer(variance: Variance, inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    problem = TableProblem(inputs, OBSERVATIONS)
    our_pick = ours.load("picks")[0]
    return lambda: {"picks": np.array([best_pick(variance(problem), our_pick)])}


WORKLOAD = Workload(
    title=f"`suggest`, {OBSERVATIONS:,} observations, factorisation included",
    prepare=with_arguments(OBSERVATIONS),
    peers={name: partial(peer, variance) for name, variance in VARIANCES.items()},
    target=15,
)
