"""What PyTorch's hooks, weight norms, averaged models and padding give."""

import torch
from torch import nn
from torch.optim import swa_utils

from encoding import camel_case, probe
from modules import M, describe_call, describe_state, describe_tensor, x


def randomised(description):
    module = description.build().double()
    for value in module.parameters():
        value.data = x(*value.shape, low=-1, high=1)
    return module


def flat(tensors):
    return [None if each is None else [round(value, 7) for value in each.flatten().tolist()] for each in tensors]


def norm_records():
    """Two forward passes and then one backward, as in a GAN's discriminator; then evaluation, and removal."""
    for name, description, kwargs, inputs in [
        ("weight_norm", M("Linear", 3, 2), {}, x(2, 3)),
        ("weight_norm", M("Conv1d", 2, 3, 2), {"dim": 1}, x(1, 2, 3)),
        ("weight_norm", M("Conv1d", 2, 3, 2), {"dim": None}, x(1, 2, 3)),
        ("weight_norm", M("GRU", 2, 2), {"name": "weight_hh_l0"}, x(3, 2)),
        ("spectral_norm", M("Linear", 3, 4), {}, x(2, 3)),
        ("spectral_norm", M("ConvTranspose1d", 2, 3, 2), {"n_power_iterations": 2}, x(1, 2, 3)),
    ]:
        module = randomised(description)
        plain = describe_state(module)
        getattr(nn.utils, name)(module, **kwargs)
        state = describe_state(module)
        run = lambda module=module, inputs=inputs: result[0] if isinstance(result := module(inputs), tuple) else result
        outputs = [run(), run()]
        (outputs[0] * outputs[1] * probe(outputs[0])).sum().backward()
        gradients = flat(each.grad for each in module.parameters())
        module.eval()
        outputs.append(run())
        removed = getattr(nn.utils, f"remove_{name}")(module, kwargs.get("name", "weight")).state_dict()
        yield {
            "tool": camel_case(name),
            "layer": description.describe(),
            "options": describe_call([], kwargs)["named"],
            "inputs": describe_tensor(inputs),
            "plain": plain,
            "state": state,
            "expected": {
                "outputs": flat(outputs),
                "gradients": gradients,
                "removed": dict(zip(removed, flat(removed.values()))),
            },
        }


def hook_records():
    """Every kind of hook, each of which replaces what it is given. The first layer's input needs no gradient."""
    description = M("Sequential", M("Linear", 2, 3), M("Tanh"), M("Linear", 3, 2))
    net, inputs, calls = randomised(description), x(2, 2), []
    scaled = lambda tensors, factor: tuple(None if each is None else each * factor for each in tensors)

    def logged(label, result):
        def hook(_module, *given):
            calls.append([label, *[flat(each if isinstance(each, tuple) else [each]) for each in given]])
            return result(*given)

        return hook

    for name, module in net.named_children():
        module.register_forward_pre_hook(logged(f"before {name}", lambda args: args[0] + 0.5))
        module.register_forward_hook(logged(f"after {name}", lambda _args, output: output * 2))
        module.register_forward_hook(logged(f"first after {name}", lambda *_: None), prepend=True)
        module.register_full_backward_pre_hook(logged(f"into {name}", lambda outputs: scaled(outputs, 3)))
        module.register_full_backward_hook(logged(f"out of {name}", lambda inputs, _outputs: scaled(inputs, -1)))
    output = net(inputs)
    (output * probe(output)).sum().backward()
    yield {
        "tool": "hooks",
        "layer": description.describe(),
        "inputs": describe_tensor(inputs),
        "state": describe_state(net),
        "expected": {"calls": calls, "gradients": flat(each.grad for each in net.parameters())},
    }


def average_records():
    description = M("Sequential", M("Linear", 2, 2), M("BatchNorm1d", 2))
    for kind, kwargs in [
        ("equal", {}),
        ("avgFn", {"avg_fn": swa_utils.get_ema_avg_fn(0.75)}),
        ("multiAvgFn", {"multi_avg_fn": swa_utils.get_ema_multi_avg_fn(0.75), "use_buffers": True}),
    ]:
        net, inputs = randomised(description), x(4, 2)
        state = describe_state(net)
        averaged, optimizer = swa_utils.AveragedModel(net, **kwargs), torch.optim.SGD(net.parameters(), 0.1)
        for _ in range(6):
            optimizer.zero_grad()
            (net(inputs) - inputs).square().mean().backward()
            optimizer.step()
            averaged.update_parameters(net)
        final = averaged.state_dict()
        yield {
            "tool": "AveragedModel",
            "kind": kind,
            "layer": description.describe(),
            "inputs": describe_tensor(inputs),
            "state": state,
            "expected": {"state": dict(zip(final, flat(final.values()))), "output": flat([averaged.eval()(inputs)])},
        }


def padding_records():
    sequences = [x(length, 2).requires_grad_() for length in (2, 3, 0, 1)]
    for kwargs in [{}, {"batch_first": True, "padding_value": -1.5, "padding_side": "left"}]:
        padded = nn.utils.rnn.pad_sequence(sequences, **kwargs)
        gradients = torch.autograd.grad(padded, sequences, probe(padded))
        yield {
            "tool": "padSequence",
            "options": describe_call([], kwargs)["named"],
            "inputs": [describe_tensor(each) for each in sequences],
            "expected": {"shape": list(padded.shape), "values": flat([padded]), "gradients": flat(gradients)},
        }


def module_tool_records():
    torch.manual_seed(0)
    return [*norm_records(), *hook_records(), *average_records(), *padding_records()]
