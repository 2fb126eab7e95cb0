"""A Gaussian process fitted through its marginal likelihood. test/ports/gaussian-process.ts has it again."""

import math

import torch

from modules import describe_tensor


def gaussian_process():
    x = (torch.rand(40, 1) * 6).mul(64).round().div(64).double()
    y = (torch.sin(x) + 0.1 * torch.randn(40, 1)).mul(64).round().div(64)
    queries = torch.linspace(0, 8, 5, dtype=torch.float64).view(-1, 1)
    log_length, log_scale, log_noise = (torch.zeros((), dtype=torch.float64, requires_grad=True) for _ in range(3))

    def kernel(a, b):
        return log_scale.exp() * torch.exp(-0.5 * ((a - b.T) / log_length.exp()).square())

    def factor():
        return torch.linalg.cholesky(kernel(x, x) + log_noise.exp() * torch.eye(len(x), dtype=x.dtype))

    optimizer = torch.optim.Adam([log_length, log_scale, log_noise], lr=0.2)
    losses = []
    for _ in range(30):
        L = factor()
        fit = 0.5 * (y * torch.cholesky_solve(y, L)).sum()
        loss = fit + L.diagonal().log().sum() + 0.5 * len(x) * math.log(2 * math.pi)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())

    L, across = factor(), kernel(x, queries)
    mean = across.T @ torch.cholesky_solve(y, L)
    variance = log_scale.exp() - torch.linalg.solve_triangular(L, across, upper=False).square().sum(0)
    given = {"x": describe_tensor(x.float()), "y": describe_tensor(y.float())}
    return {"given": given, "losses": losses, "mean": mean.flatten().tolist(), "variance": variance.tolist()}


def gaussian_process_records():
    torch.manual_seed(0)
    yield gaussian_process()
