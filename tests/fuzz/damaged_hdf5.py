"""Changes a few bytes of small AnnData files at a time, and has `mfed slices` read them.

libFuzzer cannot see into the HDF5 library, and the reader starts child processes, so this fuzzes
the whole program from outside. It must succeed or refuse the file. Any other file is kept.

Usage: python tests/fuzz/damaged_hdf5.py PROGRAM FOLDER [SECONDS [SEED]]
"""

import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import h5py
import numpy as np

SPOTS = 12
READ, REFUSED = "0", "2"


def whole_file(path: Path, sparse: bool, format_version: str) -> bytes:
    counts = 1.0 + np.arange(2 * SPOTS).reshape(SPOTS, 2) % 7
    with h5py.File(path, "w", libver=(format_version, "v110")) as file:
        for name, labels in (("obs", [f"s{i}" for i in range(SPOTS)]), ("var", ["Actb", "Gapdh"])):
            frame = file.create_group(name)
            frame.attrs.update({"_index": "_index", "encoding-type": "dataframe"})
            frame.create_dataset("_index", data=labels, dtype=h5py.string_dtype())
        file["obsm/spatial"] = [divmod(float(i), 4) for i in range(SPOTS)]
        if sparse:
            matrix = file.create_group("X")
            matrix.attrs.update({"encoding-type": "csr_matrix", "shape": [SPOTS, 2]})
            parts = counts.ravel(), np.tile([0, 1], SPOTS), 2 * np.arange(SPOTS + 1)
            for name, values in zip(("data", "indices", "indptr"), parts, strict=True):
                matrix.create_dataset(name, data=values, compression="gzip")
        else:
            file["X"] = counts
    return path.read_bytes()


def outcome(program: str, path: Path, contents: bytes) -> str:
    """The exit status, or "hang"."""
    path.write_bytes(contents)
    command = [program, "slices", str(path), "--count", "1", "--value", "Actb"]
    try:
        return str(subprocess.run(command, capture_output=True, timeout=20, check=False).returncode)
    except subprocess.TimeoutExpired:
        return "hang"


def main(program: str, folder: str, seconds: str = "600", seed: str = "0") -> int:
    path = Path(folder, "input.h5ad")
    path.parent.mkdir(parents=True, exist_ok=True)
    forms = (False, "earliest"), (True, "earliest"), (True, "v110")
    files = [whole_file(path, *form) for form in forms]
    if any(outcome(program, path, whole) != READ for whole in files):
        sys.exit(f"{program} does not read the undamaged files")
    rng = np.random.default_rng(int(seed))
    counts: Counter[str] = Counter()
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        data = np.frombuffer(files[rng.integers(len(files))], np.uint8).copy()
        # Most of a file is padding, so only bytes beside one that is not zero are changed.
        used = np.flatnonzero(np.convolve(data > 0, np.ones(3), "same"))
        for place in rng.choice(used, rng.integers(1, 4)):
            data[place] = rng.choice([0, 1, 128, 255, rng.integers(256)])
        result = outcome(program, path, data.tobytes())
        counts[result] += 1
        if result not in (READ, REFUSED):
            path.rename(path.with_stem(f"{result}_{counts[result]}"))
    print("Runs by exit status:", dict(counts))
    return int(not set(counts) <= {READ, REFUSED})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
