"""A plan in which the first instrument has a discrepancy, of the latent function's length scale.

The peer keeps three whitened tables, and adds a row to each for every pick.
"""

from collections.abc import Callable

import numpy as np

from ..design_problem import COSTS, NOISE, ZETAS, Table, TableProblem, best_of, matern, whitening
from ..harness import Answers, Array, Folder, Workload

OBSERVATIONS = 300
PICKS = 20
DISCREPANCY = 0.05


class Signal:
    """The posterior of one signal at every candidate."""

    def __init__(self, prior: float, whitened: Array) -> None:
        self.size = len(whitened)
        self.rows = np.empty((self.size + PICKS, whitened.shape[1]))
        self.rows[: self.size] = whitened
        self.variance = prior - np.einsum("ij,ij->j", whitened, whitened)

    def reading(self, index: int, noise: float) -> tuple[Array, float]:
        return self.rows[: self.size, index].copy(), np.sqrt(self.variance[index] + noise)

    def condition(self, prior: Array, column: Array, sd: float) -> None:
        self.rows[self.size] = (prior - column @ self.rows[: self.size]) / sd
        self.variance -= self.rows[self.size] ** 2
        self.size += 1


def incremental_plan(problem: TableProblem, our_picks: Array) -> Array:
    designs, candidates = problem.lifted(problem.designs), problem.lifted(problem.candidates)
    own = problem.used == 0
    gram, cross = matern(designs, designs), matern(candidates, designs).T
    noise = np.diag(problem.noise)
    whiten = whitening(gram * (1 + DISCREPANCY * np.outer(own, own)) + noise)
    whiten_own = whitening((DISCREPANCY * gram + noise)[own][:, own])
    delta = Signal(DISCREPANCY, whiten_own(DISCREPANCY * cross[own]))
    biased = Signal(1 + DISCREPANCY, whiten(cross * (1 + DISCREPANCY * own[:, None])))
    latent = Signal(1, whiten(cross))
    picks = []
    for ours in np.resize(our_picks, (PICKS, 3)):
        ratios = 1 + latent.variance[:, None] * (ZETAS / NOISE)
        ratios[:, 0] = (biased.variance + NOISE / ZETAS[0]) / (delta.variance + NOISE / ZETAS[0])
        picks.append(best_of(np.log(ratios) / (2 * COSTS), ours))
        index, instrument = int(picks[-1][0]), int(picks[-1][1])
        prior = matern(candidates, candidates[index : index + 1])[:, 0]
        reading = (latent if instrument else biased).reading(index, NOISE / ZETAS[instrument])
        latent.condition(prior, *reading)
        biased.condition(prior * (1 if instrument else 1 + DISCREPANCY), *reading)
        if instrument == 0:
            delta.condition(DISCREPANCY * prior, *delta.reading(index, NOISE / ZETAS[0]))
    return np.array(picks)


def numpy_peer(inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    problem, our_picks = TableProblem(inputs), ours.load("picks")
    return lambda: {"picks": incremental_plan(problem, our_picks)}


WORKLOAD = Workload(
    title=f"`plan` with a biased instrument, {PICKS} picks from {OBSERVATIONS} observations",
    prepare=Table(observations=OBSERVATIONS).with_arguments(PICKS, DISCREPANCY),
    peers={"NumPy": numpy_peer},
    target=8,
)
