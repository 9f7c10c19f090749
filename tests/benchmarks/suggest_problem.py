"""What the workloads of `suggest` share. A peer finds every variance, and takes the largest."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .design_problem import VARIANCES, Table, TableProblem, Variance, best_pick
from .harness import Answers, Figures, Folder, Peer, Remark, Setup, Workload

MOST_LOSS = 1.2


def peers(calls: int = 1) -> dict[str, Peer]:
    def peer(variance: Variance, inputs: Folder, ours: Folder) -> Callable[[], Answers]:
        problem = TableProblem(inputs)
        our_pick = ours.load("picks")[0]

        def work() -> Answers:
            picks = [best_pick(variance(problem), our_pick) for _ in range(calls)]
            return {"picks": np.array(picks[:1])}

        return work

    return {name: partial(peer, variance) for name, variance in VARIANCES.items()}


def beside_dense(_setup: Setup, figures: Figures) -> list[Remark]:
    loss = figures["pruned_over_dense"]
    text = f"pruning takes {loss:.2f}x the time of our dense path: target at most {MOST_LOSS}x"
    return [Remark(text, met=loss <= MOST_LOSS)]


def unfriendly(title: str, table: Table, calls: int = 1, target: float | None = None) -> Workload:
    """A table on which pruning in the order of the observations cannot win."""
    return Workload(
        title=title,
        prepare=table.with_arguments(calls, "dense"),
        peers=peers(calls),
        target=target,
        program="suggest",
        remarks=beside_dense,
    )
