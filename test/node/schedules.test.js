import * as tw from 'tensorweft';
import { near } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';

const { SGD, lrScheduler } = tw.optim;
beforeAll(() => tw.init());

const leaf = (...shape) => tw.zeros(shape, { requiresGrad: true });

function build(optimizer, { name, args, named }) {
  const given = args.map((each) => (each?.[0]?.name ? each.map((part) => build(optimizer, part)) : each));
  return new lrScheduler[name](...(name === 'ChainedScheduler' ? [] : [optimizer]), ...given, named);
}

const RECORDS = readFixture('schedules.jsonl').map((record) => [
  record.chain.map(({ name }) => name).join(' and '),
  record,
]);

test.each(RECORDS)("%s gives PyTorch's rates and momenta, and can be saved at any step", (_names, record) => {
  const start = () => {
    const optimizer = new tw.optim[record.optimizer]([1, 0.1].map((lr) => ({ params: [leaf(1)], lr })));
    return [optimizer, ...record.chain.map((each) => build(optimizer, each))];
  };
  for (const reloads of [false, true]) {
    let owners = start();
    for (const [epoch, rates] of record.rates.entries()) {
      if (reloads) {
        const states = owners.map((owner) => owner.stateDict());
        owners = start();
        for (const [index, owner] of owners.entries()) owner.loadStateDict(states[index]);
      }
      const [{ paramGroups }, ...schedules] = owners;
      const momenta = paramGroups.map(({ betas, momentum }) => betas?.[0] ?? momentum);
      expect([schedules[0].getLastLr(), momenta]).toEqual(near([rates, record.momenta[epoch]], 12));
      for (const schedule of schedules) schedule.step(...record.metrics.slice(epoch, epoch + 1));
    }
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

test('warm restarts take a fraction of an epoch', () => {
  const schedule = new lrScheduler.CosineAnnealingWarmRestarts(new SGD([leaf(1)], 1), { t0: 1, tMult: 2 });
  const rates = [0.5, 2, 3, undefined].flatMap((epoch) => schedule.step(epoch) ?? schedule.getLastLr());
  expect(rates).toEqual(near([0.5, 0.5, 1, (1 + Math.SQRT1_2) / 2], 12));
  expect(Object.keys(schedule.stateDict()).slice(3)).toEqual(['T_0', 'T_mult', 'eta_min']);
});

test('a cycle takes a scale of its own, and a plateau takes a tensor', () => {
  const optimizer = new SGD([leaf(1)], 1);
  const plateau = new lrScheduler.ReduceLROnPlateau(optimizer, { patience: 0, factor: 0.5 });
  for (const loss of [1, Number.NaN]) plateau.step(tw.tensor(loss));
  expect([plateau.getLastLr(), plateau.best, optimizer.paramGroups[0].initialLr]).toEqual([[0.5], 1, undefined]);
  const cyclic = new lrScheduler.CyclicLR(optimizer, 0, 1, 1, {
    scaleFn: (step) => 1 / (step + 1),
    scaleMode: 'iterations',
  });
  expect([1, 2, 3].flatMap(() => cyclic.step() ?? cyclic.getLastLr())).toEqual([0.5, 0, 0.25]);
});

const stepped = (schedule, steps) => Array.from({ length: steps }, () => schedule.step());

test.each([
  [/^OneCycleLR: give totalSteps, or epochs/, (o) => new lrScheduler.OneCycleLR(o, 1, { epochs: 2 })],
  [/^OneCycleLR: this is step 5, but totalSteps is 4/, (o) => stepped(new lrScheduler.OneCycleLR(o, 1, 4), 5)],
  [/^CyclicLR: maxLr has 2 numbers, but there are 1 groups/, (o) => new lrScheduler.CyclicLR(o, 0, [1, 2])],
  [/^CyclicLR: the optimiser has no momentum/, () => new lrScheduler.CyclicLR(new tw.optim.Adagrad([leaf(1)]), 0, 1)],
  [/^step: metrics is undefined/, (o) => new lrScheduler.ReduceLROnPlateau(o).step()],
  [
    /^ChainedScheduler: ReduceLROnPlateau needs a metric/,
    (o) => new lrScheduler.ChainedScheduler([new lrScheduler.ReduceLROnPlateau(o)]),
  ],
  [
    /^SequentialLR: 1 schedules need 0 milestones/,
    (o) => new lrScheduler.SequentialLR(o, [new lrScheduler.LinearLR(o)], [1]),
  ],
  [
    /^SequentialLR: every schedule must belong/,
    (o) => new lrScheduler.SequentialLR(new SGD([leaf(1)]), [new lrScheduler.LinearLR(o)], []),
  ],
  [/^LinearLR: 3 is not an optimiser/, () => new lrScheduler.LinearLR(3)],
  [
    /missing keys: gamma; unexpected keys: factor/,
    (o) => new lrScheduler.ExponentialLR(o, 1).loadStateDict(new lrScheduler.ConstantLR(o).stateDict()),
  ],
])('%s', (message, act) => {
  expect(() => act(new SGD([leaf(1)]))).toThrow(message);
});

describe('a subclass of LRScheduler', () => {
  class Warmup extends lrScheduler.LRScheduler {
    label = 'not saved';

    constructor(optimizer, warmupSteps) {
      super(optimizer);
      this.warmupSteps = warmupSteps;
    }

    getLr() {
      return this.baseLrs.map((lr) => lr * Math.min(1, (this.lastEpoch + 1) / this.warmupSteps));
    }
  }

  test.each([
    ['eager', (body) => body],
    ['compiled', tw.compile],
  ])('sets the rate of the first %s step, though it joins later', (_how, wrap) => {
    const a = leaf(1);
    const optimizer = new SGD([a], 1);
    const step = wrap(() => optimizer.zeroGrad() ?? a.sum().backward() ?? optimizer.step());
    for (let i = 0; i < 3; i++) step();
    const schedule = new Warmup(optimizer, 4);
    const values = Array.from({ length: 5 }, () => step() ?? schedule.step() ?? a.item());
    expect(values).toEqual([-3.25, -3.75, -4.5, -5.5, -6.5]);
  });

  test('saves its numbers, and can be part of another', () => {
    const start = (steps) => {
      const optimizer = new SGD([leaf(1)], 1);
      return new lrScheduler.SequentialLR(
        optimizer,
        [new Warmup(optimizer, steps), new lrScheduler.ExponentialLR(optimizer, 0.5)],
        [3],
      );
    };
    const [first, second] = [start(4), start(100)];
    expect(first.getLastLr()).toEqual([0.25]);
    first.step();
    const state = first.stateDict();
    expect(Object.keys(state)).toContain('schedulers.0.warmup_steps');
    second.loadStateDict(state);
    expect([1, 2, 3].flatMap(() => second.step() ?? second.getLastLr())).toEqual([0.75, 1, 0.5]);
  });
});
