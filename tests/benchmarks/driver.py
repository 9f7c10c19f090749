"""Times mfed beside its peers, checks that their answers agree, and prints a Markdown table.

The exit status is 1 if an answer differs or a program fails. A missed target is only reported.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import Figures, Folder, Prepare, Remark, Setup, load_workload, workload_names
from .table import PeerResult, Result, markdown

TURNS = 3
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
RESOURCES = {"seconds": "time", "peak_bytes": "memory"}
LEAST_SPEED_UP = 1.7
MOST_GROWTH = 12


def program_of(name: str) -> str:
    return f"bench_{load_workload(name).program or name}"


class Runner:
    """Runs each program and each peer in a process of its own, one at a time."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.figures: dict[str, Figures] = {}

    def output_of(self, label: str, threads: int, *command: object) -> str:
        print(f"Running {label}", file=sys.stderr)
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
        # Forced onto an older processor's kernels, the peers would flatter us.
        environment.pop("OPENBLAS_CORETYPE", None)
        words = [str(word) for word in command]
        try:
            return subprocess.check_output(words, env=environment, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{label} failed: {error}")

    def setup(self, label: str) -> Setup:
        return Setup(Folder(self.scratch / label), self.options.seed, self.options.tissue)

    def folders_and_repeats(self, label: str) -> list[object]:
        return [self.scratch / label, self.scratch / label / "answers", self.options.repeats]

    def run(self, label: str, program: str, prepare: Prepare, threads: int) -> Figures:
        """Runs one of our programs, once for each label."""
        if label not in self.figures:
            (self.scratch / label / "answers").mkdir(parents=True)
            arguments = [*self.folders_and_repeats(label), threads, *prepare(self.setup(label))]
            output = self.output_of(label, threads, self.options.programs / program, *arguments)
            pairs = map(str.split, output.splitlines())
            self.figures[label] = {key: float(value) for key, value in pairs}
        return self.figures[label]

    def ours(self, name: str) -> Figures:
        return self.run(name, program_of(name), load_workload(name).prepare, self.options.threads)

    def peak(self) -> float:
        """The most floating-point operations a second, in double precision."""
        return self.run("peak", "bench_peak", lambda _setup: [], self.options.threads)["rate"]

    def peer(self, name: str, peer: str) -> PeerResult:
        command = [sys.executable, "-m", f"{__package__}.peer", name, peer]
        output = self.output_of(
            f"{name} in {peer}", self.options.threads, *command, *self.folders_and_repeats(name)
        )
        return PeerResult(peer, **json.loads(output.splitlines()[-1]))

    def speed_up(self, name: str) -> float:
        """From twice the threads. The two run in turns, so that a slow spell falls on both."""
        counts = (self.options.threads, 2 * self.options.threads)
        times: dict[int, list[float]] = {threads: [] for threads in counts}
        for turn, threads in itertools.product(range(TURNS), counts):
            label = f"{name} on {threads} thread(s), turn {turn + 1}"
            figures = self.run(label, program_of(name), load_workload(name).prepare, threads)
            times[threads].append(figures["seconds"])
        return min(times[counts[0]]) / min(times[counts[1]])

    def scaling(self, name: str) -> Iterator[Remark]:
        workload, base, threads = load_workload(name), self.ours(name), self.options.threads
        if workload.threaded and 2 * threads <= (os.cpu_count() or 1):
            gain = self.speed_up(name)
            text = f"{2 * threads} threads are {gain:.2f}x as fast: target {LEAST_SPEED_UP}x"
            yield Remark(text, met=gain >= LEAST_SPEED_UP)
        for what, prepare in workload.tenfold.items():
            more = self.run(f"{name} with ten times the {what}", program_of(name), prepare, threads)
            growth = {noun: more[key] / base[key] for key, noun in RESOURCES.items() if key in base}
            costs = " and ".join(f"{times:.1f}x the {noun}" for noun, times in growth.items())
            text = f"ten times the {what} take {costs}: target at most {MOST_GROWTH}x"
            yield Remark(text, met=max(growth.values()) <= MOST_GROWTH)

    def result(self, name: str) -> Result:
        workload, setup = load_workload(name), self.setup(name)
        figures = self.ours(name)
        scaling = list(self.scaling(name))
        peers = [self.peer(name, peer) for peer in workload.peers]
        rival = min(peers, key=lambda peer: peer.seconds, default=None)
        if workload.beside:
            rival = PeerResult(f"our `{workload.beside}`", self.ours(workload.beside)["seconds"])
        operations = workload.operations(setup, figures)
        peak = self.peak() * (2 if workload.single_precision else 1)
        fraction = operations / figures["seconds"] / peak if operations else None
        remarks = workload.remarks(setup, figures) + scaling
        return Result(name, workload, figures, fraction, rival, peers, remarks)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to {most}")
        return int(text)

    return parse


def parse_options() -> argparse.Namespace:
    names = workload_names()
    parser = argparse.ArgumentParser(prog="tests/benchmarks/run.sh", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(names)} (default: all)")
    add("--threads", type=whole_number(1, 1024), default=1, metavar="N", help="(default: 1)")
    add("--seed", type=whole_number(0, 2**64 - 1), default=0, metavar="N", help="(default: 0)")
    add("--repeats", type=whole_number(1, 1000), default=3, metavar="N", help="(default: 3)")
    add("--tissue", type=Path, metavar="DIR", help="a Space Ranger folder (default: generated)")
    add("--programs", type=Path, default=Path("build/release/bin"), help=argparse.SUPPRESS)
    add("--list-programs", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    for name in options.workloads:
        if name not in names:
            parser.error(f"there is no workload {name}; there are {', '.join(names)}")
    if options.tissue and not options.tissue.is_dir():
        parser.error(f"--tissue {options.tissue} is not a folder")
    options.workloads = list(dict.fromkeys(options.workloads or names))
    return options


def main() -> int:
    options = parse_options()
    if options.list_programs:
        others = [load_workload(name).beside for name in options.workloads]
        programs = {program_of(name) for name in options.workloads + others if name}
        print("bench_peak", *sorted(programs))
        return 0
    with tempfile.TemporaryDirectory(prefix="mfed-benchmark-") as scratch:
        runner = Runner(options, Path(scratch))
        results = [runner.result(name) for name in options.workloads]
        peak = runner.peak()
    print(markdown(results, peak, options.threads, options.seed, options.repeats))
    return 0 if all(result.agrees for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
