"""Short training runs, whose losses and final state the library must follow."""

import torch
from torch import nn

from encoding import camel_case, dtype_name, encode_values

STEPS = 6
OPTIMIZERS = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "dampening": 0.1, "weight_decay": 0.01}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "nesterov": True}),
    ("Adam", {"lr": 0.02, "betas": (0.8, 0.99), "weight_decay": 0.01}),
    ("AdamW", {"lr": 0.02, "weight_decay": 0.1}),
]


def encode_state(state):
    return {key: encode_values(value, 9) | {"dtype": dtype_name(value.dtype)} for key, value in state.items()}


def training_runs():
    for name, options in OPTIMIZERS:
        torch.manual_seed(0)
        net = nn.Sequential(
            nn.Conv2d(1, 3, 3, padding=1, bias=False),
            nn.BatchNorm2d(3),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(12, 3),
        )
        batch = {"images": torch.randn(4, 1, 4, 4), "labels": torch.tensor([0, 2, 1, 2])}
        before = encode_state(net.state_dict())
        optimizer = getattr(torch.optim, name)(net.parameters(), **options)
        losses = []
        for _ in range(STEPS):
            loss = nn.functional.cross_entropy(net(batch["images"]), batch["labels"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        yield {
            "optimizer": name,
            "options": {camel_case(key): value for key, value in options.items()},
            "batch": encode_state(batch),
            "before": before,
            "losses": losses,
            "after": encode_state(net.state_dict() | {"logits": net.eval()(batch["images"])}),
        }
