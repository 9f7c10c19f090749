"""A sparse process's best pick, from 100,000 raw observations in two inputs.

The peer is handed our inducing points, so that answers can be compared. Our time includes
choosing them.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from ..design_problem import COSTS, NOISE, SOLVE_BLOCK, ZETAS, TableProblem, best_pick, matern
from ..harness import Answers, Array, Folder, Setup, Workload

OBSERVATIONS = 100_000
CANDIDATES = 500_000
LENGTH = 1.0
CHECKED = 1000
# Of a variance, and of a mean as a share of its standard deviation. The kernel among the inducing
# points is nearly singular, so the two programs round differently.
TOLERANCE = 1e-3


def prepare(observations: int, candidates: int, setup: Setup) -> list[object]:
    rng = np.random.default_rng(setup.seed)
    designs = rng.random((observations, 2))
    used = rng.integers(len(ZETAS), size=observations)
    truth = np.sin(6 * designs[:, 0]) * np.cos(4 * designs[:, 1])
    tables = {
        "designs": designs,
        "used": used,
        "outcomes": rng.normal(truth, np.sqrt(NOISE / ZETAS[used])),
        "candidates": rng.random((candidates, 2)),
        "instruments": np.column_stack([ZETAS, COSTS]),
        "length_and_noise": np.array([LENGTH, NOISE]),
    }
    for name, values in tables.items():
        setup.inputs.save(name, values)
    return []


def projected(lower: Array, inducing: Array, points: Array) -> Iterator[tuple[slice, Array]]:
    """`lower` times K(inducing, points), by blocks of columns."""
    for first in range(0, len(points), SOLVE_BLOCK):
        block = slice(first, first + SOLVE_BLOCK)
        cross = matern(points[block], inducing).T
        yield block, blas.dtrmm(1.0, lower, cross, lower=True, overwrite_b=True)


def fitc(inducing: Array, designs: Array, outcomes: Array, noise: Array) -> tuple[Array, Array]:
    """(a, M), with M lower triangular: the mean is a' k and the variance 1 - |M k|^2."""
    size = len(inducing)
    whiten, _ = lapack.dtrtri(cholesky(matern(inducing, inducing), lower=True), lower=True)
    precision, pull = np.eye(size, order="F"), np.zeros(size)
    for block, w in projected(whiten, inducing, designs):
        weight = 1 / np.sqrt(noise[block] + 1 - np.einsum("ij,ij->j", w, w))
        w *= weight
        precision = blas.dsyrk(1.0, w, beta=1.0, c=precision, overwrite_c=True)
        pull += w @ (weight * outcomes[block])
    covariance = np.linalg.inv(precision + np.triu(precision, 1).T)
    # Factorising in reverse order gives a factor whose product with `whiten` is triangular too.
    learnt = cholesky((np.eye(size) - covariance)[::-1, ::-1])[::-1, ::-1]
    return whiten.T @ (covariance @ pull), np.asfortranarray(learnt @ whiten)


def numpy_peer(inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    problem = TableProblem(inputs)
    inducing, our_pick = problem.lifted(ours.load("inducing_points")), ours.load("picks")[0]

    def work() -> Answers:
        designs = problem.lifted(problem.designs)
        weights, lower = fitc(inducing, designs, problem.outcomes, problem.noise)
        points = problem.lifted(problem.candidates)
        blocks = projected(lower, inducing, points)
        variance = 1 - np.concatenate([np.einsum("ij,ij->j", w, w) for _, w in blocks])
        return {
            "picks": np.array([best_pick(variance, our_pick)]),
            "means": matern(points[:CHECKED], inducing) @ weights,
            "variances": variance[:CHECKED],
        }

    return work


def compare(ours: Folder, theirs: Answers) -> str | None:
    pick, expected = ours.load("picks")[0], theirs["picks"][0]
    if (pick[:2] != expected[:2]).any():
        return f"the pick is {pick.tolist()}, not {expected.tolist()}"
    means, variances = theirs["means"].ravel(), theirs["variances"].ravel()
    errors = {
        "rate": pick[2:] / expected[2:] - 1,
        "variance": ours.load("variances")[:, 0] / variances - 1,
        "mean": (ours.load("means")[:, 0] - means) / np.sqrt(variances),
    }
    for name, error in errors.items():
        if not (worst := np.abs(error).max()) <= TOLERANCE:
            return f"a {name} is off by a relative {worst:.2g}"
    return None


WORKLOAD = Workload(
    title=f"Sparse GP: {OBSERVATIONS:,} observations, best of {CANDIDATES:,} candidates",
    prepare=partial(prepare, OBSERVATIONS, CANDIDATES),
    peers={"NumPy": numpy_peer},
    target=3,
    tenfold={
        "observations": partial(prepare, 10 * OBSERVATIONS, CANDIDATES),
        "candidates": partial(prepare, OBSERVATIONS, 10 * CANDIDATES),
    },
    compare=compare,
)
