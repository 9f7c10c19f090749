"""The path that users take: ten picks by `mfed suggest`, from CSV files and with nothing tuned."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from .accuracy.program import write_csv, write_study
from .accuracy.timing import draw
from .table import duration, table, verdict

NAME = "studies"
PICKS = 10
PEER_TARGET = 30

# Runs a command with the benchmark's threads, and gives what it printed.
Run = Callable[..., str]


def update_study(folder: Path, **settings: object) -> None:
    path = folder / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def write_default(criterion: str, results: int, candidates: int, folder: Path, seed: int) -> None:
    study = draw(results, with_cheap=True, seed=seed, candidates=candidates)
    write_study(folder, study, use_cheap=True)
    update_study(folder, criterion=criterion)


def write_table(folder: Path, names: list[str], rows: list[list[object]], y: list[float]) -> None:
    """The first candidates have the results, on one instrument."""
    write_csv(folder / "c.csv", names, rows)
    seen = ([*row, "only", value] for row, value in zip(rows, y, strict=False))
    write_csv(folder / "o.csv", [*names, "fidelity", "y"], seen)
    study = {"version": 1, "inputs": names, "output": "y", "candidates": "c.csv"}
    (folder / "study.json").write_text(json.dumps(study))
    update_study(folder, observations="o.csv", fidelities=[{"name": "only", "zeta": 1, "cost": 1}])


def write_logistic(folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1000, 40))
    y = rng.logistic(size=300) < x[:300] @ rng.normal(scale=0.3, size=40)
    write_table(folder, [f"x{j}" for j in range(40)], x.tolist(), y.astype(int).tolist())
    update_study(folder, model={"type": "logistic"})


def write_levels(folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    x, levels = rng.random(1_000_000), rng.integers(990, size=1_000_000)
    rows: list[list[object]] = [[a, f"k{b}"] for a, b in zip(x.tolist(), levels, strict=True)]
    write_table(folder, ["x", "kind"], rows, rng.normal(np.sin(5 * x[:30]), 0.1).tolist())


@dataclass(frozen=True)
class Job:
    title: str
    write: Callable[[Path, int], None]
    # How many times faster than the release we aim to be. With none, the release is not run.
    target: float | None = None
    has_peer: bool = False


JOBS = [
    *(
        Job(
            f"`{criterion}`, a biased instrument, {results:,} results, {candidates:,} candidates",
            partial(write_default, criterion, results, candidates),
            target,
            has_peer=results == 1000,
        )
        for results, candidates, target in ((1000, 20_000, 10), (100, 100_000, 5))
        for criterion in ("maximum", "variance")
    ),
    Job("Logistic regression, 40 inputs, 300 results, 1,000 candidates", write_logistic, 15),
    Job("A category of 990 levels, 30 results, 1,000,000 candidates", write_levels),
]


def suggest(program: Path, folder: Path, threads: int) -> tuple[float, float]:
    """The seconds and the most bytes that one run takes."""
    command = ["/usr/bin/time", "--format=%M", str(program), "suggest", str(folder)]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    start = time.perf_counter()
    run = subprocess.run(
        [*command, f"--count={PICKS}"], env=environment, capture_output=True, text=True, check=False
    )
    if run.returncode != 0:
        sys.exit(f"{program} failed: {run.stderr}")
    return time.perf_counter() - start, 1024 * float(run.stderr.split()[-1])


def against(theirs: float | None, ours: float, target: float | None) -> list[str]:
    if theirs is None or target is None:
        return ["", ""]
    return [duration(theirs), f"{theirs / ours:.1f}x; {target}x {verdict(theirs >= target * ours)}"]


def rows(
    programs: list[Path], peer: Run | None, scratch: Path, seed: int, threads: int
) -> Iterator[list[str]]:
    """`programs` are ours and any release's. Each runs twice, in turns; a job that has no release
    beside it, and the peer, run once."""
    for number, job in enumerate(JOBS):
        print(f"Running {job.title}", file=sys.stderr)
        folder = scratch / f"study{number}"
        folder.mkdir()
        job.write(folder, seed)
        sides, turns = (programs, 2) if job.target else (programs[:1], 1)
        runs = [[suggest(program, folder, threads) for program in sides] for _ in range(turns)]
        (seconds, memory), *released = np.min(runs, axis=0)
        command = [sys.executable, "-m", f"{__package__}.study_peer", folder, PICKS]
        botorch = float(peer("BoTorch", threads, *command)) if peer and job.has_peer else None
        yield [
            job.title,
            duration(seconds),
            f"{memory / 1e6:.0f} MB",
            *against(released[0][0] if released else None, seconds, job.target),
            *against(botorch, seconds, PEER_TARGET),
        ]


def report(programs: list[Path], peer: Run | None, scratch: Path, seed: int, threads: int) -> str:
    header = ["Ten picks", "mfed", "Memory", "Release", "Ratio", "BoTorch", "Ratio"]
    return "\n".join(table(header, rows(programs, peer, scratch, seed, threads)))
