"""A greedy plan. The peer adds one row to the whitened cross-covariance for each pick.

scikit-learn cannot add an observation, and would fit and predict anew for each of the picks.
"""

from collections.abc import Callable

import numpy as np

from ..design_problem import CANDIDATES, NOISE, ZETAS, Table, TableProblem, best_pick, matern
from ..harness import Answers, Array, Folder, Workload

OBSERVATIONS = 100
PICKS = 200


def incremental_plan(problem: TableProblem, our_picks: Array) -> Array:
    candidates = problem.lifted(problem.candidates)
    whitened = np.empty((OBSERVATIONS + PICKS, len(candidates)))
    known = whitened[:OBSERVATIONS]
    np.concatenate(list(problem.whitened_blocks()), axis=1, out=known)
    variance = 1 - np.einsum("ij,ij->j", known, known)
    picks = []
    for row, ours in enumerate(np.resize(our_picks, (PICKS, 3)), start=OBSERVATIONS):
        picks.append(best_pick(variance, ours))
        index, instrument = int(picks[-1][0]), int(picks[-1][1])
        covariance = matern(candidates, candidates[index : index + 1])[:, 0]
        covariance -= whitened[:row, index].copy() @ whitened[:row]
        scale = 1 / np.sqrt(variance[index] + NOISE / ZETAS[instrument])
        variance -= np.square(np.multiply(covariance, scale, out=whitened[row]), out=covariance)
    return np.array(picks)


def numpy_peer(inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    problem = TableProblem(inputs)
    our_picks = ours.load("picks")
    return lambda: {"picks": incremental_plan(problem, our_picks)}


WORKLOAD = Workload(
    title=f"`plan`, {PICKS} picks from {OBSERVATIONS} observations",
    prepare=Table(observations=OBSERVATIONS).with_arguments(PICKS),
    peers={"NumPy": numpy_peer},
    target=30,
    contended=True,
    tenfold={"candidates": Table(10 * CANDIDATES, OBSERVATIONS).with_arguments(PICKS)},
)
