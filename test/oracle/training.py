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
    *[(name, {}) for name in ["Adadelta", "Adagrad", "Adamax", "NAdam", "RAdam"]],
    ("Adadelta", {"lr": 2, "rho": 0.5, "eps": 0.01, "weight_decay": 0.1, "maximize": True}),
    ("Adagrad", {"lr": 0.3, "lr_decay": 0.2, "weight_decay": 0.1, "initial_accumulator_value": 0.5, "maximize": True}),
    ("Adamax", {"lr": 0.1, "betas": (0.5, 0.7), "eps": 0.01, "weight_decay": 0.1, "maximize": True}),
    ("NAdam", {"lr": 0.1, "betas": (0.8, 0.7), "eps": 0.01, "weight_decay": 0.1, "momentum_decay": 2}),
    ("NAdam", {"lr": 0.1, "weight_decay": 0.1, "decoupled_weight_decay": True, "maximize": True}),
    ("RAdam", {"lr": 0.1, "betas": (0.8, 0.9), "eps": 0.01, "weight_decay": 0.1}),
    ("RAdam", {"lr": 0.1, "betas": (0.8, 0.5), "weight_decay": 0.1, "decoupled_weight_decay": True, "maximize": True}),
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


def muon_records():
    torch.manual_seed(0)
    start, targets = [x(3, 5), x(6, 2)], [x(3, 5), x(6, 2)]
    for options in [
        {"lr": 0.1},
        {"lr": 0.1, "nesterov": False, "momentum": 0.5, "weight_decay": 0, "adjust_lr_fn": "match_rms_adamw"},
        {"lr": 0.1, "momentum": 0, "ns_coefficients": (1.5, -0.5, 0), "ns_steps": 8},
    ]:
        matrices = [each.float().requires_grad_() for each in start]
        optimizer = torch.optim.Muon(matrices, **options)
        for _ in range(4):
            optimizer.zero_grad()
            sum((each - target.float()).square().sum() for each, target in zip(matrices, targets)).backward()
            optimizer.step()
        tensors = {"start": start, "targets": targets, "values": matrices}
        yield describe_optimizer("Muon", options) | {
            key: [describe_tensor(each) for each in value] for key, value in tensors.items()
        }


def lbfgs_records():
    """Every point at which Rosenbrock's function is evaluated, over three steps."""
    for options in [
        {"lr": 0.05, "max_iter": 6},
        {"max_iter": 12, "history_size": 3, "line_search_fn": "strong_wolfe"},
        {"lr": 0.001, "max_iter": 5, "max_eval": 9, "line_search_fn": "strong_wolfe"},
        {"lr": 30, "max_iter": 5, "max_eval": 40, "line_search_fn": "strong_wolfe"},
        {"max_iter": 100, "tolerance_grad": 0.1, "line_search_fn": "strong_wolfe"},
    ]:
        a, b = (torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in ([-1.2, 0.5], 1.0))
        optimizer, visited = torch.optim.LBFGS([a, b], **options), []

        def closure(a=a, b=b, optimizer=optimizer, visited=visited):
            optimizer.zero_grad()
            loss = (100 * (b - a.square()).square() + (1 - a).square()).sum()
            loss.backward()
            visited.append([round(value, 9) for value in [*a.tolist(), b.item()]])
            return loss

        losses = [optimizer.step(closure).item() for _ in range(3)]
        yield describe_optimizer("LBFGS", options) | {"losses": losses, "visited": visited}


def schedule(name, *args, **kwargs):
    return {"name": name, "args": args, "kwargs": kwargs}


def build_schedule(optimizer, name, args, kwargs):
    if name in ("SequentialLR", "ChainedScheduler"):
        args = [[build_schedule(optimizer, **each) for each in args[0]], *args[1:]]
    leading = [] if name == "ChainedScheduler" else [optimizer]
    return getattr(torch.optim.lr_scheduler, name)(*leading, *args, **kwargs)


def describe_schedule(name, args, kwargs):
    if name in ("SequentialLR", "ChainedScheduler"):
        args = [[describe_schedule(**each) for each in args[0]], *args[1:]]
    return {"name": name, "args": args, "named": describe_call([], kwargs)["named"]}


def schedule_chains():
    warmup, cosine = schedule("LinearLR", 0.1, total_iters=3), schedule("CosineAnnealingLR", 4, 0.01)
    restarts, decay = schedule("CosineAnnealingWarmRestarts", 2, 2, 0.01), schedule("ExponentialLR", 0.9)
    yield [schedule("StepLR", 2, 0.9), schedule("CosineAnnealingLR", 20)]
    yield [decay, schedule("MultiStepLR", [0, 3, 3, 9], 0.5)]
    for alone in [
        *[warmup, cosine, restarts, schedule("StepLR", 3, 0.5), schedule("ConstantLR"), schedule("LinearLR", 1, 0, 7)],
        *[schedule("PolynomialLR", 9, 2), schedule("CosineAnnealingWarmRestarts", 4)],
        schedule("CyclicLR", [0.1, 0.2], 1, 2, 3, "triangular2"),
        schedule("CyclicLR", 0.1, [1, 2], 3, mode="exp_range", gamma=0.9, cycle_momentum=False),
        schedule("OneCycleLR", [1, 2], 14),
        schedule("OneCycleLR", 1, epochs=2, steps_per_epoch=7, anneal_strategy="linear", three_phase=True),
        schedule("ReduceLROnPlateau", patience=1, cooldown=2, min_lr=[0.02, 0]),
        schedule("ReduceLROnPlateau", "max", 0.5, 0, 0.3, "abs", eps=0.01),
        schedule("ChainedScheduler", [warmup, decay]),
        schedule("SequentialLR", [warmup, cosine, schedule("ConstantLR", 0.5, 2), restarts], [3, 7, 10]),
        schedule("SequentialLR", [schedule("ChainedScheduler", [warmup, schedule("StepLR", 2)]), decay], [6]),
    ]:
        yield [alone]


def schedule_records():
    metrics = [3, 2, 2.1, 2.2, 1.9999, 2.5, 2.6, 1, 3, 3.2, 3.1, 3.4, 3, 3]
    for index, chain in enumerate(schedule_chains()):
        groups = [{"params": [torch.zeros(1)], "lr": lr} for lr in (1, 0.1)]
        optimizer = (torch.optim.SGD, torch.optim.Adam)[index % 2](groups)
        schedules = [build_schedule(optimizer, **each) for each in chain]
        takes_metrics = chain[0]["name"] == "ReduceLROnPlateau"
        rates, momenta = [], []
        for metric in metrics:
            rates.append([group["lr"] for group in optimizer.param_groups])
            momenta.append([group.get("betas", [group.get("momentum")])[0] for group in optimizer.param_groups])
            optimizer.step()
            for each in schedules:
                each.step(*[metric] * takes_metrics)
        yield {
            "optimizer": type(optimizer).__name__,
            "chain": [describe_schedule(**each) for each in chain],
            "metrics": metrics * takes_metrics,
            "rates": rates,
            "momenta": momenta,
        }
