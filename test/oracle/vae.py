"""A variational autoencoder. test/ports/vae.ts is the same program, and both draw the same noise."""

import itertools
import math
from unittest.mock import patch

import numpy as np
import torch
from torch import nn
from torch.distributions import Bernoulli, Independent, Normal, kl_divergence

from modules import describe_tensor
from ports import with_short_weights

SEED = 3
ROTATIONS = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]


def tensorweft_uniform(draw, count):
    """The numbers of one `tw.rand` after `tw.manualSeed(SEED)`: Threefry-4x32, with 20 rounds."""
    blocks = np.arange(math.ceil(count / 4), dtype=np.uint32)
    key = [SEED, 0, 0, 0, 0x1BD11BDA ^ SEED]
    x = [blocks + SEED, blocks * 0, blocks * 0 + draw, blocks * 0]
    for step in range(20):
        for (a, b), bits in zip([(0, 3), (2, 1)] if step % 2 else [(0, 1), (2, 3)], ROTATIONS[step % 8]):
            x[a] = x[a] + x[b]
            x[b] = (x[b] << bits | x[b] >> (32 - bits)) ^ x[a]
        if step % 4 == 3:
            injection = step // 4 + 1
            x = [word + key[(injection + i) % 5] + injection * (i == 3) for i, word in enumerate(x)]
    return torch.tensor((np.stack(x, 1).ravel()[:count] >> 8) / 2**24)


def tensorweft_noise():
    """Makes `Normal.rsample` draw as `tw.randn` does."""
    draws = itertools.count()

    def box_muller(shape, dtype, device):
        u, v = (tensorweft_uniform(next(draws), shape.numel()) for _ in range(2))
        return ((-2 * (1 - u).log()).sqrt() * (2 * math.pi * v).cos()).view(shape).to(device, dtype)

    return patch("torch.distributions.normal._standard_normal", box_muller)


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(9, 8), nn.Tanh(), nn.Linear(8, 4))
        self.decoder = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 9))

    def forward(self, images):
        loc, log_scale = self.encoder(images).chunk(2, -1)
        posterior = Independent(Normal(loc, log_scale.exp()), 1)
        prior = Independent(Normal(torch.zeros(2), 1), 1)
        likelihood = Independent(Bernoulli(logits=self.decoder(posterior.rsample())), 1)
        return (kl_divergence(posterior, prior) - likelihood.log_prob(images)).mean()


def vae_records():
    torch.manual_seed(0)
    model = VAE()
    state = with_short_weights(model)
    rows = torch.eye(3).repeat_interleave(3, 1)
    bars = torch.cat([rows, rows.view(3, 3, 3).mT.reshape(3, 9)]).repeat(2, 1)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    losses = []
    with tensorweft_noise():
        for _ in range(40):
            loss = model(bars)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(round(loss.item(), 6))
    return [{"given": {"state": state, "images": describe_tensor(bars), "seed": SEED}, "losses": losses}]
