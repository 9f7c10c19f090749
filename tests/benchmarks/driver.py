"""Times mfed beside its peers, checks that their answers agree, and prints a Markdown table.

The exit status is 1 if an answer differs or a program fails. A missed target is only reported.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from .harness import Figures, Folder, Setup, load_workload, workload_names
from .table import PeerResult, Result, markdown

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Runner:
    """Runs each program and each peer in a process of its own, one at a time."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.setup = Setup(Folder(scratch), options.seed, options.tissue)
        self.figures: dict[str, Figures] = {}

    def output_of(self, label: str, *command: object) -> str:
        print(f"Running {label}", file=sys.stderr)
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(self.options.threads))
        words = [str(word) for word in command]
        try:
            return subprocess.check_output(words, env=environment, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{label} failed: {error}")

    def folders_and_repeats(self, name: str) -> list[object]:
        return [self.scratch, self.scratch / name, self.options.repeats]

    def ours(self, name: str) -> Figures:
        if name not in self.figures:
            arguments = load_workload(name).prepare(self.setup)
            (self.scratch / name).mkdir()
            program = self.options.programs / f"bench_{name}"
            command = [program, *self.folders_and_repeats(name), self.options.threads, *arguments]
            lines = self.output_of(f"{name} in mfed", *command).splitlines()
            self.figures[name] = {key: float(value) for key, value in map(str.split, lines)}
        return self.figures[name]

    def peer(self, name: str, peer: str) -> PeerResult:
        command = [sys.executable, "-m", f"{__package__}.peer", name, peer]
        output = self.output_of(f"{name} in {peer}", *command, *self.folders_and_repeats(name))
        return PeerResult(peer, **json.loads(output.splitlines()[-1]))

    def result(self, name: str) -> Result:
        workload = load_workload(name)
        figures = self.ours(name)
        peers = [self.peer(name, peer) for peer in workload.peers]
        if workload.beside:
            rival = PeerResult(f"our `{workload.beside}`", self.ours(workload.beside)["seconds"])
        else:
            rival = min(peers, key=lambda peer: peer.seconds)
        return Result(name, workload, figures, rival, peers, workload.remarks(self.setup, figures))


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
        print(*sorted({f"bench_{name}" for name in options.workloads + others if name}))
        return 0
    with tempfile.TemporaryDirectory(prefix="mfed-benchmark-") as scratch:
        runner = Runner(options, Path(scratch))
        results = [runner.result(name) for name in options.workloads]
    print(markdown(results, options.threads, options.seed, options.repeats))
    return 0 if all(result.agrees for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
