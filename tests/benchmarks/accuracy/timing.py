"""What the default model costs: the time of `mfed suggest` with nothing tuned, by two programs."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from ..harness import Array
from ..table import table, verdict
from .problems import Observations, Study
from .program import write_study

CANDIDATES, INPUTS, TURNS = 10_000, 6, 3
# For each number of observations, the most that our time may be over the release's.
TARGETS = {100: 3.0, 1000: 1.5}


def truth(x: Array) -> Array:
    values: Array = np.sin(3 * x + np.arange(INPUTS)).sum(axis=1) + 2 * x[:, 0] * x[:, 1] + 5
    return values


def draw(count: int, with_cheap: bool, seed: int, candidates: int = CANDIDATES) -> Study:
    """With a cheap source, it makes four fifths of the observations."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(candidates, INPUTS))
    expensive, cheap = x[: count // 5 if with_cheap else count], x[: count - count // 5]
    biased = 0.8 * truth(cheap) + np.cos(2 * cheap[:, 2])
    return Study(
        expensive=Observations(expensive, rng.normal(truth(expensive), 0.05)),
        cheap=Observations(cheap, rng.normal(biased, 0.05)),
        candidates=x,
        noisy=True,
    )


def seconds(program: Path, folder: str) -> float:
    start = time.perf_counter()
    subprocess.run([program.resolve(), "suggest", folder], capture_output=True, check=True)
    return time.perf_counter() - start


def report(program: Path, release: Path, seed: int) -> str:
    rows = []
    for count, target in TARGETS.items():
        for with_cheap in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                write_study(Path(folder), draw(count, with_cheap, seed), with_cheap)
                turns = [(seconds(program, folder), seconds(release, folder)) for _ in range(TURNS)]
            ours, theirs = np.min(turns, axis=0)
            times = [f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"]
            met = f"at most {target}: {verdict(bool(ours <= target * theirs))}"
            rows.append([f"{count:,}", "yes" if with_cheap else "no", *times, met])
    header = ["Observations", "Cheap source", "mfed", "Release", "Ratio", "Target"]
    return "\n".join(table(header, rows))
