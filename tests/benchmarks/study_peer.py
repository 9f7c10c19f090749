"""Fits BoTorch's multi-fidelity process to a study of studies.py, picks, and prints the seconds.

For a maximum it takes the greatest expected improvement for the cost, and believes each pick's
expected result. BoTorch's own criterion for the variance makes a model for each candidate, which
would take hours, so that is written here on BoTorch's kernel, with a table of covariances.

Usage: python -m benchmarks.study_peer FOLDER PICKS
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskMultiFidelityGP
from gpytorch.mlls import ExactMarginalLogLikelihood
from torch import Tensor

from .accuracy.program import CHEAP, EXPENSIVE

BLOCK, POINTS = 500, 2048


def seek_maximum(
    model: SingleTaskMultiFidelityGP, offers: Tensor, costs: Tensor, picks: int
) -> None:
    for _ in range(picks):
        best = model.posterior(model.train_inputs[0]).mean.max()
        improvement = LogExpectedImprovement(model, best)
        logs = torch.cat([improvement(block[:, None]) for block in offers.split(BLOCK)])
        pick = offers[(logs - costs.log()).argmax()][None]
        model = model.condition_on_observations(pick, model.posterior(pick).mean)


def lower_variance(
    model: SingleTaskMultiFidelityGP, offers: Tensor, costs: Tensor, picks: int
) -> None:
    def kernel(a: Tensor, b: Tensor) -> Tensor:
        return torch.cat([model.covar_module(block, b).to_dense() for block in a.split(BLOCK)])

    seen, noise, points = model.train_inputs[0], model.likelihood.noise, offers[-POINTS:]
    root = torch.linalg.cholesky(kernel(seen, seen) + noise * torch.eye(len(seen)))
    whitened = torch.linalg.solve_triangular(root, kernel(offers, seen).T, upper=False)
    table = kernel(offers, points).addmm_(whitened.T, whitened[:, -POINTS:], alpha=-1)
    variance = model.covar_module(offers, diag=True) - whitened.square().sum(0) + noise
    loadings = torch.zeros(picks, len(offers), dtype=offers.dtype)
    for row in range(picks):
        i = (torch.linalg.vector_norm(table, dim=1).square() / variance / costs).argmax()
        own = kernel(offers, offers[i][None])[:, 0] - whitened[:, i] @ whitened
        loadings[row] = (own - loadings[:, i] @ loadings) / variance[i].sqrt()
        table.addr_(loadings[row], loadings[row, -POINTS:], alpha=-1)
        variance -= loadings[row].square()


def main() -> None:
    folder, picks = Path(sys.argv[1]), int(sys.argv[2])
    start = time.perf_counter()
    x = torch.tensor(np.loadtxt(folder / "c.csv", delimiter=",", skiprows=1))
    inputs = x.shape[1]
    fidelity = {inputs: lambda name: float(name == EXPENSIVE["name"])}
    seen = torch.tensor(
        np.loadtxt(folder / "o.csv", delimiter=",", skiprows=1, converters=fidelity)
    )
    model = SingleTaskMultiFidelityGP(seen[:, :-1], seen[:, -1:], data_fidelities=[inputs])
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    offers = torch.cat([torch.nn.functional.pad(x, (0, 1), value=level) for level in (0, 1)])
    costs = torch.tensor([CHEAP["cost"], EXPENSIVE["cost"]]).repeat_interleave(len(x))
    maximum = json.loads((folder / "study.json").read_text())["criterion"] == "maximum"
    with torch.no_grad():
        (seek_maximum if maximum else lower_variance)(model, offers, costs, picks)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
