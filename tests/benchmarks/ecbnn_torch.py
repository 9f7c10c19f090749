"""mfed's ECBNN for 16 x 16 images, ten to a chunk, in PyTorch, layer for layer, with our weights.

It uses PyTorch's own GRU, convolution and batch norm, and closed forms for the time derivatives.
A particle axis comes first, then streams, then steps.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .harness import Array

WIDTH, STEPS, PARTICLES, WEIGHTS = 64, 10, 4, 256


class Weights:
    """Hands out a flat vector of ours as parameters, in the order in which mfed lays them out."""

    def __init__(self, values: Array) -> None:
        self.rest = torch.tensor(values.ravel(), dtype=torch.float32)
        self.taken: list[nn.Parameter] = []

    def take(self, *shape: int) -> nn.Parameter:
        """Our matrices are column-major, so a shape's first axis moves fastest."""
        size = torch.Size(shape).numel()
        part, self.rest = self.rest[:size], self.rest[size:]
        matrix = part.view(*shape[1:], shape[0]).movedim(-1, 0)
        self.taken.append(nn.Parameter(matrix.contiguous()))
        return self.taken[-1]

    def linear(self, inputs: int, outputs: int) -> nn.Linear:
        layer = nn.Linear(inputs, outputs)
        layer.weight, layer.bias = self.take(outputs, inputs), self.take(outputs)
        return layer

    def gru(self) -> nn.GRU:
        """Ours has a second bias for the candidate only; the others are redundant."""
        layer = nn.GRU(WIDTH, WIDTH, batch_first=True)
        layer.weight_ih_l0, layer.bias_ih_l0 = self.take(3 * WIDTH, WIDTH), self.take(3 * WIDTH)
        layer.weight_hh_l0 = self.take(3 * WIDTH, WIDTH)
        bias = functional.pad(self.take(WIDTH).detach(), (2 * WIDTH, 0))
        layer.bias_hh_l0 = self.taken[-1] = nn.Parameter(bias)
        return layer

    def norm(self, channels: int) -> nn.BatchNorm2d:
        layer = nn.BatchNorm2d(channels)
        layer.weight, layer.bias = self.take(channels), self.take(channels)
        return layer

    def gradient(self) -> Tensor:
        """Laid out as ours is. Only a GRU's second bias follows a matrix of its full height."""
        parts = []
        for i, parameter in enumerate(self.taken):
            assert parameter.grad is not None
            padded = i >= 2 and parameter.shape == self.taken[i - 2].shape == (3 * WIDTH,)
            parts.append(parameter.grad.movedim(0, -1).flatten()[2 * WIDTH if padded else 0 :])
        return torch.cat(parts)


class Particles(NamedTuple):
    hidden: Tensor
    units: Tensor
    mean: Tensor
    log_variance: Tensor
    offsets: Tensor
    log_weights: Tensor


class Network:
    def __init__(self, values: Array) -> None:
        self.weights = w = Weights(values)
        self.first, self.first_norm = w.take(16, 5, 5, 1), w.norm(16)
        self.second, self.second_norm = w.take(32, 3, 3, 16), w.norm(32)
        self.plain_input, self.plain = w.linear(512, WIDTH), w.gru()
        self.mixed_input, self.mixed = w.linear(512, WIDTH), w.gru()
        self.plain_head, self.mixed_head = w.linear(WIDTH, WIDTH), w.linear(WIDTH, WIDTH)
        self.output = w.linear(WIDTH, 10)
        self.state, self.pace = w.linear(WIDTH, 32), w.take(32)
        self.mean, self.log_variance = w.linear(32, WEIGHTS), w.linear(32, WEIGHTS)
        self.weight_state, self.weight_pace = w.linear(WIDTH, 16), w.take(16)
        self.weight_offset, self.weight = w.linear(WEIGHTS, 16), w.take(16)
        self.times = torch.arange(1, STEPS + 1)[:, None] / STEPS

    def prepare(self, history: Tensor, noise: Tensor) -> Particles:
        hidden = torch.tanh(self.state(history)[:, None] + self.times * self.pace)
        mean, log_variance = self.mean(hidden), self.log_variance(hidden)
        offsets = torch.addcmul(mean, torch.exp(log_variance / 2), noise)
        drive = self.weight_state(history)[:, None] + self.times * self.weight_pace
        units = torch.tanh(drive + self.weight_offset(offsets))
        log_weights = torch.log_softmax(units @ self.weight, 0)
        return Particles(hidden, units, mean, log_variance, offsets, log_weights)

    def encode(self, frames: Tensor, offsets: Tensor, plain: Tensor, mixed: Tensor) -> list[Tensor]:
        x = frames.view(-1, 1, 16, 16)
        for kernel, norm in (self.first, self.first_norm), (self.second, self.second_norm):
            x = functional.conv2d(x, kernel.permute(0, 3, 1, 2), None, 2, kernel.shape[1] // 2)
            x = torch.relu_(norm(x))
        x = x.permute(0, 2, 3, 1).reshape(-1, STEPS, 16, 32)
        mixture = torch.relu_(x + offsets.unflatten(-1, (16, 16)) @ x).view(-1, STEPS, 512)
        plain = self.plain(torch.relu_(self.plain_input(x.flatten(2))), plain[None])[0]
        mixed = self.mixed(torch.relu_(self.mixed_input(mixture)), mixed.reshape(1, -1, WIDTH))[0]
        return [plain, mixed.unflatten(0, (PARTICLES, -1))]

    def log_probabilities(self, plain: Tensor, mixed: Tensor) -> Tensor:
        features = torch.relu_(self.plain_head(plain) + self.mixed_head(mixed))
        return torch.log_softmax(self.output(features), -1)

    def residual(self, p: Particles, noise: Tensor) -> Tensor:
        first = (1 - p.hidden**2) * (self.pace / STEPS)
        both = torch.stack([first, -2 * p.hidden * first * (self.pace / STEPS)])
        (m1, m2), (l1, l2) = both @ self.mean.weight.T, both @ self.log_variance.weight.T
        root = torch.exp(-p.log_variance / 2)
        steady = (-l2 / 2 - (m1 * root) ** 2).sum(-1)
        linear = torch.einsum("btd,kbd->kbt", (m2 - 2 * m1 * l1) * root, noise[:, :, 0])
        quadratic = torch.einsum("btd,kbd->kbt", (l2 - l1**2) / 2, noise[:, :, 0] ** 2)
        bend = -2 * p.units * (1 - p.units**2) * (self.weight_pace / STEPS) ** 2
        result: Tensor = steady + linear + quadratic - bend @ self.weight
        return result


class Objective:
    def __init__(self, values: Array, adversarial: float) -> None:
        self.weights = w = Weights(values)
        self.adversarial = adversarial
        self.plain, self.mixed = self.discriminator(), self.discriminator()
        self.prior_mean, self.prior_spread = w.linear(WIDTH, WEIGHTS), w.linear(WIDTH, WEIGHTS)
        beta = torch.arange(1, 10) / 10 - 1
        root = torch.sqrt(-torch.log(-beta))
        self.shares = torch.relu(1 - (6 * root[:, None] - torch.arange(1, STEPS + 1)).abs())
        weights = -1 / (beta * root)
        weights[-1] *= 2
        self.nodes = weights / weights.sum()

    def discriminator(self) -> nn.Sequential:
        first, second, last = (self.weights.linear(WIDTH, size) for size in (WIDTH, WIDTH, 1))
        return nn.Sequential(first, nn.LeakyReLU(0.2), second, nn.LeakyReLU(0.2), last)

    def loss(self, net: Network, frames: Tensor, targets: Tensor, noise: Tensor) -> Tensor:
        """The first half of the streams are the source's. All start from an empty history."""
        streams = noise.shape[1]
        empty = torch.zeros(PARTICLES, streams, WIDTH)
        p = net.prepare(empty[0], noise)
        plain, mixed = net.encode(frames, p.offsets, empty[0], empty)
        weights = p.log_weights.exp()
        label = -((net.log_probabilities(plain, mixed) * targets).sum(-1) * weights).sum() * 2
        sign = torch.where(torch.arange(streams) < streams // 2, 1.0, -1.0)[:, None]

        def judge(layers: nn.Sequential, x: Tensor) -> Tensor:
            return functional.softplus(layers(x)[..., 0] * sign)

        back, mixed, weights = (2 * x.detach() - x for x in (plain, mixed, weights))
        adversary = judge(self.plain, back).sum() + (judge(self.mixed, mixed) * weights).sum()
        between = judge(self.mixed, self.shares @ mixed) * (weights @ self.shares.T)
        adversary = adversary + STEPS * (between @ self.nodes).sum()
        gap, spread = p.mean - self.prior_mean(plain), self.prior_spread(plain)
        ratio = p.log_variance - spread
        kl = (ratio.exp() - ratio - 1 + gap**2 * torch.exp(-spread)).mean() / 2
        data = (label + self.adversarial * adversary) / (streams * STEPS)
        return data + kl + 0.01 * net.residual(p, noise).square().mean()
