"""Everyday programs. test/ports has each of them again, line by line, in TypeScript."""

import math

import torch
import torch.nn.functional as F
from torch import nn
from transformers import WhisperFeatureExtractor

from modules import describe_state, describe_tensor, x


def with_short_weights(model):
    """Weights of few digits, to keep the fixture small."""
    for parameter in model.parameters():
        parameter.data = parameter.data.round(decimals=2)
    return describe_state(model)


class CausalSelfAttention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.c_attn = nn.Linear(config["nEmbd"], 3 * config["nEmbd"])
        self.c_proj = nn.Linear(config["nEmbd"], config["nEmbd"])
        self.n_head = config["nHead"]

    def forward(self, x):
        B, T, C = x.size()
        q, k, v = (each.view(B, T, self.n_head, -1).transpose(1, 2) for each in self.c_attn(x).split(C, dim=2))
        y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.c_proj(y.transpose(1, 2).contiguous().view(B, T, C))


class Block(nn.Module):
    def __init__(self, config):
        super().__init__()
        width = config["nEmbd"]
        self.ln_1, self.attn, self.ln_2 = nn.LayerNorm(width), CausalSelfAttention(config), nn.LayerNorm(width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))

    def forward(self, x):
        x = x + self.attn(self.ln_1(x))
        return x + self.mlp(self.ln_2(x))


class GPT(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.transformer = nn.ModuleDict(
            {
                "wte": nn.Embedding(config["vocabSize"], config["nEmbd"]),
                "wpe": nn.Embedding(config["blockSize"], config["nEmbd"]),
                "h": nn.ModuleList([Block(config) for _ in range(config["nLayer"])]),
                "ln_f": nn.LayerNorm(config["nEmbd"]),
            }
        )
        self.lm_head = nn.Linear(config["nEmbd"], config["vocabSize"], bias=False)
        self.transformer.wte.weight = self.lm_head.weight

    def forward(self, idx):
        x = self.transformer.wte(idx) + self.transformer.wpe(torch.arange(idx.size(1)))
        for block in self.transformer.h:
            x = block(x)
        return self.lm_head(self.transformer.ln_f(x))

    def next_token_probabilities(self, idx, temperature, top_k):
        logits = self(idx[:, -self.config["blockSize"] :])[:, -1, :] / temperature
        v, _ = torch.topk(logits, top_k)
        logits[logits < v[:, [-1]]] = -math.inf
        return F.softmax(logits, dim=-1)

    @torch.no_grad()
    def generate(self, idx, max_new_tokens, temperature, top_k):
        for _ in range(max_new_tokens):
            idx_next = torch.multinomial(self.next_token_probabilities(idx, temperature, top_k), num_samples=1)
            idx = torch.cat((idx, idx_next), dim=1)
        return idx


def nano_gpt():
    config = {"vocabSize": 7, "blockSize": 4, "nEmbd": 8, "nHead": 2, "nLayer": 2}
    model = GPT(config)
    state = with_short_weights(model)
    text = torch.tensor([0, 1, 2, 3, 1, 4, 5, 6, 0, 1, 2, 4, 5, 3, 1, 6, 0, 1, 2, 3])
    loader = torch.utils.data.DataLoader([(text[i : i + 4], text[i + 1 : i + 5]) for i in range(16)], batch_size=8)
    groups = [
        {"params": [p for p in model.parameters() if p.dim() >= 2], "weight_decay": 0.1},
        {"params": [p for p in model.parameters() if p.dim() < 2], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=0.03, betas=(0.9, 0.95))
    schedules = torch.optim.lr_scheduler
    phases = [schedules.LinearLR(optimizer, 0.25, total_iters=3), schedules.CosineAnnealingLR(optimizer, 12)]
    scheduler = schedules.SequentialLR(optimizer, phases, milestones=[3])
    losses = []
    for _ in range(6):
        for inputs, targets in loader:
            logits = model(inputs)
            loss = F.cross_entropy(logits.view(-1, logits.size(-1)), targets.view(-1))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            scheduler.step()
            losses.append(loss.item())
    model.eval()
    prompt = torch.tensor([[0, 1]])
    return {
        "given": {"config": config, "state": state, "text": describe_tensor(text)},
        "losses": losses,
        "greedy": model.generate(prompt, 6, 1.0, 1)[0].tolist(),
        "probabilities": model.next_token_probabilities(prompt, 1.5, 3)[0].tolist(),
    }


def grad_cam():
    features = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 5, 3, padding=1))
    head = nn.Sequential(nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(5, 3))
    model = nn.Sequential(features, head).eval()
    state, image, seen = with_short_weights(model), x(1, 3, 8, 8).float(), {}

    layer = model.get_submodule("0.3")
    handles = [
        layer.register_forward_hook(lambda _module, _args, output: seen.update(activations=output)),
        layer.register_full_backward_hook(lambda _module, _inputs, outputs: seen.update(gradients=outputs[0])),
    ]
    scores = model(image)
    label = scores.argmax(dim=1).item()
    model.zero_grad()
    scores[0, label].backward()
    for handle in handles:
        handle.remove()

    weights = seen["gradients"].mean(dim=(2, 3), keepdim=True)
    cam = F.relu((weights * seen["activations"]).sum(dim=1, keepdim=True))
    cam = F.interpolate(cam, size=image.shape[2:], mode="bilinear", align_corners=False)
    cam = (cam - cam.min()) / (cam.max() - cam.min())
    return {"given": {"state": state, "image": describe_tensor(image)}, "label": label, "cam": cam[0, 0].tolist()}


def physics_informed():
    """Solves u'' = -π² sin(πx) with u(0) = u(1) = 0, whose solution is sin(πx)."""
    net = nn.Sequential(nn.Linear(1, 8), nn.Tanh(), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 1)).double()
    state = with_short_weights(net)
    points = torch.linspace(0, 1, 12, dtype=torch.float64).view(-1, 1).requires_grad_()
    optimizer = torch.optim.LBFGS(net.parameters(), max_iter=20, history_size=10, line_search_fn="strong_wolfe")
    losses = []

    def closure():
        optimizer.zero_grad()
        u = net(points)
        (u_x,) = torch.autograd.grad(u, points, torch.ones_like(u), create_graph=True)
        (u_xx,) = torch.autograd.grad(u_x, points, torch.ones_like(u_x), create_graph=True)
        residual = u_xx + math.pi**2 * torch.sin(math.pi * points)
        loss = residual.square().mean() + 10 * u[[0, -1]].square().mean()
        loss.backward()
        losses.append(loss.item())
        return loss

    for _ in range(2):
        optimizer.step(closure)
    return {"given": {"state": state}, "losses": losses, "solution": net(points).flatten().tolist()}


def log_mel():
    """Whisper's own front end, on a rising tone in noise that is followed by silence."""
    time = torch.arange(700) / 16000
    audio = F.pad(0.5 * torch.sin(2 * math.pi * (300 + 60000 * time) * time) + x(700, low=-0.05, high=0.05), (0, 580))
    audio = audio.round(decimals=3).float()
    features = WhisperFeatureExtractor()._torch_extract_fbank_features(audio.numpy())
    return {
        "given": {"audio": describe_tensor(audio.double().round(decimals=3))},
        "features": features.astype(float).round(6).tolist(),
    }


def port_records():
    for port in [nano_gpt, grad_cam, physics_informed, log_mel]:
        torch.manual_seed(0)
        yield port()
