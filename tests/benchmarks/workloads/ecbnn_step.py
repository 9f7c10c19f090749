"""Ten training steps of ECBNN on 32 + 32 streams. The peer is spared drawing its batches."""

from collections.abc import Callable

import numpy as np

from ..ecbnn_problem import compare, counted_operations, counting_operations, prepare
from ..harness import Answers, Folder, Workload


def peer(inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    import torch

    from ..ecbnn_torch import PARTICLES, STEPS, WEIGHTS, Network, Objective

    network, objective = Network(ours.load("values")), Objective(ours.load("critics"), 0.2)
    frames, targets, noise = (
        torch.tensor(ours.load(name).T, dtype=torch.float32).contiguous()
        for name in ("frames", "targets", "noise")
    )
    targets, noise = targets.view(-1, STEPS, 10), noise.view(PARTICLES, -1, 1, WEIGHTS)
    with counting_operations(inputs, calls=10):
        loss = objective.loss(network, frames, targets, noise)
        torch.autograd.backward(loss)
    gradient = network.weights.gradient().double().numpy()
    answers = {"loss": np.array([[loss.item()]]), "gradient": gradient[:, None]}
    parameters = network.weights.taken + objective.weights.taken
    optimiser = torch.optim.Adam(parameters, 2e-3, (0.5, 0.999), fused=True)

    def work() -> Answers:
        for _ in range(10):
            optimiser.zero_grad()
            torch.autograd.backward(objective.loss(network, frames, targets, noise.normal_()))
            torch.nn.utils.clip_grad_norm_(parameters, 5)
            optimiser.step()
        return answers

    return work


WORKLOAD = Workload(
    title="ECBNN, 10 training steps of 640 frames",
    prepare=prepare,
    peers={"PyTorch": peer},
    target=3,
    operations=counted_operations,
    single_precision=True,
    threaded=True,
    memory_limit_mb=2000,
    compare=compare,
)
