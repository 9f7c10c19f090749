"""The inputs of the ECBNN workloads, and how their answers in single precision are compared."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .harness import Answers, Figures, Folder, Setup

TOLERANCE = 2e-3


def prepare(setup: Setup) -> list[object]:
    """A hundred sequences of 40 random 16 x 16 frames, a frame to a column."""
    setup.inputs.save("ecbnn_frames", np.random.default_rng(setup.seed).normal(size=(256, 4000)))
    return []


@contextmanager
def counting_operations(inputs: Folder, calls: int) -> Iterator[None]:
    """Counts the peer's products and convolutions, in a part that the work does `calls` times."""
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        yield
    inputs.save("ecbnn_operations", [calls * counter.get_total_flops()])


def counted_operations(setup: Setup, _figures: Figures) -> float:
    return float(setup.inputs.load("ecbnn_operations")[0, 0])


def compare(ours: Folder, theirs: Answers) -> str | None:
    for name, expected in theirs.items():
        error = np.linalg.norm(ours.load(name) - expected) / np.linalg.norm(expected)
        if not error < TOLERANCE:
            return f"{name} differs by a relative {error:.2g}"
    return None
