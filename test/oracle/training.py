"""Training runs whose losses the library must follow, and schedules whose rates it must."""

import torch
from torch import nn

from modules import describe_call, describe_state, describe_tensor, x

STEPS = 50
BATCHES = 4
OPTIMIZERS = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.03, "momentum": 0.9, "dampening": 0.1, "weight_decay": 0.01}),
    ("SGD", {"lr": 0.02, "momentum": 0.9, "nesterov": True}),
    ("Adam", {"lr": 0.01, "betas": (0.8, 0.99), "weight_decay": 0.01}),
    ("AdamW", {"lr": 0.01, "weight_decay": 0.1}),
    ("RMSprop", {"lr": 0.004}),
]
VARIANTS = [
    ("SGD", {"lr": 0.01, "momentum": 0.5, "dampening": 0.3, "maximize": True, "weight_decay": 0.2}),
    ("Adam", {"lr": 0.1, "betas": (0.5, 0.5), "eps": 0.01, "amsgrad": True, "maximize": True}),
    ("AdamW", {"lr": 0.1}),
    ("RMSprop", {"alpha": 0.9, "eps": 0.01, "momentum": 0.5, "centered": True, "weight_decay": 0.1}),
]


class Tagger(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.embedding, self.body, self.head = nn.Embedding(5, 6), body, nn.Linear(6, 3)

    def forward(self, tokens):
        hidden = self.body(self.embedding(tokens))
        return self.head(hidden[0][:, -1] if isinstance(hidden, tuple) else hidden[:, 0])


def networks():
    """The same are in test/support/training.js."""
    layers = [nn.Conv2d(1, 3, 3, padding=1, bias=False), nn.BatchNorm2d(3), nn.ReLU(), nn.MaxPool2d(2)]
    yield "convolutional", nn.Sequential(*layers, nn.Flatten(), nn.Linear(12, 3)), x(BATCHES, 6, 1, 4, 4).float()
    layer = nn.TransformerEncoderLayer(6, 2, 8, 0, "gelu", batch_first=True)
    yield "transformer", Tagger(nn.TransformerEncoder(layer, 1)), torch.randint(5, (BATCHES, 6, 4))
    yield "LSTM", Tagger(nn.LSTM(6, 6, batch_first=True)), torch.randint(5, (BATCHES, 6, 3))


def train(net, optimizer, inputs, labels):
    for step in range(STEPS):
        loss = nn.functional.cross_entropy(net(inputs[step % BATCHES]), labels[step % BATCHES])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1)
        optimizer.step()
        yield round(loss.item(), 7)


def describe_optimizer(name, options):
    return {"optimizer": name, "options": describe_call([], options)["named"]}


def training_runs():
    torch.manual_seed(0)
    for network, net, inputs in networks():
        start = {key: (value * 1000).round().div(1000).to(value.dtype) for key, value in net.state_dict().items()}
        labels = torch.randint(3, (BATCHES, 6))
        runs = []
        for name, options in OPTIMIZERS:
            net.load_state_dict(start)
            optimizer = getattr(torch.optim, name)(net.parameters(), **options)
            runs.append(describe_optimizer(name, options) | {"losses": list(train(net, optimizer, inputs, labels))})
        net.load_state_dict(start)
        data = {"inputs": describe_tensor(inputs), "labels": describe_tensor(labels)}
        yield {"network": network, "state": describe_state(net), "runs": runs} | data


def update_records():
    """Two groups, one with a 0-d parameter, and a parameter that has a gradient only on some steps."""
    for name, options in VARIANTS:
        a, b, c = (torch.tensor(value, requires_grad=True) for value in ([1.0, -2.0], [0.5], 3.0))
        optimizer = getattr(torch.optim, name)([{"params": [a, b]}, {"params": [c], "lr": 0.05}], **options)
        for step in range(8):
            optimizer.zero_grad()
            ((a * c).sin().sum() + (b.square().sum() if step % 3 == 2 else 0)).backward()
            optimizer.step()
        yield describe_optimizer(name, options) | {"values": [*a.tolist(), b.item(), c.item()]}


def schedule_records():
    step, cosine = ("StepLR", [3, 0.5]), ("CosineAnnealingLR", [4, 0.01])
    for chain in [[step], [cosine], [("StepLR", [2, 0.9]), ("CosineAnnealingLR", [20])]]:
        groups = [{"params": [torch.zeros(1)], "lr": lr} for lr in (1, 0.1)]
        optimizer = torch.optim.SGD(groups)
        schedules = [getattr(torch.optim.lr_scheduler, name)(optimizer, *args) for name, args in chain]
        rates = []
        for _ in range(14):
            rates.append([group["lr"] for group in optimizer.param_groups])
            optimizer.step()
            for schedule in schedules:
                schedule.step()
        yield {"chain": chain, "rates": rates}
