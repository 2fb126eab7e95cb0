"""Trains the network of examples/graph in PyTorch, and writes the starting weights and the losses beside it."""

import json
from pathlib import Path

import torch
from torch import nn

EXAMPLE = Path(__file__).parents[2] / "examples" / "graph"
RECIPE = {"labelled": [0, 33], "lr": 0.02, "steps": 61}


def write_graph_run():
    graph = json.loads((EXAMPLE / "karate-club.json").read_text())
    clubs, friendships = torch.tensor(graph["clubs"]), torch.tensor(graph["friendships"])
    identity = torch.eye(len(clubs)).to_sparse()
    one_way = torch.sparse_coo_tensor(friendships, torch.ones(friendships.shape[1]), identity.shape)
    links = (one_way + one_way.t() + identity).coalesce()
    scale = links.sum(1).to_dense().rsqrt()
    adjacency = links * scale * scale.unsqueeze(1)

    torch.manual_seed(0)
    net = nn.ModuleDict({"first": nn.Linear(len(clubs), 8), "second": nn.Linear(8, 2)})
    # Sixty-fourths, which are short to write and exact in float32.
    net.load_state_dict({key: (value * 64).round() / 64 for key, value in net.state_dict().items()})
    weights = {key: value.tolist() for key, value in net.state_dict().items()}

    def predict():
        return adjacency @ net["second"]((adjacency @ net["first"](identity)).relu())

    optimizer = torch.optim.Adam(net.parameters(), lr=RECIPE["lr"])
    losses = []
    for _ in range(RECIPE["steps"]):
        loss = nn.functional.cross_entropy(predict()[RECIPE["labelled"]], clubs[RECIPE["labelled"]])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(round(loss.item(), 8))
    run = RECIPE | {"weights": weights, "losses": losses, "predicted": predict().argmax(1).tolist()}
    (EXAMPLE / "pytorch.json").write_text(json.dumps(run, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    write_graph_run()
