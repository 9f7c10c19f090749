"""Planes through a block of tissue. No peer can score them exactly in a time worth waiting for."""

import numpy as np

from ..harness import Figures, Remark, Setup, Workload
from .slices import CUTS, LINES, ZETAS, settings

SHAPE = (50, 50, 40)


def prepare(setup: Setup) -> list[object]:
    grid = np.indices(SHAPE).reshape(len(SHAPE), -1).T
    jitter = np.random.default_rng(setup.seed).uniform(-0.1, 0.1, grid.shape)
    setup.inputs.save("spots", grid + jitter)
    return settings(setup)


def remarks(_setup: Setup, figures: Figures) -> list[Remark]:
    return [Remark(f"{figures['spots']:,.0f} spots on a jittered grid in 3-D, screened")]


WORKLOAD = Workload(
    title=f"{CUTS} slices out of {LINES:,} planes x {len(ZETAS)} fidelities",
    prepare=prepare,
    peers={},
    program="slices",
    remarks=remarks,
)
