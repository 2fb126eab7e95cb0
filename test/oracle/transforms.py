"""PyTorch's results for the programs of test/devices/transforms.test.js, which builds the same inputs."""

import torch
import torch.nn.functional as F
from torch import func, nn
from torch.utils.checkpoint import checkpoint

from encoding import encode_values, tensors_in


def wave(*shape, phase=0):
    return (torch.arange(torch.Size(shape).numel(), dtype=torch.float64) * 1.7 + phase).sin().reshape(shape)


def filled(model):
    for index, parameter in enumerate(model.double().parameters()):
        parameter.data = wave(*parameter.shape, phase=index) / 2
    return model


def per_sample_gradients(model, inputs, classes):
    def loss(parameters, x, label):
        return F.cross_entropy(func.functional_call(model, parameters, x.unsqueeze(0)), label.unsqueeze(0))

    parameters = {name: each.detach() for name, each in model.named_parameters()}
    return func.vmap(func.grad(loss), (None, 0, 0))(parameters, inputs, torch.arange(len(inputs)) % classes)


def mlp():
    return filled(nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3)))


def cnn():
    layers = [nn.Conv2d(2, 4, 3, padding=1), nn.GroupNorm(2, 4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    return filled(nn.Sequential(*layers, nn.Linear(16, 3)))


def pair(x, y):
    return {"product": (x @ y).tanh(), "total": (x.square().sum() * y).exp()}


def through_laplacian():
    model = mlp()
    laplacians = func.vmap(lambda x: func.hessian(lambda at: model(at).sum())(x).trace())(wave(6, 4))
    return [laplacians, torch.autograd.grad(laplacians.square().sum(), list(model.parameters())[:3])]


def through_inner_step():
    def outer(w):
        adapted = w - 0.1 * func.grad(lambda at: (wave(3, 2) @ at).sin().square().sum())(w)
        return (wave(4, 2, phase=1) @ adapted).cos().sum()

    return func.grad_and_value(outer)(wave(2))


def through_checkpoint():
    model = mlp()
    loss = checkpoint(model, wave(2, 4), use_reentrant=False).square().sum()
    first = torch.autograd.grad(loss, list(model.parameters()), create_graph=True)
    return [first, torch.autograd.grad(sum(each.square().sum() for each in first), list(model.parameters()))]


def transform_records():
    x, y = wave(2, 3) / 2, wave(3, phase=1)
    value, pull_back = func.vjp(pair, x, y)
    results = {
        "per-sample gradients of an MLP": per_sample_gradients(mlp(), wave(64, 4), 3),
        "per-sample gradients of a CNN": per_sample_gradients(cnn(), wave(3, 2, 4, 4), 3),
        "vjp": [value, pull_back({"product": wave(2, phase=2), "total": wave(3, phase=3)})],
        "jvp": func.jvp(pair, (x, y), (wave(2, 3, phase=2), wave(3, phase=3))),
        "jacrev": func.jacrev(pair, (0, 1))(x, y),
        "jacfwd": func.jacfwd(pair, (0, 1))(x, y),
        "hessian": func.hessian(lambda a, b: pair(a, b)["product"].prod(), (0, 1))(x, y),
        "a gradient through a batch of Laplacians": through_laplacian(),
        "a gradient through a step of descent": through_inner_step(),
        "two derivatives through a checkpoint": through_checkpoint(),
    }
    for name, result in results.items():
        yield {"name": name, "tensors": [encode_values(each.detach(), 6) for each in tensors_in(result)]}
