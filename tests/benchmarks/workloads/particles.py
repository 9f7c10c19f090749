"""The gain of 100 doses for a four-parameter logistic curve with Gaussian noise, at zeta = 1.

Both answers are estimates, so each is compared with a long run that shares no code with either.
"""

from collections.abc import Callable

import numpy as np

from ..harness import Answers, Array, Figures, Folder, Remark, Setup, Workload

DESIGNS = np.linspace(-4, 4, 100)
# The mean and sd of the baseline, the height, the midpoint and the log of the slope.
PRIOR = np.array([[0, 0.2], [1, 0.3], [0, 1], [0, 0.5]])
NOISE = 0.1
PYRO_SAMPLES = 1000
LONG_RUN_SAMPLES = 4_000_000
# A difference beyond this many nats is a mistake, not Monte Carlo error.
AGREEMENT = 0.2


def long_run(seed: int) -> Array:
    """The entropy of a reading, from a fine histogram of the curve, less that of the noise."""
    draws = np.random.default_rng(seed).standard_normal((4, LONG_RUN_SAMPLES))
    base, height, middle, log_slope = PRIOR[:, :1] + PRIOR[:, 1:] * draws
    slope = np.exp(log_slope)
    cell = NOISE / 50
    noise = np.exp(-((np.arange(-400, 401) * cell / NOISE) ** 2) / 2)

    def entropy(weights: Array) -> float:
        mass = weights[weights > 0] / weights.sum()
        return float(-mass @ np.log(mass))

    gains = []
    for dose in DESIGNS:
        curve = base + height / (1 + np.exp(slope * (middle - dose)))
        counts = np.bincount(((curve - curve.min()) / cell).astype(int))
        gains.append(entropy(np.convolve(counts, noise)) - entropy(noise))
    return np.array(gains)


def prepare(setup: Setup) -> list[object]:
    setup.inputs.save("curve_designs", DESIGNS)
    setup.inputs.save("curve_prior", PRIOR)
    setup.inputs.save("curve_long_run", long_run(setup.seed))
    return [NOISE, setup.seed]


def nested_monte_carlo(inputs: Folder, _ours: Folder) -> Callable[[], Answers]:
    """In single precision, which is Pyro's default and its faster choice."""
    import pyro
    import torch
    from pyro.contrib.oed.eig import nmc_eig
    from pyro.distributions import Normal

    means, sds = torch.tensor(PRIOR.T, dtype=torch.float32)
    designs = torch.tensor(DESIGNS, dtype=torch.float32)[:, None]

    def model(design: torch.Tensor) -> None:
        with pyro.plate_stack("designs", design.shape[:-1]):
            theta = pyro.sample("theta", Normal(means, sds).to_event(1))
            base, height, middle, log_slope = theta.unbind(-1)
            curve = base + height * torch.sigmoid(log_slope.exp() * (design[..., 0] - middle))
            pyro.sample("y", Normal(curve, NOISE))

    def work() -> Answers:
        pyro.set_rng_seed(0)
        with torch.no_grad():
            estimate = nmc_eig(model, designs, ["y"], ["theta"], N=PYRO_SAMPLES, M=PYRO_SAMPLES)
        gains = estimate.double().numpy()[:, None]
        inputs.save("curve_pyro", gains)
        return {"gains": gains}

    return work


def compare(ours: Folder, theirs: Answers) -> str | None:
    gap = np.abs(ours.load("gains") - theirs["gains"]).max()
    return None if gap <= AGREEMENT else f"the gains differ by up to {gap:.3g} nats"


def remarks(setup: Setup, figures: Figures) -> list[Remark]:
    errors = setup.inputs.load("curve_pyro") - setup.inputs.load("curve_long_run")
    theirs = float(np.sqrt(np.mean(errors**2)))
    text = (
        f"the RMS error against a long run is {figures['error']:.2g} nats, "
        f"and Pyro's is {theirs:.2g}: target no larger"
    )
    return [Remark(text, met=figures["error"] <= theirs)]


WORKLOAD = Workload(
    title=f"`score` {len(DESIGNS)} designs of a four-parameter curve, by particles",
    prepare=prepare,
    peers={"Pyro `nmc_eig`": nested_monte_carlo},
    target=40,
    threaded=True,
    contended=True,
    compare=compare,
    remarks=remarks,
)
