"""Times one peer in a process of its own, checks its answers against ours, and prints JSON.

Usage: python -m benchmarks.peer WORKLOAD PEER INPUTS ANSWERS REPEATS
"""

import json
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_info

from .harness import Folder, load_workload


def blas_in_use() -> list[str]:
    """Names each BLAS with its kernel, because a generic kernel would flatter us."""
    keys = ("internal_api", "version", "architecture")
    return [
        " ".join(str(pool[key]) for key in keys if pool.get(key))
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    ]


def main() -> None:
    name, peer, inputs, answers, repeats = sys.argv[1:]
    workload = load_workload(name)
    ours = Folder(Path(answers))
    work = workload.peers[peer](Folder(Path(inputs)), ours)
    times = []
    for _ in range(int(repeats)):
        start = time.perf_counter()
        theirs = work()
        times.append(time.perf_counter() - start)
    difference = workload.compare(ours, theirs)
    print(json.dumps({"seconds": min(times), "difference": difference, "blas": blas_in_use()}))


if __name__ == "__main__":
    main()
