"""Times mfed beside its peers and its own release, checks their answers, and prints Markdown.

The exit status is 1 if an answer differs or a program fails. A missed target is only reported.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import compile_time, studies
from .harness import Figures, Folder, Prepare, Remark, Setup, load_workload, workload_names
from .release import Comparison, compare_answers, in_turns
from .table import PeerResult, Result, heading, peer_table, release_table

BIN = Path("build/release/bin")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
RESOURCES = {"seconds": "time", "peak_bytes": "memory"}
LEAST_SPEED_UP = 1.7
MOST_GROWTH = 12
MOST_SLOWDOWN = 1.3


def program_of(name: str) -> str:
    return f"bench_{load_workload(name).program or name}"


class Runner:
    """Runs each program and each peer in a process of its own, one at a time."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.arguments: dict[str, list[object]] = {}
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

    def launch(self, program: Path, label: str, threads: int, answers: str = "answers") -> Figures:
        """Runs a program on the inputs that have been generated under `label`."""
        inputs = self.scratch / label
        (inputs / answers).mkdir(exist_ok=True)
        words = [inputs, inputs / answers, self.options.repeats, threads, *self.arguments[label]]
        output = self.output_of(f"{label} in {program}", threads, program, *words)
        return {key: float(value) for key, value in map(str.split, output.splitlines())}

    def generate(self, label: str, prepare: Prepare) -> None:
        if label not in self.arguments:
            (self.scratch / label).mkdir()
            self.arguments[label] = prepare(self.setup(label))

    def run(self, label: str, program: str, prepare: Prepare, threads: int) -> Figures:
        """Runs one of our programs, once for each label."""
        if label not in self.figures:
            self.generate(label, prepare)
            self.figures[label] = self.launch(self.options.tree / BIN / program, label, threads)
        return self.figures[label]

    def timer(self, tree: Path, name: str, threads: int, answers: str) -> Callable[[], float]:
        """Each call runs a workload anew in a tree's program, and gives its seconds."""
        self.generate(name, load_workload(name).prepare)
        return lambda: self.launch(tree / BIN / program_of(name), name, threads, answers)["seconds"]

    def ours(self, name: str) -> Figures:
        return self.run(name, program_of(name), load_workload(name).prepare, self.options.threads)

    def peak(self) -> float:
        """The most floating-point operations a second, in double precision."""
        return self.run("peak", "bench_peak", lambda _setup: [], self.options.threads)["rate"]

    def peer(self, name: str, peer: str) -> PeerResult:
        command = [sys.executable, "-m", f"{__package__}.peer", name, peer]
        words = [self.scratch / name, self.scratch / name / "answers", self.options.repeats]
        output = self.output_of(f"{name} in {peer}", self.options.threads, *command, *words)
        return PeerResult(peer, **json.loads(output.splitlines()[-1]))

    def speed_up(self, name: str) -> float:
        """From twice the threads. The two run in turns, so that a slow spell falls on both."""
        tree, threads = self.options.tree, self.options.threads
        fewer, more = in_turns(
            *(self.timer(tree, name, n, "turns") for n in (threads, 2 * threads))
        )
        return min(fewer) / min(more)

    def slowdown(self, name: str) -> float:
        """Two threads' typical time over one's, on two cores of which one is kept busy."""
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(cores)[:2])
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                tree = self.options.tree
                one, two = in_turns(*(self.timer(tree, name, n, "turns") for n in (1, 2)))
            finally:
                busy.kill()
                os.sched_setaffinity(0, cores)
        return statistics.median(two) / statistics.median(one)

    def against_release(self, name: str) -> Iterator[Comparison]:
        """Gives nothing for a workload that is newer than the release."""
        tree, release, threads = self.options.tree, self.options.release_tree, self.options.threads
        if name == compile_time.NAME:
            yield from compile_time.compile_times(tree, release, self.scratch)
        elif (release / BIN / program_of(name)).exists():
            workload, inputs = load_workload(name), self.scratch / name
            ours, theirs = in_turns(
                self.timer(tree, name, threads, "turns"),
                self.timer(release, name, threads, "released"),
            )
            answers = compare_answers(
                workload, Folder(inputs / "turns"), Folder(inputs / "released")
            )
            yield Comparison(workload.title, ours, theirs, *answers)

    def scaling(self, name: str) -> Iterator[Remark]:
        workload, base, threads = load_workload(name), self.ours(name), self.options.threads
        if workload.threaded and 2 * threads <= (os.cpu_count() or 1):
            gain = self.speed_up(name)
            text = f"{2 * threads} threads are {gain:.2f}x as fast: target {LEAST_SPEED_UP}x"
            yield Remark(text, met=gain >= LEAST_SPEED_UP)
        if workload.contended and sys.platform == "linux" and (os.cpu_count() or 1) > 1:
            loss = self.slowdown(name)
            text = f"with a core busy, two threads take {loss:.2f}x the time of one"
            yield Remark(f"{text}: target at most {MOST_SLOWDOWN}x", met=loss <= MOST_SLOWDOWN)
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
        if fraction and (least := workload.least_of_peak):
            remarks.append(Remark(f"{fraction:.0%} of peak: target {least:.0%}", fraction >= least))
        return Result(name, workload, figures, fraction, rival, peers, remarks)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to {most}")
        return int(text)

    return parse


def parse_options() -> argparse.Namespace:
    names = [*workload_names(), studies.NAME, compile_time.NAME]
    parser = argparse.ArgumentParser(
        prog="tests/benchmarks/run.sh", description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(names)} (default: all)")
    add("--only-release", action="store_true", help="compare with the release, and no other peer")
    add("--threads", type=whole_number(1, 1024), default=1, metavar="N", help="(default: 1)")
    add("--seed", type=whole_number(0, 2**64 - 1), default=0, metavar="N", help="(default: 0)")
    add("--repeats", type=whole_number(1, 1000), default=3, metavar="N", help="(default: 3)")
    add("--tissue", type=Path, metavar="DIR", help="a Space Ranger folder (default: generated)")
    add("--tree", type=Path, default=Path.cwd(), help=argparse.SUPPRESS)
    add("--release-tree", type=Path, help=argparse.SUPPRESS)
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
    names = [name for name in options.workloads if name in workload_names()]
    if options.list_programs:
        others = [load_workload(name).beside for name in names]
        programs = sorted({program_of(name) for name in names + others if name})
        print("bench_peak", *programs, *["mfed"] * (studies.NAME in options.workloads))
        return 0
    print(heading(options.threads, options.seed, options.repeats))
    with tempfile.TemporaryDirectory(prefix="mfed-benchmark-") as scratch:
        runner = Runner(options, Path(scratch))
        results = [] if options.only_release else [runner.result(name) for name in names]
        if results:
            print(peer_table(results, runner.peak()), flush=True)
        if studies.NAME in options.workloads:
            paths = [tree / BIN / "mfed" for tree in (options.tree, options.release_tree) if tree]
            peer = None if options.only_release else runner.output_of
            print(studies.report(paths, peer, runner.scratch, options.seed, options.threads))
        compared = [name for name in options.workloads if name != studies.NAME]
        compared = compared if options.release_tree else []
        comparisons = [row for name in compared for row in runner.against_release(name)]
    print(release_table(comparisons))
    agree = all(result.agrees for result in results)
    return 0 if agree and not any(row.difference for row in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
