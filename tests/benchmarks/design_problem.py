"""The table of candidates that the design workloads share, and its posterior in the peers."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy.linalg import blas, cholesky, lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from .harness import TOLERANCE, Array, Folder, Setup

CANDIDATES = 100_000
OBSERVATIONS = 1000
INPUTS = 6
LENGTH = 0.5
NOISE = 0.01
# No instrument is the best at every variance.
ZETAS = np.array([0.1, 0.4, 1.0])
COSTS = np.array([1.0, 1.6, 2.2])

# Kernel values are made this many at a time, so that each pass over them stays in the cache.
CACHE_BLOCK = 32_768
# Candidates are solved for this many at a time.
SOLVE_BLOCK = 2048


@cache
def generate(setup: Setup) -> None:
    rng = np.random.default_rng(setup.seed)
    designs = rng.random((OBSERVATIONS, INPUTS))
    zetas = rng.choice(ZETAS, OBSERVATIONS)
    outcomes = np.sin(designs.sum(axis=1)) + rng.normal(scale=np.sqrt(NOISE / zetas))
    setup.inputs.save("candidates", rng.random((CANDIDATES, INPUTS)))
    setup.inputs.save("designs", designs)
    setup.inputs.save("zetas", zetas)
    setup.inputs.save("outcomes", outcomes)
    setup.inputs.save("instruments", np.column_stack([ZETAS, COSTS]))
    setup.inputs.save("length_and_noise", [LENGTH, NOISE])


def with_arguments(*arguments: int) -> Callable[[Setup], list[object]]:
    """The `prepare` of a workload on this table."""

    def prepare(setup: Setup) -> list[object]:
        generate(setup)
        return list(arguments)

    return prepare


def rates_of(variance: Array) -> Array:
    """MF-EIR, with a last axis for the instruments."""
    return np.log1p(variance[..., None] * (ZETAS / NOISE)) / (2 * COSTS)


def settle_tie(best: list[float], ours: Array, rate_of: Callable[[int, int], float]) -> list[float]:
    """The peer's pick (index, instrument, rate), or ours if the peer itself rates it as high.

    After a tie the two plans would otherwise part, and their later picks could not be compared.
    """
    index, instrument = int(ours[0]), int(ours[1])
    rate = rate_of(index, instrument)
    return [index, instrument, rate] if rate >= best[2] * (1 - TOLERANCE) else best


def best_pick(variance: Array, ours: Array) -> list[float]:
    """Costs are the same for every candidate, so only the largest variance needs its rates."""
    index = int(variance.argmax())
    rates = rates_of(variance[index])
    best = [index, int(rates.argmax()), rates.max()]
    return settle_tie(best, ours, lambda i, k: rates_of(variance[i])[k])


def lifted(points: Array) -> Array:
    """Rows (x, |x|^2, 1) in the kernel's units, so that one product gives squared distances."""
    scaled = points * (np.sqrt(5) / LENGTH)
    return np.column_stack([scaled, np.einsum("ij,ij->i", scaled, scaled), np.ones(len(points))])


def matern(a: Array, b: Array) -> Array:
    """The Matérn 5/2 kernel between lifted points, in place and a block at a time."""
    partner = np.vstack([-2 * b[:, :-2].T, b[:, -1], b[:, -2]])
    values = np.empty((len(a), len(b)))
    step = max(1, CACHE_BLOCK // len(b))
    scratch = np.empty((step, len(b)))
    for first in range(0, len(a), step):
        block = np.matmul(a[first : first + step], partner, out=values[first : first + step])
        np.abs(block, out=block)
        distance = np.sqrt(block, out=scratch[: len(block)])
        block *= 1 / 3
        block += distance
        block += 1
        block *= np.exp(np.negative(distance, out=distance), out=distance)
    return values


class TableProblem:
    """The inputs, with the first `observations` of those generated."""

    def __init__(self, inputs: Folder, observations: int) -> None:
        self.candidates = inputs.load("candidates")
        self.designs = inputs.load("designs")[:observations]
        self.outcomes = inputs.load("outcomes")[:observations, 0]
        self.noise = NOISE / inputs.load("zetas")[:observations, 0]

    def whitened_blocks(self) -> Iterator[Array]:
        """inv(L) K(designs, candidates), by blocks of columns. A product beats a solve here."""
        designs, candidates = lifted(self.designs), lifted(self.candidates)
        factor = cholesky(matern(designs, designs) + np.diag(self.noise), lower=True)
        inverse, _ = lapack.dtrtri(factor, lower=True)
        for first in range(0, len(candidates), SOLVE_BLOCK):
            cross = matern(candidates[first : first + SOLVE_BLOCK], designs).T
            yield blas.dtrmm(1.0, inverse, cross, lower=True, overwrite_b=True)

    def numpy_variance(self) -> Array:
        return 1 - np.concatenate([np.einsum("ij,ij->j", w, w) for w in self.whitened_blocks()])

    def sklearn_variance(self) -> Array:
        model = GaussianProcessRegressor(Matern(LENGTH, nu=2.5), alpha=self.noise, optimizer=None)
        model.fit(self.designs, self.outcomes)
        blocks = np.array_split(self.candidates, len(self.candidates) // SOLVE_BLOCK)
        return np.concatenate([model.predict(block, return_std=True)[1] for block in blocks]) ** 2


Variance = Callable[[TableProblem], Array]
VARIANCES: dict[str, Variance] = {
    "NumPy": TableProblem.numpy_variance,
    "scikit-learn": TableProblem.sklearn_variance,
}
