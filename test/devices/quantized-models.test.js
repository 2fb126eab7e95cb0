import { readFileSync } from 'node:fs';
import { onEachDevice } from '../support/devices.js';

/** What the tests share. It is sent to the page as text. */
function helpers(tw, device) {
  const { nn } = tw;
  function newEncoder() {
    const layer = new nn.TransformerEncoderLayer(32, 2, 64, 0, { device });
    const encoder = new nn.TransformerEncoder(layer, 1);
    layer.dispose();
    return encoder;
  }
  class Net extends nn.Module {
    table = new nn.Embedding(40, 32, { device });
    encoder = newEncoder();
    head = new nn.Linear(32, 40, { bias: false, device });
    odd = new nn.Linear(40, 3, { device });

    constructor() {
      super();
      this.head.weight.dispose();
      this.head.weight = this.table.weight;
    }

    forward(ids) {
      return this.odd.forward(this.head.forward(this.encoder.forward(this.table.forward(ids))));
    }
  }
  const norm = (x) => tw.linalg.vectorNorm(x).item();
  tw.manualSeed(0);
  return {
    Net,
    ids: tw.tensor([3, 39, 0, 7, 21], { dtype: 'int64', device }),
    error: (found, wanted) => norm(found.sub(wanted)) / norm(wanted),
    quantized: (net) =>
      net.namedModules().flatMap(([name, { weight }]) => (weight instanceof tw.QuantizedTensor ? [name] : [])),
  };
}

onEachDevice((runOnDevice, device) => {
  const run = (body) =>
    runOnDevice(
      device === 'cpu'
        ? (tw) => body(tw, device, helpers(tw, device))
        : `(tw, device) => (${body})(tw, device, (${helpers})(tw, device))`,
    );

  test('a quantised model computes with its rounded weights, eager and compiled', async () => {
    const found = await run((tw, _, { Net, ids, error, quantized }) => {
      const [net, rounded] = [new Net(), new Net()];
      const compiled = tw.compile((x) => tw.noGrad(() => net.forward(x)));
      const before = [compiled(ids), compiled(ids)][1];
      tw.nn.quantize(net);
      const state = Object.fromEntries(net.namedParameters());
      for (const [name, module] of net.namedModules()) {
        for (const key of ['weight', 'in_proj_weight'])
          if (module[key] instanceof tw.QuantizedTensor) state[`${name}.${key}`] = module[key].dequantize();
      }
      rounded.loadStateDict(state);
      return {
        layers: quantized(net),
        isTied: net.head.weight === net.table.weight,
        rounding: error(before, rounded.forward(ids)),
        eager: error(net.forward(ids), rounded.forward(ids)),
        compiled: error([compiled(ids), compiled(ids)][1], net.forward(ids)),
      };
    });
    const inLayer = ['self_attn.out_proj', 'linear1', 'linear2'].map((name) => `encoder.layers.0.${name}`);
    expect(found).toMatchObject({ layers: ['table', ...inLayer, 'head'], isTied: true });
    expect(found.rounding).toBeGreaterThan(0.03);
    // The CPU rounds inputs to 8 bits.
    expect(found.eager).toBeLessThan(device === 'cpu' ? 0.015 : 1e-5);
    expect(found.compiled).toBeLessThan(device === 'cpu' ? 0.005 : 1e-5);
  });

  test('attention quantises its input projections, stacked or apart', async () => {
    const found = await run((tw, device, { error }) =>
      [32, 20].map((kdim) => {
        const layer = new tw.nn.MultiheadAttention(32, 4, { kdim, device });
        layer.in_proj_bias.detach().normal_();
        const inputs = [32, kdim, 32].map((features) => tw.randn([5, 2, features], { device }));
        const [before] = layer.forward(...inputs);
        tw.nn.quantize(layer, { bits: 8 });
        const floats = layer.namedParameters().flatMap(([name]) => (name.endsWith('weight') ? [name] : []));
        return { floats, isClose: error(layer.forward(...inputs)[0], before) < 0.02 };
      }),
    );
    expect(found).toEqual([
      { floats: [], isClose: true },
      { floats: ['k_proj_weight'], isClose: true },
    ]);
  });

  test('it moves between devices, and is disposed of whole', async () => {
    const found = await run((tw, device, { Net, ids, error }) =>
      tw.scope(() => {
        const before = tw.memory()[device].tensors;
        const [moved, devices] = tw.scope(() => {
          const net = tw.nn.quantize(new Net(), { bits: 8 });
          const [{ weight }, wanted] = [net.head, net.forward(ids)];
          const away = net.to('cpu').head.weight.device;
          const moved = error(net.to(device).forward(ids), wanted);
          const devices = [away, weight.device];
          net.dispose();
          return [moved, devices];
        });
        return { moved, devices, left: tw.memory()[device].tensors - before };
      }),
    );
    expect(found).toEqual({ moved: 0, devices: ['cpu', device], left: 0 });
  });

  test('its state round-trips through safetensors, into any form of the model', async () => {
    const found = await run(async (tw, device, { Net, ids, error, quantized }) => {
      const { loadSafetensors, saveSafetensors } = await import('tensorweft/io');
      const { quantize, utils } = tw.nn;
      const net = quantize(new Net(), { groupSize: 16 });
      const state = await loadSafetensors(await saveSafetensors(net.stateDict()), { device });
      const forms = [
        () => new Net(),
        () => utils.skipInit(Net),
        () => quantize(new Net(), { bits: 8 }),
        () => quantize(utils.skipInit(Net), { groupSize: 16 }),
      ];
      return forms.flatMap((make) =>
        [false, true].map((assign) => {
          const copy = make();
          copy.loadStateDict(state, { assign });
          return [
            error(copy.forward(ids), net.forward(ids)),
            quantized(copy).length,
            copy.head.weight === copy.table.weight,
          ];
        }),
      );
    });
    expect(found).toEqual(Array(8).fill([0, 5, true]));
  });

  test('LoRA adapters train over quantised layers', async () => {
    const found = await run((tw, device, { error }) => {
      const { nn } = tw;
      class Adapted extends nn.Module {
        base = new nn.Linear(32, 32, { device }).requiresGrad_(false);
        down = new nn.Linear(32, 4, { bias: false, device });
        up = new nn.Linear(4, 32, { bias: false, device });

        forward(x) {
          return this.base.forward(x).add(this.up.forward(this.down.forward(x)));
        }
      }
      const make = () => new nn.Sequential(new Adapted(), new nn.Tanh(), new Adapted());
      const net = nn.quantize(make(), { filter: (_, name) => name.endsWith('base') });
      const dense = make();
      const rounded = {
        '0.base.weight': net[0].base.weight.dequantize(),
        '2.base.weight': net[2].base.weight.dequantize(),
      };
      dense.loadStateDict({ ...Object.fromEntries(net.namedParameters()), ...rounded });
      const x = tw.randn([16, 32], { device });
      const target = tw.noGrad(() => net.forward(x).add(x.narrow(1, 0, 1)));
      const lossOf = (model) => nn.functional.mseLoss(model.forward(x), target);
      for (const model of [net, dense]) lossOf(model).backward();
      // This gradient has come through the second quantised layer.
      const gradient = error(net[0].down.weight.grad, dense[0].down.weight.grad);

      const codes = net[2].base.weight.codes.clone();
      const optimizer = new tw.optim.Adam(net.parameters(), { lr: 0.02 });
      const step = tw.compile(() => {
        optimizer.zeroGrad();
        const loss = lossOf(net);
        loss.backward();
        optimizer.step();
        return loss;
      });
      const losses = Array.from({ length: 40 }, () => step().item());
      return { gradient, ratio: losses.at(-1) / losses[0], isFrozen: codes.eq(net[2].base.weight.codes).all().item() };
    });
    expect(found.gradient).toBeLessThan(device === 'cpu' ? 0.015 : 1e-5);
    expect(found.ratio).toBeLessThan(0.05);
    expect(found.isFrozen).toBe(1);
  });

  test('a bfloat16 model runs, quantises and trains', async () => {
    const found = await run((tw, _, { Net, ids, error }) => {
      const net = new Net();
      const wanted = net.forward(ids);
      const output = net.to('bfloat16').forward(ids);
      const optimizer = new tw.optim.AdamW(net.parameters(), { lr: 0.01 });
      const before = net.stateDict()['odd.bias'].clone();
      output.sum().backward();
      optimizer.step();
      const stepped = net.forward(ids);
      return {
        dtypes: [output.dtype, optimizer.stateDict()['state.0.exp_avg'].dtype],
        errors: [error(output.float(), wanted), error(tw.nn.quantize(net, { bits: 8 }).forward(ids), stepped.float())],
        step: before.sub(net.odd.bias).float().mean().item(),
      };
    });
    expect(found.dtypes).toEqual(['bfloat16', 'bfloat16']);
    expect(Math.max(...found.errors)).toBeLessThan(0.04);
    expect(found.step).toBeCloseTo(0.01, 2);
  });

  test('GGUF weights load to the device', async () => {
    const files = ['each-type.gguf', 'each-type-values.npz'].map((name) => [...readFileSync(`test/fixtures/${name}`)]);
    const found = await runOnDevice(async (_tw, device, files) => {
      const { loadGguf, loadNpz } = await import('tensorweft/io');
      const { tensors } = await loadGguf(Uint8Array.from(files[0]), { device });
      const values = await loadNpz(Uint8Array.from(files[1]), { device });
      return Object.entries(tensors)
        .filter(([name, each]) => !(each.dequantize?.() ?? each).eq(values[name]).all().item())
        .map(([name]) => name);
    }, files);
    expect(found).toEqual([]);
  });
});
