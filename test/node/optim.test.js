import { jest } from '@jest/globals';
import * as tw from 'tensorweft';
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { resumeCheckpoint } from '../support/checkpoint.js';
import { near } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';
import { listed } from '../support/training.js';

const { SGD, Adam, AdamW, RMSprop, lrScheduler } = tw.optim;
const { DataLoader, TensorDataset } = tw.utils.data;
beforeAll(() => tw.init());

const leaf = (...shape) => tw.zeros(shape, { requiresGrad: true });
const descend = (optimizer, ...tensors) => {
  optimizer.zeroGrad();
  for (const tensor of tensors) tensor.sum().backward();
  optimizer.step();
};

test('an optimiser follows its groups, and options that are assigned later', () => {
  const [a, b, c] = [leaf(1), leaf(1), leaf(1)];
  const optimizer = new SGD([{ params: a }, { params: new Set([b]), lr: 2, name: 'head' }], { lr: 1 });
  descend(optimizer, a, b, c);
  optimizer.addParamGroup({ params: [c], maximize: true });
  Object.assign(optimizer.paramGroups[0], { lr: 0.5, weightDecay: 3 });
  optimizer.paramGroups[1].momentum = 0.5;
  descend(optimizer, a, b, c);
  descend(optimizer, b);
  expect([a, b, c].map((each) => each.item())).toEqual([0, -7, 1]);
  expect({ ...optimizer.paramGroups[1] }).toMatchObject({ name: 'head', lr: 2, momentum: 0.5 });
});

test('step takes a closure, and zeroGrad can keep the gradients', () => {
  const a = leaf(1);
  const optimizer = new SGD([a], 1);
  expect(tw.noGrad(() => optimizer.step(() => a.mul(2).backward() ?? 'loss'))).toBe('loss');
  optimizer.zeroGrad({ setToNone: false });
  expect([a.item(), a.grad.item()]).toEqual([-2, 0]);
});

test.each([
  [/^Adam: lr is -1/, (a) => new Adam([a], { lr: -1 })],
  [/^Adam: lr is NaN/, (a) => new Adam([a], Number.NaN)],
  [/^AdamW: betas is \[0.9, 1\]/, (a) => new AdamW([a], { betas: [0.9, 1] })],
  [/no parameter 'learningRate'/, (a) => new Adam([a], { learningRate: 1 })],
  [/no parameter 'weight_decay'/, (a) => new Adam([{ params: [a] }, { params: [], weight_decay: 1 }])],
  [/no parameters to optimise/, () => new Adam([])],
  [/must be an array, such as a module's parameters/, () => new Adam(new tw.nn.Sequential())],
  [/must be a leaf/, (a) => new RMSprop([a.mul(2)])],
  [/more than once/, (a) => new RMSprop([{ params: [a] }, { params: [a] }])],
  [/nesterov needs a momentum/, (a) => new SGD([a], { nesterov: true })],
  [/^clipGradNorm_: .* not finite/, (a) => a.mul(Infinity).backward() ?? tw.nn.utils.clipGradNorm_(a, 1, 2, true)],
  [/shapes \[1\], \[2\] must start with the same size/, (a) => new TensorDataset(a, leaf(2))],
  [/^DataLoader: dropLast can be given only by name/, (a) => new DataLoader(new TensorDataset(a), 1, true, true)],
  [/^Mine: super\(\) needs .* the default options/, (a) => new (class Mine extends tw.optim.Optimizer {})([a])],
  [/^Mine: lr is -1/, (a) => new (class Mine extends tw.optim.Optimizer {})([a], { lr: -1 })],
  [/^Mine: a subclass of LRScheduler must define getLr/, () => new (class Mine extends lrScheduler.LRScheduler {})()],
  [/^Muon: it trains only dense matrices; .* shape \[1\]/, (a) => new tw.optim.Muon([a])],
  [/^LBFGS: it takes one group/, (a) => new tw.optim.LBFGS([{ params: [a] }, { params: [leaf(1)] }])],
  [/^DataLoader: batchSize is 0/, (a) => new DataLoader(new TensorDataset(a), 0)],
])('%s, and nothing is leaked', (message, act) => {
  const before = tw.memory();
  expect(() => tw.scope(() => act(leaf(1)))).toThrow(message);
  expect(tw.memory()).toEqual(before);
});

test('an option keeps its value if a bad one is assigned, and a disposed optimiser says so', () => {
  const optimizer = new Adam([leaf(1)]);
  expect(() => Object.assign(optimizer.paramGroups[0], { lr: '0.1' })).toThrow(/^Adam: lr is '0.1'/);
  expect(optimizer.paramGroups[0].lr).toBe(0.001);
  optimizer.dispose();
  expect(() => optimizer.step()).toThrow(expect.objectContaining({ code: 'DISPOSED' }));
});

test("steps refuse arguments that they would ignore, and a group's parameters are fixed", () => {
  const optimizer = new SGD([leaf(1)]);
  expect(() => optimizer.step(3)).toThrow(/^step: closure is 3/);
  expect(() => new lrScheduler.StepLR(optimizer, 1).step(3)).toThrow(/^step: takes at most 0 arguments/);
  expect(() => Object.assign(optimizer.paramGroups[0], { params: [] })).toThrow(/read only property 'params'/);
});

test('a state that does not fit is refused whole', () => {
  const [a, b] = [leaf(2), leaf(3)];
  const [source, target] = [new Adam([a, b], 0.5), new Adam([b, a])];
  descend(source, a, b);
  const before = listed(target.stateDict());
  const { 'state.1.exp_avg': _, ...state } = source.stateDict();
  expect(() => target.loadStateDict(state)).toThrow(/state.0.exp_avg has shape \[2\].*missing keys: state.1.exp_avg$/);
  expect(() => new RMSprop([a, b]).loadStateDict(state)).toThrow(/missing keys: param_groups.0.alpha.*unexpected keys/);
  expect(listed(target.stateDict())).toEqual(before);
});

test.each(['float16', 'bfloat16'])('options that were rounded to %s on saving are refused', async (dtype) => {
  const optimizer = new Adam([leaf(1)]);
  const rounded = await loadSafetensors(await saveSafetensors(optimizer.stateDict(), { dtype }));
  expect(() => optimizer.loadStateDict(rounded)).toThrow(/param_groups.0.eps was rounded/);
  expect(optimizer.paramGroups[0].eps).toBe(1e-8);
  for (const each of Object.values(rounded)) each.dispose();
});

test('a loaded state is a copy', () => {
  const a = leaf(1);
  const [source, target] = [new Adam([a]), new Adam([a])];
  descend(source, a);
  target.loadStateDict(source.stateDict());
  const loaded = listed(target.stateDict());
  descend(source, a);
  expect(listed(target.stateDict())).toEqual(loaded);
});

// The file was saved by version 0.1.0, and must never be written again: it stands for those that users have.
test('a checkpoint from the first release resumes', async () => {
  const checkpoint = await loadSafetensors('test/fixtures/checkpoint-0.1.0.safetensors');
  const { resumed, unbroken } = resumeCheckpoint(checkpoint);
  expect(resumed).toEqual(near(unbroken, 5));
});

describe('LBFGS', () => {
  function rosenbrock(options) {
    const [a, b] = [[-1.2, 0.5], 1].map((value) => tw.tensor(value, { dtype: 'float64', requiresGrad: true }));
    const problem = { a, visited: [], optimizer: new tw.optim.LBFGS([a, b], options) };
    problem.closure = () => {
      problem.optimizer.zeroGrad();
      const loss = b.sub(a.square()).square().mul(100).add(a.sub(1).square()).sum();
      loss.backward();
      problem.visited.push([...a.tolist(), b.item()]);
      return loss;
    };
    problem.reload = () => {
      const state = problem.optimizer.stateDict();
      problem.optimizer.dispose();
      problem.optimizer = new tw.optim.LBFGS([a, b], { lineSearchFn: options.lineSearchFn });
      problem.optimizer.loadStateDict(state);
    };
    return problem;
  }

  test.each(readFixture('lbfgs.jsonl'))(
    "$options visits PyTorch's points, across saves",
    ({ options, losses, visited }) => {
      const before = tw.memory();
      tw.scope(() => {
        const problem = rosenbrock(options);
        const found = losses.map(() => problem.reload() ?? problem.optimizer.step(problem.closure).item());
        expect([found, problem.visited]).toEqual(near([losses, visited], 6));
        problem.optimizer.dispose();
      });
      expect(tw.memory()).toEqual(before);
    },
  );

  test.each([null, 'strong_wolfe'])(
    'with the search %s, memory is flat within a step and from step to step',
    (lineSearchFn) => {
      const { optimizer, closure } = rosenbrock({ lr: 0.01, maxIter: 20, maxEval: 200, historySize: 2, lineSearchFn });
      const [during, after] = [[], []];
      for (let step = 0; step < 2; step++) {
        optimizer.step(() => during.push(tw.memory().cpu.tensors) && closure()).dispose();
        after.push(tw.memory().cpu.tensors);
      }
      // A search holds a gradient for each of its trials, so the counts vary by a few.
      const [early, late] = [during.slice(15, 20), during.slice(-5)].map((counts) => Math.min(...counts));
      expect([during.length >= 40, late <= early + 2]).toEqual([true, true]);
      expect(after[1]).toBe(after[0]);
    },
  );

  test('a closure that throws in a search leaves the parameters where they were', () => {
    const { a, optimizer, closure, visited } = rosenbrock({ lineSearchFn: 'strong_wolfe' });
    expect(() => optimizer.step(() => (visited.length > 0 ? a.notAnOp() : closure()))).toThrow(TypeError);
    expect(a.tolist()).toEqual([-1.2, 0.5]);
    expect(() => optimizer.step()).toThrow(/^step: closure is missing/);
    expect(() => optimizer.step(() => void closure())).toThrow(/^step: the closure returned undefined/);
  });
});

describe('a subclass of Optimizer', () => {
  /** As PyTorch's tutorials write one, with numbers for its options and its count, and a new tensor in each step. */
  class Averaging extends tw.optim.Optimizer {
    constructor(params, lr = 1) {
      super(params, { lr, weightDecay: 0, mode: 'mean', cap: null });
    }

    step() {
      for (const group of this.paramGroups) {
        for (const p of group.params) {
          const state = this.state.get(p);
          state.count = (state.count ?? 0) + 1;
          state.isWarm = state.count > 1;
          state.previous = state.total ?? tw.zerosLike(p);
          state.total = state.previous.add(p.grad.mul(state.count));
          tw.noGrad(() => p.sub_(state.total.mul(group.lr / state.count)));
        }
      }
    }
  }

  test('keeps its state through scopes, saves it, and leaks nothing', () => {
    const a = leaf(1);
    const before = tw.memory();
    const [first, second] = [new Averaging([a], 2), new Averaging([a])];
    for (let step = 0; step < 2; step++) tw.scope(() => descend(first, a));
    first.paramGroups[0].cap = 3;
    tw.scope(() => {
      expect(listed(first.stateDict())).toEqual([
        ['param_groups.0.params', [0]],
        ['param_groups.0.lr', [2]],
        ['param_groups.0.weight_decay', [0]],
        ['param_groups.0.cap', [3]],
        ['state.0.count.value', [2]],
        ['state.0.isWarm.value', [1]],
        ['state.0.previous', [1]],
        ['state.0.total', [3]],
      ]);
      second.loadStateDict(first.stateDict());
      expect({ ...second.state.get(a), ...second.paramGroups[0] }).toMatchObject({ count: 2, isWarm: true, cap: 3 });
      descend(second, a);
      second.zeroGrad();
    });
    expect(a.item()).toBe(-2 - 3 - 4);
    for (const each of [first, second]) each.dispose();
    expect(tw.memory()).toEqual(before);
    expect(() => first.step()).toThrow(expect.objectContaining({ code: 'DISPOSED' }));
  });

  test('that counts in numbers is right under compile too', () => {
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    const a = leaf(1);
    const optimizer = new Averaging([a]);
    const step = tw.compile(() => descend(optimizer, a));
    for (let i = 0; i < 7; i++) step();
    expect([a.item(), warn.mock.calls.length]).toEqual([-17.5, 1]);
    warn.mockRestore();
  });

  test('refuses what it could not save', () => {
    const a = leaf(1);
    const optimizer = new Averaging([a]);
    const state = optimizer.state.get(a);
    expect(() => Object.assign(state, { seen: new Map() })).toThrow(/^Averaging: the state's seen is a Map/);
    expect(() => Object.assign(state, { 'a.b': 1 })).toThrow(/cannot name a running value/);
    expect(() => Object.assign(state, { history: [] }).history.push(a)).toThrow(/not extensible/);
    expect(() => Object.assign(optimizer.paramGroups[0], { weightDecay: '1' })).toThrow(/weightDecay is '1'/);
    expect(() => optimizer.state.get(leaf(1))).toThrow(/not one of this optimiser's parameters/);
    expect(() => new (class Mine extends tw.optim.Optimizer {})([a], { lr: 1 }).step()).toThrow(/must define step/);
  });

  test("of one of the library's reads its running values, and saves its own beside them", () => {
    const a = leaf(1);
    const [first, second] = [new Adam([a]), new Adam([a])];
    descend(first, a);
    first.state.get(a).slow = first.state.get(a).exp_avg.mul(10);
    second.loadStateDict(first.stateDict());
    expect(second.state.get(a).slow.item()).toBeCloseTo(1, 6);
    expect(() => second.loadStateDict({ ...first.stateDict(), 'state.0.slow': a })).toThrow(
      /unexpected keys: state.0.slow/,
    );
  });

  test('may have a state property of its own', () => {
    class Labelled extends SGD {
      constructor(params) {
        super(params, { lr: 1, momentum: 0.5 });
        this.state = 'mine';
      }
    }
    const a = leaf(1);
    const optimizer = new Labelled([a]);
    descend(optimizer, a);
    optimizer.loadStateDict(optimizer.stateDict());
    expect([optimizer.state, a.item()]).toEqual(['mine', -1]);
  });
});

test('a loader gives each example once, in a new order each epoch, and frees its batches', () => {
  const numbers = tw.arange(10);
  const dataset = new TensorDataset(numbers, numbers.neg());
  const epoch = (loader) =>
    Array.from(loader, ([x, y]) => x.tolist().filter((value, i) => value + y.tolist()[i] === 0));
  const shuffled = new DataLoader(dataset, { batchSize: 4, shuffle: true });
  const before = tw.memory();
  const [first, second] = [epoch(shuffled), epoch(shuffled)];
  expect(tw.memory()).toEqual(before);
  expect([shuffled.length, first.map(({ length }) => length)]).toEqual([3, [4, 4, 2]]);
  expect(first.flat().sort()).toEqual(numbers.tolist());
  expect(second).not.toEqual(first);
  expect(epoch(new DataLoader(dataset, 4, { dropLast: true }))).toEqual([
    [0, 1, 2, 3],
    [4, 5, 6, 7],
  ]);
  const [[kept]] = new DataLoader(dataset, 2);
  expect(kept.tolist()).toEqual([0, 1]);
});

describe('a loader', () => {
  const newLoader = () => new DataLoader(new TensorDataset(tw.arange(6)), 2);
  const positionOf = (loader) => loader.stateDict().position?.item() ?? null;

  test('leaves alone the batches that are kept, however the loop ends', () => {
    const kept = [];
    tw.scope(() => {
      for (const batch of newLoader()) kept.push(tw.keep(batch)[0]);
      for (const [x] of newLoader()) if (kept.push(tw.keep(x))) break;
    });
    expect(kept.flatMap((x) => x.tolist())).toEqual([0, 1, 2, 3, 4, 5, 0, 1]);
  });

  test.each([
    ['runs to its end', (loader) => [...loader]],
    ['stops early', ([first]) => first],
  ])("keeps a loop's position when a loop inside it %s", (_how, inner) => {
    const loader = newLoader();
    const seen = Array.from(loader, ([x]) => inner(loader) && [x.at(0).item(), positionOf(loader)]);
    expect([...seen, positionOf(loader)]).toEqual([[0, 2], [2, 4], [4, 6], null]);
  });

  test('does not take a peek at one batch for a loop around the later ones', () => {
    const loader = newLoader();
    const [peeked] = loader[Symbol.iterator]().next().value;
    const [, second] = loader;
    expect([peeked.tolist(), second[0].tolist(), positionOf(loader)]).toEqual([[0, 1], [2, 3], 4]);
    expect([[...loader].length, positionOf(loader)]).toEqual([3, null]);
  });
});
