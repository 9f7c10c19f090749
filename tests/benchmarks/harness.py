"""What a workload is, and the matrix files through which it talks to its C++ program."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import workloads

Array: TypeAlias = NDArray[np.float64]
Answers = Mapping[str, Array]
Figures = Mapping[str, float]

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Folder:
    """Named matrices, in the format that harness.hpp describes."""

    path: Path

    def save(self, name: str, values: ArrayLike) -> None:
        """Saves a matrix, or a vector as one column."""
        matrix = np.asarray(values, dtype=np.float64)
        matrix = matrix.reshape(len(matrix), -1)
        np.concatenate([matrix.shape, matrix.ravel("F")]).tofile(self.path / f"{name}.f64")

    def load(self, name: str) -> Array:
        values = np.fromfile(self.path / f"{name}.f64")
        return np.ascontiguousarray(values[2:].reshape(values[:2].astype(int), order="F"))


@dataclass(frozen=True)
class Setup:
    """What the command line chose, and the folder for a workload's inputs."""

    inputs: Folder
    seed: int
    tissue: Path | None


@dataclass(frozen=True)
class Remark:
    """A line under the table, with its verdict if it has a target."""

    text: str
    met: bool | None = None


# Given the inputs and what our program saved, a peer loads what it needs and returns the work to
# be timed. That returns matrices named as ours are.
Peer = Callable[[Folder, Folder], Callable[[], Answers]]


def compare_closely(ours: Folder, theirs: Answers) -> str | None:
    """Says where an answer differs from ours by more than the relative tolerance, if one does."""
    for name, expected in theirs.items():
        actual = ours.load(name)
        if actual.shape != expected.shape:
            return f"{name} has shape {actual.shape}, but the peer's has {expected.shape}"
        wrong = np.argwhere(~np.isclose(actual, expected, rtol=TOLERANCE, atol=0))
        if len(wrong) > 0:
            row = wrong[0, 0]
            return f"row {row} of {name} is {actual[row].tolist()}, not {expected[row].tolist()}"
    return None


# Saves the inputs, and returns further arguments for the C++ program.
Prepare = Callable[[Setup], list[object]]


@dataclass(frozen=True)
class Workload:
    title: str
    prepare: Prepare
    peers: Mapping[str, Peer]
    # How many times faster than the fastest peer we aim to be.
    target: float | None = None
    # The C++ program is bench_<this>, or by default named after the workload.
    program: str | None = None
    # The floating-point operations of the timed work, where they can be counted.
    operations: Callable[[Setup, Figures], float | None] = lambda _setup, figures: figures.get(
        "operations"
    )
    single_precision: bool = False
    # The share of the processor's peak rate that we aim for.
    least_of_peak: float | None = None
    # Whether twice the threads should make it 1.7 times as fast.
    threaded: bool = False
    # Whether to time two threads against one while other work holds one of their two cores.
    contended: bool = False
    # The same work with ten times as many of something, which should cost at most twelve times.
    tenfold: Mapping[str, Prepare] = field(default_factory=dict)
    # Another workload of ours to be timed against. The peers then only check the answers.
    beside: str | None = None
    memory_limit_mb: float = 200
    compare: Callable[[Folder, Answers], str | None] = compare_closely
    # Given the figures that the C++ program reported.
    remarks: Callable[[Setup, Figures], list[Remark]] = lambda _setup, _figures: []


def workload_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(workloads.__path__))


def load_workload(name: str) -> Workload:
    workload: Workload = importlib.import_module(f"{workloads.__name__}.{name}").WORKLOAD
    return workload
