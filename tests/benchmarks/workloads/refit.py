"""A study with a biased instrument is told ten more results, and fits again."""

import numpy as np

from ..accuracy.timing import draw
from ..harness import Figures, Remark, Setup, Workload

RESULTS, MORE = 1000, 10


def prepare(setup: Setup) -> list[object]:
    study = draw(RESULTS + MORE, with_cheap=True, seed=setup.seed)
    rows = [
        [row, instrument, result]
        for instrument, seen in enumerate((study.expensive, study.cheap))
        for row, result in enumerate(seen.y)
    ]
    setup.inputs.save("candidates", study.candidates)
    setup.inputs.save("results", np.random.default_rng(setup.seed).permutation(rows))
    return [MORE]


def remarks(_setup: Setup, figures: Figures) -> list[Remark]:
    return [Remark(f"its first fit took {figures['afresh'] / figures['seconds']:.1f}x as long")]


WORKLOAD = Workload(
    title=f"A `Study` refits, with {MORE} results more than its {RESULTS:,}",
    prepare=prepare,
    peers={},
    remarks=remarks,
)
