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
  [/^Mine: Optimizer cannot be extended/, (a) => new (class Mine extends tw.optim.Optimizer {})([a], { lr: 1 })],
  [/^Mine: LRScheduler cannot be extended/, () => new (class Mine extends lrScheduler.LRScheduler {})()],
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

test.each(readFixture('schedules.jsonl'))("$chain gives PyTorch's rates, across a save", ({ chain, rates }) => {
  const start = () => {
    const optimizer = new SGD([1, 0.1].map((lr) => ({ params: [leaf(1)], lr })));
    return chain.map(([name, args]) => new lrScheduler[name](optimizer, ...args));
  };
  let schedules = start();
  for (const [epoch, expected] of rates.entries()) {
    if (epoch === 5) {
      const states = schedules.map((schedule) => schedule.stateDict());
      schedules = start();
      for (const [index, schedule] of schedules.entries()) schedule.loadStateDict(states[index]);
    }
    expect(schedules[0].getLastLr()).toEqual(near(expected, 12));
    for (const schedule of schedules) schedule.step();
  }
});

test('a cosine schedule that starts from lastEpoch goes on from the current rate', () => {
  const optimizer = new SGD([{ params: [leaf(1)], lr: 0.5, initialLr: 1 }]);
  const schedule = new lrScheduler.CosineAnnealingLR(optimizer, 4, { lastEpoch: 1 });
  expect(schedule.getLastLr()).toEqual([0.5]);
  schedule.step();
  expect(schedule.getLastLr()).toEqual(near([(1 - Math.SQRT1_2) / 2], 12));
});

test('LambdaLR scales the initial rates', () => {
  const optimizer = new SGD([1, 2].map((lr) => ({ params: [leaf(1)], lr })));
  const schedule = new lrScheduler.LambdaLR(optimizer, [(epoch) => epoch / 4, (epoch) => 1 - epoch]);
  expect(schedule.getLastLr()).toEqual([0, 2]);
  schedule.step();
  expect(() => schedule.step()).toThrow(/the learning rates \[0.5, -2\]/);
  expect([schedule.lastEpoch, schedule.getLastLr()]).toEqual([1, [0.25, 0]]);
  expect(new lrScheduler.LambdaLR(optimizer, (epoch) => epoch, 2).getLastLr()).toEqual([3, 6]);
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
