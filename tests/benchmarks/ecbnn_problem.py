"""The inputs of the ECBNN workloads, and how their answers in single precision are compared."""

import numpy as np

from .harness import Answers, Folder, Setup

TOLERANCE = 2e-3


def prepare(setup: Setup) -> list[object]:
    """A hundred sequences of 40 random 16 x 16 frames, a frame to a column."""
    setup.inputs.save("ecbnn_frames", np.random.default_rng(setup.seed).normal(size=(256, 4000)))
    return []


def compare(ours: Folder, theirs: Answers) -> str | None:
    for name, expected in theirs.items():
        error = np.linalg.norm(ours.load(name) - expected) / np.linalg.norm(expected)
        if not error < TOLERANCE:
            return f"{name} differs by a relative {error:.2g}"
    return None
