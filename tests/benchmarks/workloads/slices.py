"""Slices through a section. Our time includes finding the spots of each; the peer is given them.

The peer keeps the posterior covariance of all spots, and each round takes a Cholesky
log-determinant for every slice and fidelity, with slices of one size in one batch.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, solve_triangular
from scipy.spatial.distance import cdist

from ..design_problem import settle_tie
from ..harness import Answers, Array, Figures, Folder, Remark, Setup, Workload

Indices: TypeAlias = NDArray[np.intp]

SPOTS = 3355
LINES = 3000
CUTS = 5
LENGTH_IN_SPACINGS = 5
NOISE = 0.2
ZETAS = np.arange(5, 11) / 10
COST_PER_CUT = 50
COST_PER_SPOT = 1


def hexagonal_section(seed: int) -> Array:
    """The spots of a hexagonal lattice within a wavy outline."""
    rows, columns = np.mgrid[-50:51, -50:51].reshape(2, -1)
    x, y = columns + rows % 2 / 2, rows * np.sqrt(3) / 2
    angle = np.arctan2(y, x)
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, 2)
    outline = 1 + 0.12 * np.cos(2 * angle + phases[0]) + 0.06 * np.cos(3 * angle + phases[1])
    inside = np.sort(np.argsort(np.hypot(x, y) / outline, kind="stable")[:SPOTS])
    return np.column_stack([x, y])[inside]


def settings(setup: Setup) -> list[object]:
    """Saves the technologies, and returns the program's other arguments."""
    setup.inputs.save("technologies", [[zeta, COST_PER_CUT, COST_PER_SPOT] for zeta in ZETAS])
    return [LINES, setup.seed, CUTS, LENGTH_IN_SPACINGS, NOISE]


def prepare(setup: Setup) -> list[object]:
    arguments = settings(setup)
    if setup.tissue:
        return [*arguments, setup.tissue]
    setup.inputs.save("spots", hexagonal_section(setup.seed))
    return arguments


def observed_counts(size: int) -> Indices:
    return (ZETAS * size + 1e-9).astype(np.intp)


def rates_of(covariance: Array, orders: Indices, sizes: Indices) -> Array:
    rates = np.zeros((len(orders), len(ZETAS)))
    for size in np.unique(sizes):
        batch = np.flatnonzero(sizes == size)
        spots = orders[batch, :size]
        blocks = covariance.take(spots[:, :, None] * len(covariance) + spots[:, None, :])
        diagonals = np.einsum("bii->bi", blocks)
        variances = diagonals.copy()
        for instrument, count in enumerate(observed_counts(size)):
            noise = NOISE / ZETAS[instrument]
            np.add(variances, noise, out=diagonals)
            pivots = np.einsum("bii->bi", np.linalg.cholesky(blocks[:, :count, :count]))
            gains = np.log(pivots).sum(axis=1) - count * np.log(noise) / 2
            rates[batch, instrument] = gains / (COST_PER_CUT + COST_PER_SPOT * count)
    return rates


def condition(covariance: Array, spots: Indices, noise: float) -> None:
    factor = np.linalg.cholesky(covariance[np.ix_(spots, spots)] + noise * np.eye(len(spots)))
    whitened = solve_triangular(factor, covariance[spots], lower=True, check_finite=False)
    blas.dgemm(-1.0, whitened, whitened, 1.0, covariance.T, trans_a=True, overwrite_c=True)


def greedy_slices(spots: Array, orders: Indices, our_picks: Array) -> Array:
    covariance = cdist(spots, spots, "sqeuclidean")
    covariance *= -0.5 / LENGTH_IN_SPACINGS**2
    np.exp(covariance, out=covariance)
    sizes = (orders >= 0).sum(axis=1)
    picks = []
    for ours in np.resize(our_picks, (CUTS, 3)):
        rates = rates_of(covariance, orders, sizes)
        best = [*divmod(int(rates.argmax()), len(ZETAS)), rates.max()]
        picks.append(settle_tie(best, ours, rates.item))
        index, instrument = int(picks[-1][0]), int(picks[-1][1])
        if len(picks) < CUTS:
            count = observed_counts(sizes[index])[instrument]
            condition(covariance, orders[index, :count], NOISE / ZETAS[instrument])
            sizes[index] = 0  # A slice is cut once.
    return np.array(picks)


def numpy_peer(_inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    spots, orders = ours.load("spots_in_spacings"), ours.load("orders").astype(np.intp)
    our_picks = ours.load("picks")
    return lambda: {"picks": greedy_slices(spots, orders, our_picks)}


def remarks(setup: Setup, figures: Figures) -> list[Remark]:
    section = f"`{setup.tissue.resolve().name}`" if setup.tissue else "a generated section"
    return [Remark(f"{figures['lines']:,.0f} lines, {figures['spots']:,.0f} spots of {section}")]


WORKLOAD = Workload(
    title=f"{CUTS} slices out of {LINES:,} lines x {len(ZETAS)} fidelities",
    prepare=prepare,
    peers={"NumPy": numpy_peer},
    target=10,
    remarks=remarks,
)
