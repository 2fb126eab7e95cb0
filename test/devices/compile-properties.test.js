// Compiled against eager, on seeded random programs.
import { onEachDevice } from '../support/devices.js';

function largestErrors(tw, device, { seeds, channels, side }) {
  const F = tw.nn.functional;
  const shape = [2, channels, side, side + 1];
  const random = (...sizes) => tw.randn(sizes, { device });

  /** Each makes a step from a source of choices. A step takes two tensors of `shape`, and gives another. */
  const STEPS = [
    () => (a, b) => a.add(b),
    () => (a, b) => a.mul(b.sigmoid()),
    () => (a, b) => tw.where(a.gt(b), a.neg(), b).sub(0.5),
    () => (a) => a.relu_(),
    () => (a, b) => a.add_(b, { alpha: 0.5 }),
    () => (a, b) => a.setAt([0, '1:'], b.at(1, ':-1')),
    () => (a) => F.relu6(a.mul(3)),
    () => (a) => F.gelu(a),
    () => (a) => a.half().float().sub(a).mul(0.01).add(a),
    () => (a) => a.transpose(1, 3).contiguous().tanh().transpose(1, 3),
    () => (a) => a.reshape(2, -1).softmax(1).reshape(shape).add(a),
    () => (a, b) => tw.cat([a, b], 1).at(':', '::2'),
    () => (a) => F.maxPool2d(a, 3, 1, 1),
    () => (a) => F.interpolate(F.avgPool2d(a, 2), { size: shape.slice(2) }),
    () => (a, b) => b.mul(a.mean([2, 3], true).tanh()),
    () => (a) => F.layerNorm(a, [side + 1], { eps: 0.1 }),
    () => (a) => F.dropout(a, 0.2),
    () => {
      const [mean, variance, weight] = [random(channels), random(channels).abs().add(1), random(channels)];
      return (a) => F.batchNorm(a, mean, variance, weight, mean);
    },
    () => {
      const [weight, bias] = [random(side + 1, side + 1).div(side), random(side + 1)];
      return (a) => bias.sub(F.linear(a, weight.mul(2), bias).div(3));
    },
    ...[
      [1, 3],
      [1, 3],
      [1, 3],
      [1, 1],
      [2, 3],
      [channels, 3],
      [channels, 5],
    ].map(([groups, size]) => (choose) => {
      const weight = random(channels, channels / groups, size, size).div(size * Math.sqrt(channels / groups));
      const bias = choose(2) ? random(channels) : null;
      return (a) => F.conv2d(a, weight, bias, { padding: 'same', groups });
    }),
  ];

  return seeds.map((seed) =>
    tw.scope(() => {
      tw.manualSeed(seed);
      const choose = (count) => tw.randint(0, count, []).item();
      const plan = Array.from({ length: 10 }, (_, i) => ({
        step: STEPS[choose(STEPS.length)](choose),
        first: choose(4) ? i + 1 : choose(i + 2),
        second: choose(i + 2),
      }));
      const extra = choose(plan.length);
      const program = (...values) => {
        for (const { step, first, second } of plan) values.push(step(values[first], values[second]));
        return [values.at(-1), values[extra].sum(1)];
      };
      const [eager, compiled] = [program, tw.compile(program)].map((fn) => {
        tw.manualSeed(seed);
        return [0, 1].flatMap(() => {
          const inputs = [random(...shape), random(...shape)];
          return [...fn(...inputs), ...inputs];
        });
      });
      return Math.max(...eager.map((each, i) => each.sub(compiled[i]).abs().max().div(each.abs().max().add(1)).item()));
    }),
  );
}

/** Calls a small network as its members and its arguments change. Gives the calls that differ, and how many replayed. */
function differencesUnderChange(tw, device, seeds) {
  const { nn } = tw;
  const random = (...sizes) => tw.randn(sizes, { device });
  const choose = (count) => tw.randint(0, count, []).item();
  const pick = (items) => items[choose(items.length)];
  const linear = () => new nn.Linear(3, 3, choose(2) > 0, { device });
  const layer = () =>
    pick([linear, () => new nn.LeakyReLU(), () => new nn.Tanh(), () => new nn.LayerNorm(3, { eps: 0.1, device })])();

  class Net extends nn.Module {
    stem = linear();
    act = new nn.LeakyReLU();
    body = new nn.Sequential(layer(), layer());
    heads = new nn.ModuleDict({ first: linear() });
    shift = new nn.Buffer(random(3));
    gains = [1];

    forward(x) {
      const y = this.body.forward(this.act.forward(this.stem.forward(x).add(this.shift ?? 1)));
      const sum = this.heads.values().reduce((total, head) => total.add(head.forward(y)), y);
      return (this.last?.forward(sum) ?? sum).mul(this.gains.at(-1));
    }
  }
  const CHANGES = [
    () => {},
    (net) => Object.assign(net, { stem: linear() }),
    (net) => Object.assign(net.stem, { weight: new nn.Parameter(random(3, 3)) }),
    (net) => Object.assign(net.stem, { bias: net.stem.bias ? null : new nn.Parameter(random(3)) }),
    (net) => tw.noGrad(() => net.stem.weight.mul_(0.5)),
    (net) => Object.assign(net, { shift: choose(2) ? new nn.Buffer(random(3)) : null }),
    (net) => Object.assign(net.act, { negativeSlope: choose(4) / 4 }),
    (net) => net.body.append(layer()),
    (net) => Object.assign(net.body, { 0: layer() }),
    (net) => (net.heads.has('second') ? net.heads.pop('second') : net.heads.set('second', layer())),
    (net) => (net.last ? delete net.last : Object.assign(net, { last: layer() })),
    (net) => net.gains.push(choose(3) + 1),
  ];

  /** Each gives an argument, and a function that finds the array in it. */
  const ARGUMENTS = [
    () => [[0], (array) => array],
    () => [{ inner: new Map([[0, [0]]]) }, ({ inner }) => inner.get(0)],
    () => [new Float32Array(4), (array) => array],
    () => [new DataView(new ArrayBuffer(4)), ({ buffer }) => new Uint8Array(buffer)],
    () => [new Float32Array(100_000), (array) => array],
    () => [new ArrayBuffer(4), (buffer) => new Uint8Array(buffer)],
    () => [globalThis.ImageData ? new ImageData(1, 1) : { data: new Uint8ClampedArray(4) }, ({ data }) => data],
    () => [
      new (class Frame {
        data = [0];
      })(),
      ({ data }) => data,
    ],
  ];

  const { warn } = console;
  console.warn = () => {};
  const outcome = { differences: [], replays: 0 };
  for (const seed of seeds) {
    tw.scope(() => {
      tw.manualSeed(seed);
      const [net, [argument, arrayIn], passesNet] = [new Net(), ARGUMENTS[seed % ARGUMENTS.length](), choose(2)];
      let runs = 0;
      const eager = (x, each, model = net) => {
        runs++;
        return tw.noGrad(() => model.forward(x.add(arrayIn(each)[0])));
      };
      const compiled = tw.compile(eager);
      for (let call = 0; call < 12; call++) {
        if (choose(2)) pick(CHANGES)(net);
        if (choose(4) === 0) arrayIn(argument)[0] = choose(3);
        const args = [random(2, 3), argument, ...(passesNet ? [net] : [])];
        const [expected, before] = [eager(...args), runs];
        if (!tw.allclose(compiled(...args), expected, 1e-5, 1e-5)) outcome.differences.push({ seed, call });
        if (runs === before) outcome.replays++;
      }
      compiled.dispose();
    });
  }
  console.warn = warn;
  return outcome;
}

/**
 * Chains of arithmetic after a product, with zeros, infinities and offsets that cancel. Each product only permutes its
 * input, so it is exact in any order of summation. Gives the programs in which any element differs by over 8 ulp.
 */
function differencesAtExtremes(tw, device, seeds) {
  const F = tw.nn.functional;
  const choose = (count) => tw.randint(0, count, []).item();
  const pick = (items) => items[choose(items.length)];
  const SIZE = 8;
  const OFFSETS = [10000, -10000, 1e6, 0.5, 0, Infinity, -Infinity];
  const SCALES = [0.003, 1000, -7, 1, 0, Infinity];
  const identity = () => tw.eye(SIZE, { device }).roll(choose(SIZE), 0);

  /** Each makes a product of [2, SIZE, 3, SIZE], and gives the shape of a value for each of its channels. */
  const PRODUCTS = [
    (weight = identity()) => [(x) => x.matmul(weight), [SIZE]],
    (weight = identity()) => [(x, bias) => F.linear(x, weight, bias), [SIZE]],
    (weight = identity().view(SIZE, SIZE, 1, 1)) => [(x, bias) => F.conv2d(x, weight, bias), [SIZE, 1, 1]],
    (weight = F.pad(identity().view(SIZE, SIZE, 1, 1), [1, 1, 1, 1])) => [
      (x, bias) => F.conv2d(x, weight, bias, { padding: 1 }),
      [SIZE, 1, 1],
    ],
    (weight = F.pad(tw.ones(SIZE, 1, 1, 1, { device }), [1, 1, 1, 1])) => [
      (x, bias) => F.conv2d(x, weight, bias, { padding: 1, groups: SIZE }),
      [SIZE, 1, 1],
    ],
  ];

  return seeds.flatMap((seed) =>
    tw.scope(() => {
      tw.manualSeed(seed);
      const [product, channelShape] = pick(PRODUCTS)();
      const offset = pick([10000, -10000, 1e6, 0]);
      const perChannel = (values) =>
        tw.tensor(
          Array.from({ length: SIZE }, () => pick(values)),
          { device },
        );
      const operand = (values) => (choose(2) ? pick(values) : perChannel(values).view(channelShape));
      const offsets = [offset, offset, offset, -offset, ...OFFSETS];
      const STEPS = {
        add:
          (value = operand(offsets)) =>
          (y) =>
            y.add(value),
        sub:
          (value = operand(offsets)) =>
          (y) =>
            y.sub(value),
        subFrom:
          (value = perChannel(offsets).view(channelShape)) =>
          (y) =>
            value.sub(y),
        mul:
          (value = operand(SCALES)) =>
          (y) =>
            y.mul(value),
        div:
          (value = operand(SCALES)) =>
          (y) =>
            y.div(value),
        subInput: () => (y, x) => y.sub(x),
        relu: () => (y) => y.relu(),
        relu6: () => (y) => F.relu6(y),
      };
      const names = Array.from({ length: 1 + choose(4) }, () => pick(Object.keys(STEPS)));
      const [steps, bias] = [names.map((name) => STEPS[name]()), choose(2) ? perChannel(offsets) : null];
      const eager = (x) => steps.reduce((y, step) => step(y, x), product(x, bias));
      const compiled = tw.compile(eager);
      const input = () => tw.randn([2, SIZE, 3, SIZE], { device }).mul(0.01).add(offset);
      compiled(input());
      const x = input();
      const [actual, expected] = [compiled(x), eager(x)].map((each) => each.toTypedArray());
      compiled.dispose();
      const agrees = (value, i) =>
        Object.is(value, actual[i]) ||
        (Number.isFinite(value) && Math.abs(actual[i] - value) <= 2 ** -20 * Math.abs(value));
      const at = expected.findIndex((value, i) => !agrees(value, i));
      return at < 0 ? [] : [`seed ${seed}: ${names.join(', ')} gave ${actual[at]} for ${expected[at]}`];
    }),
  );
}

const range = (count) => Array.from({ length: count }, (_, i) => i);

onEachDevice((run, device) => {
  test.each([
    { channels: 4, side: 5, count: device === 'cpu' ? 400 : 8 },
    { channels: 6, side: 9, count: device === 'cpu' ? 200 : 3 },
    { channels: 28, side: 17, count: device === 'cpu' ? 100 : 1 },
  ])('random programs with $channels channels agree', async ({ count, ...sizes }) => {
    const errors = await run(largestErrors, { seeds: range(count), ...sizes });
    expect(errors).toEqual(range(count).map(() => expect.closeTo(0, 4)));
  });

  test('random changes to members and arguments give the eager result', async () => {
    const count = device === 'cpu' ? 96 : 8;
    const { differences, replays } = await run(differencesUnderChange, range(count));
    expect(differences).toEqual([]);
    expect(replays).toBeGreaterThan(count);
  });

  test('random chains with infinities and large offsets agree in every element', async () => {
    expect(await run(differencesAtExtremes, range(device === 'cpu' ? 1000 : 16))).toEqual([]);
  });
});
