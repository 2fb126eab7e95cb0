// What makes a compiled function trace again, or run eagerly, besides the shapes of its tensors.
import * as tw from 'tensorweft';

const { nn } = tw;
const warnings = [];
beforeAll(() => tw.init({ onWarning: (message) => warnings.push(message) }));
beforeEach(() => warnings.splice(0));

/** Compiles `fn`. The result is a function that checks a call against eager code, and gives the values. */
function checked(fn) {
  const fast = tw.compile((...args) => {
    check.runs++;
    return tw.noGrad(() => fn(...args));
  });
  const check = (...args) => {
    const expected = tw.noGrad(() => fn(...args)).tolist();
    expect(fast(...args).tolist()).toEqual(expected.map((value) => expect.closeTo(value, 5)));
    return expected;
  };
  return Object.assign(check, { runs: 0 });
}

class Settings {
  gain = 1;
}

class Net extends nn.Module {
  #inner = new nn.Linear(2, 2);
  fc = new nn.Linear(2, 2);
  bare = new nn.Linear(2, 2, false);
  offset = new nn.Buffer(tw.zeros(2));
  body = new nn.Sequential(new nn.Linear(2, 2), new nn.LeakyReLU());
  list = new nn.ModuleList([new nn.Linear(2, 2)]);
  heads = new nn.ModuleDict({ 1: new nn.Linear(2, 2), 2: new nn.Tanh() });
  plainList = [new nn.Linear(2, 2)];
  squash = (x) => x.tanh();
  scale = 1;
  config = { shifts: [0], settings: new Settings() };

  get inner() {
    return this.#inner;
  }

  forward(x) {
    const { fc, bare, body, list, heads, plainList, inner, extra } = this;
    const layers = [
      fc,
      bare,
      inner,
      ...list,
      ...heads.values(),
      ...plainList,
      extra ?? new nn.Sequential(new nn.Identity()),
    ];
    const y = layers
      .reduce((value, layer) => layer.forward(value), x)
      .add(body.forward(x))
      .add(body.forward(x.neg()));
    const shifted = this.squash(y)
      .add(this.offset ?? 5)
      .add(this.config.shifts[0]);
    return shifted.mul(this.scale * this.config.settings.gain * ('doubles' in this ? 2 : 1));
  }
}

const set = (owner, key, value) => Reflect.set(owner, key, value);

describe.each([
  ['captured', (net) => [checked((x) => net.forward(x)), [tw.tensor([1, -2])]]],
  ['an argument', (net) => [checked((model, x) => model.forward(x)), [net, tw.tensor([1, -2])]]],
])('a module that is %s is traced once more after', (_how, prepare) => {
  test.each([
    ['a new parameter', (net) => set(net.fc, 'weight', new nn.Parameter(tw.randn(2, 2)))],
    ['a parameter in place of null', (net) => set(net.bare, 'bias', new nn.Parameter(tw.ones(2)))],
    ['null in place of a parameter', (net) => set(net.fc, 'bias', null)],
    ['a new parameter in a private child', (net) => set(net.inner, 'bias', new nn.Parameter(tw.ones(2)))],
    ['a new buffer', (net) => set(net, 'offset', new nn.Buffer(tw.ones(2)))],
    ['a deleted buffer', (net) => Reflect.deleteProperty(net, 'offset')],
    ['a new child', (net) => set(net, 'fc', new nn.Linear(2, 2))],
    ['an added child', (net) => set(net, 'extra', new nn.Sigmoid())],
    ['defineProperty', (net) => Object.defineProperty(net, 'scale', { value: 3 })],
    ['Sequential.append', (net) => net.body.append(new nn.Sigmoid())],
    ['a new item of a Sequential', (net) => set(net.body, 1, new nn.Sigmoid())],
    ['ModuleList.extend', (net) => net.list.extend([new nn.Sigmoid()])],
    ['ModuleDict.set', (net) => net.heads.set('3', new nn.Sigmoid())],
    ['ModuleDict.pop', (net) => net.heads.pop('1')],
    ['a new order in a ModuleDict', (net) => net.heads.set('1', net.heads.pop('1'))],
    ['a push to a plain array of modules', (net) => net.plainList.push(new nn.Sigmoid())],
    ["a built-in module's option", (net) => set(net.body[1], 'negativeSlope', 0.9)],
    ['a new number', (net) => set(net, 'scale', 2)],
    ['a new function', (net) => set(net, 'squash', (x) => x.sin())],
    ['a new forward', (net) => set(net.fc, 'forward', (x) => x.neg())],
    ['an added flag', (net) => set(net, 'doubles', undefined)],
    ['a write inside a plain object', (net) => set(net.config.shifts, 0, 1)],
    ['a write inside an instance', (net) => set(net.config.settings, 'gain', 2)],
  ])('%s', (_change, change) => {
    tw.manualSeed(0);
    const net = new Net();
    const [check, args] = prepare(net);
    const before = [check(...args), check(...args)];
    change(net);
    expect([check(...args), check(...args)]).not.toEqual(before);
    expect([check.runs, warnings]).toEqual([2, []]);
  });
});

test('no new trace follows a write that changes nothing that was read, or that is undone', () => {
  const [net, x] = [new Net(), tw.ones(2)];
  const check = checked(() => net.forward(x).add(net.parameters().length));
  for (const [step, scale] of [1, 1, 2, 1, 2].entries()) {
    Object.assign(net, { step, scale });
    net.body[1].negativeSlope = 0.5;
    check();
  }
  expect(check.runs).toBe(2);
  net.unused = new nn.Linear(1, 1);
  check();
  expect(check.runs).toBe(3);
});

test('a plain value from outside the arguments stays a constant', () => {
  const outside = { gain: 2 };
  const fast = tw.compile((x) => x.mul(outside.gain));
  fast(tw.ones(1));
  outside.gain = 3;
  expect(fast(tw.ones(1)).item()).toBe(2);
});

test('a module that changes what it reads is traced in every call, with one warning', () => {
  class Counter extends nn.Module {
    position = 0;
    forward = (x) => x.add(this.position++);
  }
  const fast = tw.compile(new Counter().forward);
  expect(Array.from({ length: 7 }, () => fast(tw.zeros(1)).item())).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect(warnings).toEqual([expect.stringMatching(/is traced again in every call/)]);
});

test('a module that only stores a value, or fills a cache once, still replays', () => {
  class Cached extends nn.Module {
    forward(x) {
      this.shape = x.shape;
      this.mask ??= tw.keep(tw.tensor([1, 0]));
      return x.mul(this.mask).add(this.shape[0]);
    }
  }
  const net = new Cached();
  const check = checked((x) => net.forward(x));
  for (let call = 0; call < 4; call++) check(tw.randn(2));
  expect([check.runs, warnings]).toEqual([1, []]);
});

test('a step that takes its module, optimiser and schedule replays, and follows their changes', () => {
  const train = (wrap) => {
    tw.manualSeed(0);
    const [net, late] = [new nn.Linear(2, 1), new nn.Linear(1, 1)];
    const optimizer = new tw.optim.SGD(net.parameters(), { lr: 0.1, weightDecay: 0.1 });
    const schedule = new tw.optim.lrScheduler.StepLR(optimizer, 1, 0.9);
    let runs = 0;
    const step = wrap((state, x) => {
      runs++;
      state.optimizer.zeroGrad();
      const loss = late.forward(state.net.forward(x)).square().sum();
      loss.backward();
      state.optimizer.step();
      return loss;
    });
    const losses = Array.from({ length: 12 }, (_, index) => {
      if (index === 6) optimizer.addParamGroup({ params: late.parameters() });
      optimizer.paramGroups[0].weightDecay *= 0.9;
      schedule.step();
      return step({ net, optimizer, schedule }, tw.ones(2)).item();
    });
    return { losses, runs };
  };
  const [eager, compiled] = [train((fn) => fn), train(tw.compile)];
  expect(compiled.losses).toEqual(eager.losses.map((loss) => expect.closeTo(loss, 5)));
  // One trace has no gradients yet, one has, and one has the new group.
  expect([compiled.runs, warnings]).toEqual([3, []]);
});

test("a function that reads an optimiser's option or a schedule's epoch follows it", () => {
  const optimizer = new tw.optim.SGD([tw.ones(1, { requiresGrad: true })], 1);
  const schedule = new tw.optim.lrScheduler.StepLR(optimizer, 1, 0.5);
  const checks = [checked((x) => x.mul(optimizer.paramGroups[0].lr)), checked((x) => x.mul(schedule.lastEpoch))];
  const seen = [0, 1].map(() => schedule.step() ?? checks.flatMap((check) => check(tw.ones(1))));
  expect(seen).toEqual([
    [0.5, 1],
    [0.25, 2],
  ]);
});

describe('an argument with new contents gives the eager result:', () => {
  class Box {
    #value = 0;
    get = () => this.#value;
    set = (value) => {
      this.#value = value;
    };
  }
  class Lookup extends Map {
    first() {
      return this.get(0) ?? 0;
    }
  }
  const element = (get) => [(each) => get(each)[0], (each, value) => get(each).fill(value)];
  const boxed = (get) => [(each) => get(each).get(), (each, value) => get(each).set(value)];

  test.each([
    ['ArrayBuffer', new ArrayBuffer(4), ...element((buffer) => new Uint8Array(buffer))],
    ['SharedArrayBuffer', new SharedArrayBuffer(4), ...element((buffer) => new Uint8Array(buffer))],
    ['Float32Array of over 65536 bytes', new Float32Array(1_500_000), ...element((array) => array)],
    ['Uint8ClampedArray of over', { data: new Uint8ClampedArray(4 * 224 * 224) }, ...element(({ data }) => data)],
    ['Box', new Box(), ...boxed((box) => box)],
    ['Box', [{ box: new Box() }], ...boxed(([{ box }]) => box)],
    ['Box', new Map([[new Box(), 0]]), ...boxed(([[box]]) => box)],
    ['Lookup', new Lookup(), (lookup) => lookup.first(), (lookup, value) => lookup.set(0, value)],
    ['Set', new Set(), ({ size }) => size, (values, value) => values.add(value)],
    ['Date', new Date(0), Number, (date, value) => date.setTime(value)],
  ])('a %s runs eagerly, with one warning', (name, argument, read, write) => {
    const check = checked((x, each) => x.add(read(each)));
    expect([1, 2, 3].flatMap((value) => [write(argument, value), check(tw.zeros(1), argument)][1])).toEqual([1, 2, 3]);
    expect(warnings).toEqual([expect.stringContaining(`runs eagerly, because it takes a ${name}`)]);
  });

  test('a small typed array is compared by value', () => {
    const check = checked((data) => tw.tensor(data).add(1));
    const data = Float32Array.of(0, 1, 2).subarray(1);
    expect([check(data), check(data.slice()), check(data.fill(5)), check(Float32Array.of(1, 2))]).toEqual([
      [2, 3],
      [2, 3],
      [6, 6],
      [2, 3],
    ]);
    expect([check.runs, warnings]).toEqual([2, []]);
  });

  test('a typed array that the function writes to, or returns, is the one of that call', () => {
    const [writes, returns] = [(data) => void data.fill(7), (data) => ({ tail: data.subarray(1) })].map(tw.compile);
    for (let call = 0; call < 3; call++) {
      const data = new Int32Array(2);
      const { tail } = returns(data);
      writes(data);
      expect([...data, ...tail]).toEqual([7, 7, 7]);
    }
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining('writes to a typed array that it takes')));
  });
});
