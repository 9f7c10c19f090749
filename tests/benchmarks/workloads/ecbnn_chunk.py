"""A thousand chunks of one stream through ECBNN, with the latency of each."""

import time
from collections.abc import Callable

import numpy as np

from ..ecbnn_problem import compare, counted_operations, counting_operations, prepare
from ..harness import Answers, Figures, Folder, Remark, Setup, Workload

CHUNKS = 1000


def peer(inputs: Folder, ours: Folder) -> Callable[[], Answers]:
    import torch

    from ..ecbnn_torch import PARTICLES, STEPS, WEIGHTS, WIDTH, Network

    network = Network(ours.load("values"))
    network.first_norm.eval()
    network.second_norm.eval()
    frames, noise = (
        torch.tensor(values.T, dtype=torch.float32).contiguous()
        for values in (inputs.load("ecbnn_frames"), ours.load("noise"))
    )
    chunks, noise = frames.split(STEPS), noise.view(PARTICLES, 1, 1, WEIGHTS)
    latencies: list[tuple[float, float]] = []

    with torch.no_grad(), counting_operations(inputs, CHUNKS):
        empty = torch.zeros(1, WIDTH), torch.zeros(PARTICLES, 1, WIDTH)
        offsets = network.prepare(empty[0], noise).offsets
        network.log_probabilities(*network.encode(chunks[0], offsets, *empty))

    def work() -> Answers:
        plain, mixed = torch.zeros(1, WIDTH), torch.zeros(PARTICLES, 1, WIDTH)
        with torch.inference_mode():
            for i in range(CHUNKS):
                start = time.perf_counter()
                particles = network.prepare(plain, noise)
                prepared = time.perf_counter()
                states = network.encode(chunks[i % len(chunks)], particles.offsets, plain, mixed)
                each = network.log_probabilities(*states) + particles.log_weights[..., None]
                probabilities = each.exp().sum(0)
                plain, mixed = (state[..., -1, :] for state in states)
                latencies.append((prepared - start, time.perf_counter() - start))
        inputs.save("ecbnn_peer_latencies", latencies)
        return {"probabilities": probabilities[0].T.double().numpy()}

    return work


def remarks(setup: Setup, figures: Figures) -> list[Remark]:
    theirs = np.percentile(setup.inputs.load("ecbnn_peer_latencies"), [50, 99], axis=0) * 1e6

    def ours(name: str) -> str:
        return f"{figures[f'{name}_median'] * 1e6:,.0f} / {figures[f'{name}_99'] * 1e6:,.0f} µs"

    def peers(column: int) -> str:
        return f"PyTorch {theirs[0, column]:,.0f} / {theirs[1, column]:,.0f} µs"

    return [
        Remark(f"Preparing weights, median / 99th percentile: {ours('prepare')}; {peers(0)}"),
        Remark(f"The whole chunk: {ours('chunk')}; {peers(1)}"),
        Remark(f"A chunk of DANN with one step of test-time fine-tuning: {ours('tuned')}"),
        *(
            Remark(
                f"A chunk with the filter following the {state}: {ours(state)}, which is "
                f"{figures[f'{state}_median'] / figures['tuned_median']:.2f} of the fine-tuned one"
            )
            for state in ("flow", "classes")
        ),
    ]


WORKLOAD = Workload(
    title=f"ECBNN, {CHUNKS:,} chunks of one stream",
    prepare=prepare,
    peers={"PyTorch": peer},
    target=8,
    operations=counted_operations,
    single_precision=True,
    compare=compare,
    remarks=remarks,
)
