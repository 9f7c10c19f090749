"""A plan by the `variance` criterion.

The peer keeps every candidate's covariance with every point of interest, which takes 1.6 GB, and
reads that table once for each pick.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas

from ..design_problem import COSTS, INPUTS, NOISE, ZETAS, Table, TableProblem, best_of, matern
from ..harness import Answers, Array, Folder, Setup, Workload

TARGETS = 2000
PICKS = 10


def prepare(setup: Setup) -> list[object]:
    Table(observations=100).generate(setup)
    setup.inputs.save("targets", np.random.default_rng([setup.seed, 1]).random((TARGETS, INPUTS)))
    return [PICKS]


def incremental_plan(problem: TableProblem, targets: Array, our_picks: Array) -> Array:
    candidates = problem.lifted(problem.candidates)
    whitened = np.hstack(list(problem.whitened_blocks()))
    table = matern(candidates, problem.lifted(targets))
    of_targets = np.hstack(list(problem.whitened_blocks(targets)))
    blas.dgemm(-1, of_targets, whitened, 1, table.T, trans_a=True, overwrite_c=True)
    variance = 1 - np.einsum("ij,ij->j", whitened, whitened)
    squares = np.einsum("ij,ij->i", table, table)
    # The table stays as it is, and the picks so far take away lefts' rights.
    lefts, rights = np.zeros((PICKS, len(candidates))), np.zeros((PICKS, TARGETS))
    picks = []
    for row, ours in enumerate(np.resize(our_picks, (PICKS, 3))):
        rates = squares[:, None] / (variance[:, None] + NOISE / ZETAS) / COSTS
        picks.append(best_of(rates, ours))
        index, instrument = int(picks[-1][0]), int(picks[-1][1])
        sd = np.sqrt(variance[index] + NOISE / ZETAS[instrument])
        left = matern(candidates, candidates[index : index + 1])[:, 0]
        left = (left - whitened[:, index] @ whitened - lefts[:, index] @ lefts) / sd
        right = (table[index] - lefts[:, index] @ rights) / sd
        squares += left * (left * (right @ right) - 2 * (table @ right - rights @ right @ lefts))
        variance -= left**2
        lefts[row], rights[row] = left, right
    return np.array(picks)


def numpy_peer(inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    problem, targets, our_picks = TableProblem(inputs), inputs.load("targets"), ours.load("picks")
    return lambda: {"picks": incremental_plan(problem, targets, our_picks)}


WORKLOAD = Workload(
    title=f"`plan` by `variance` at {TARGETS:,} points, {PICKS} picks from 100 observations",
    prepare=prepare,
    peers={"NumPy": numpy_peer},
    target=4,
)
