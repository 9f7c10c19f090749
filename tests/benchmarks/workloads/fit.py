"""Fitting a length scale for each input, the variance and the noise, then predicting.

The seed draws the function: a sum of waves whose inputs matter to very different degrees. BoTorch
runs at its defaults. scikit-learn has a Matérn 5/2 kernel and no restarts. mfed also
chooses the kernel's shape.
"""

import warnings
from collections.abc import Callable

import numpy as np

from ..harness import Answers, Array, Figures, Folder, Remark, Setup, Workload

OBSERVATIONS = 500
HELD_OUT = 1000
INPUTS = 8
WAVES = 12
NOISE = 0.05  # In standard deviations of the function, as the errors are.
PEER_NAMES = {"botorch": "BoTorch", "sklearn": "scikit-learn"}


def prepare(setup: Setup) -> list[object]:
    rng = np.random.default_rng([setup.seed, INPUTS])
    designs = rng.uniform(size=(OBSERVATIONS + HELD_OUT, INPUTS))
    frequencies = rng.normal(size=(INPUTS, WAVES)) * np.geomspace(3, 0.2, INPUTS)[:, None]
    values = np.sin(designs @ frequencies + rng.uniform(0, 2 * np.pi, WAVES)).sum(axis=1)
    values /= values.std()
    setup.inputs.save("fit_designs", designs[:OBSERVATIONS])
    setup.inputs.save("fit_outcomes", values[:OBSERVATIONS] + rng.normal(0, NOISE, OBSERVATIONS))
    setup.inputs.save("fit_held_out", designs[OBSERVATIONS:])
    setup.inputs.save("fit_truth", values[OBSERVATIONS:])
    return []


def timed(
    inputs: Folder, name: str, fit: Callable[[Array, Array, Array], Array]
) -> Callable[[], Answers]:
    data = [inputs.load(f"fit_{part}") for part in ("designs", "outcomes", "held_out")]

    def work() -> Answers:
        with warnings.catch_warnings(action="ignore"):
            mean = fit(*data).reshape(-1, 1)
        inputs.save(f"fit_{name}", mean)
        return {"mean": mean}

    return work


def botorch_peer(inputs: Folder, _ours: Folder) -> Callable[[], Answers]:
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    def fit(designs: Array, outcomes: Array, held_out: Array) -> Array:
        model = SingleTaskGP(torch.tensor(designs), torch.tensor(outcomes))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        with torch.no_grad():
            return np.asarray(model.posterior(torch.tensor(held_out)).mean.numpy())

    return timed(inputs, "botorch", fit)


def sklearn_peer(inputs: Folder, _ours: Folder) -> Callable[[], Answers]:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    def fit(designs: Array, outcomes: Array, held_out: Array) -> Array:
        kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(INPUTS), nu=2.5)
        model = GaussianProcessRegressor(kernel + kernels.WhiteKernel(0.01), normalize_y=True)
        return np.asarray(model.fit(designs, outcomes[:, 0]).predict(held_out))

    return timed(inputs, "sklearn", fit)


def compare(ours: Folder, theirs: Answers) -> str | None:
    gap = np.sqrt(np.mean((ours.load("mean") - theirs["mean"]) ** 2))
    return None if gap < 0.2 else f"the predictions differ by {gap:.2g} standard deviations"


def remarks(setup: Setup, figures: Figures) -> list[Remark]:
    truth = setup.inputs.load("fit_truth")
    lines = []
    for key, name in PEER_NAMES.items():
        theirs = float(np.sqrt(np.mean((setup.inputs.load(f"fit_{key}") - truth) ** 2)))
        text = f"the held-out error is {figures['error']:.4f}, and {name}'s is {theirs:.4f}"
        # Two fits of one model differ by less than a percent.
        lines.append(
            Remark(f"{text}: target at most 1% above", met=figures["error"] <= 1.01 * theirs)
        )
    return lines


WORKLOAD = Workload(
    title=f"`fit`, {OBSERVATIONS} observations in {INPUTS}-D",
    prepare=prepare,
    peers={PEER_NAMES["botorch"]: botorch_peer, PEER_NAMES["sklearn"]: sklearn_peer},
    target=20,
    compare=compare,
    remarks=remarks,
)
