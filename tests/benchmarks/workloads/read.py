"""The table of candidates read from CSV, with every digit of each number, beside `suggest`."""

from collections.abc import Callable

import numpy as np

from ..design_problem import CANDIDATES, INPUTS, Table
from ..harness import Answers, Folder, Setup, Workload


def prepare(setup: Setup) -> list[object]:
    Table().generate(setup)
    header = ",".join(f"x{column + 1}" for column in range(INPUTS))
    path, candidates = setup.inputs.path / "candidates.csv", setup.inputs.load("candidates")
    np.savetxt(path, candidates, fmt="%.17g", delimiter=",", header=header, comments="")
    return []


def numpy_peer(inputs: Folder, _ours: Folder) -> Callable[[], Answers]:
    path = inputs.path / "candidates.csv"
    return lambda: {"numbers": np.loadtxt(path, delimiter=",", skiprows=1)}


WORKLOAD = Workload(
    title=f"Reading the {CANDIDATES:,}-row table",
    prepare=prepare,
    peers={"NumPy": numpy_peer},
    target=1,
    beside="suggest",
)
