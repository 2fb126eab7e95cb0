import * as tw from 'tensorweft';

const {
  BatchSampler,
  DataLoader,
  Dataset,
  IterableDataset,
  RandomSampler,
  SequentialSampler,
  Subset,
  SubsetRandomSampler,
  TensorDataset,
  WeightedRandomSampler,
  defaultCollate,
  randomSplit,
} = tw.utils.data;
beforeAll(() => tw.init());

const range = (length) => [...Array(length).keys()];
const later = (value) => new Promise((resolve) => setTimeout(resolve, 0, value));
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
const epochOf = (loader) => Array.from(loader, (batch) => batch.tolist());
const live = () => tw.memory().cpu.tensors;

async function awaitedEpochOf(loader) {
  const batches = [];
  for await (const batch of loader) batches.push(batch.tolist());
  return batches;
}

class Squares extends Dataset {
  length = 5;

  at(index) {
    return tw.tensor(index).square();
  }
}

class Counting extends IterableDataset {
  hasClosed = false;

  *[Symbol.iterator]() {
    const step = tw.tensor(1);
    try {
      for (let i = 0; i < 5; i++) yield step.mul(i * i);
    } finally {
      step.dispose();
      this.hasClosed = true;
    }
  }
}

const SQUARES = [[0, 1], [4, 9], [16]];

test.each([
  ['a subclass of Dataset', () => new Squares()],
  ['an array', () => [0, 1, 4, 9, 16]],
  ['a subset', () => new Subset([16, 9, 4, 1, 0, -1], [4, 3, 2, 1, 0])],
  ['a stream', () => new Counting()],
  ['a Set', () => new Set([0, 1, 4, 9, 16])],
])('%s gives its batches in either kind of loop, and leaks nothing', async (_kind, make) => {
  const loader = new DataLoader(make(), 2);
  const before = live();
  expect(epochOf(loader)).toEqual(SQUARES);
  expect(live()).toBe(before);
  expect(await awaitedEpochOf(loader)).toEqual(SQUARES);
  expect(live()).toBeLessThanOrEqual(before);
  expect(epochOf(new DataLoader(make(), 2, { dropLast: true }))).toEqual(SQUARES.slice(0, 2));
});

describe('an asynchronous dataset', () => {
  const made = [];
  const square = async (index) => made[made.push(tw.tensor(await later(index * index))) - 1];
  async function* stream() {
    for (const index of range(5)) yield square(index);
  }

  test.each([
    ['examples', { length: 5, at: square }, {}],
    ['a stream', { [Symbol.asyncIterator]: stream }, {}],
    ['a collateFn', range(5), { collateFn: async (indices) => tw.tensor(await later(indices.map((i) => i * i))) }],
  ])('of %s needs for await, which frees the examples', async (_kind, dataset, options) => {
    made.length = 0;
    const loader = new DataLoader(dataset, 2, options);
    expect(await awaitedEpochOf(loader)).toEqual(SQUARES);
    for (const example of made) expect(() => example.item()).toThrow(/by the DataLoader that put it in a batch/);
    expect(() => epochOf(loader)).toThrow(/^DataLoader: .* `for await`/);
    await later();
  });

  test("fetches a batch's examples together, and frees the rest if one fails", async () => {
    const events = [];
    const at = async (index) => {
      events.push(`ask ${index}`);
      const example = await square(index);
      events.push(`have ${index}`);
      return index === 0 ? Promise.reject(new Error('offline')) : example;
    };
    await expect(awaitedEpochOf(new DataLoader({ length: 2, at }, 2))).rejects.toThrow('offline');
    expect(events).toEqual(['ask 0', 'ask 1', 'have 0', 'have 1']);
    expect(() => made.at(-1).item()).toThrow(/disposed/);
  });

  test('is closed before a loop that stops early goes on', async () => {
    let isClosed = false;
    async function* endless() {
      try {
        for (;;) yield 1;
      } finally {
        isClosed = await later(true);
      }
    }
    let last;
    for await (last of new DataLoader(endless(), 2)) break;
    expect([isClosed, last.tolist()]).toEqual([true, [1, 1]]);
  });
});

test("a dataset's own tensors are left alone, whether they are older than the batch or kept", () => {
  const cache = [];
  const cached = { length: 2, at: (index) => (cache[index] ??= tw.keep(tw.tensor(index))) };
  for (const dataset of [cached, [tw.tensor(0), tw.tensor(1)]]) {
    const loader = new DataLoader(dataset, { collateFn: ([only]) => only });
    expect([...epochOf(loader), ...epochOf(loader)]).toEqual([0, 1, 0, 1]);
  }
});

test('collateFn gets the examples, and whatever it makes lasts until the next batch', () => {
  const collateFn = (examples) => ({ padded: tw.nn.utils.rnn.padSequence(examples, true), count: examples.length });
  const before = live();
  const seen = Array.from(new DataLoader({ length: 3, at: (index) => tw.ones(index) }, 2, { collateFn }), (batch) => [
    batch,
    batch.padded.tolist(),
  ]);
  expect(seen.map(([{ count }, values]) => [count, values])).toEqual([
    [2, [[0], [1]]],
    [1, [[1, 1]]],
  ]);
  expect(() => seen[0][0].padded.tolist()).toThrow(/when the loop asked for the next batch/);
  expect(live()).toBe(before);
});

test('defaultCollate keeps the structure of the examples', () => {
  const example = (i) => ({
    pair: [tw.full([2], i), i],
    more: new Map([['x', i / 2]]),
    bytes: Uint8Array.of(i),
    is: i > 0,
    name: `n${i}`,
  });
  const { pair, more, bytes, is, name } = defaultCollate([example(0), example(1)]);
  expect([...pair, more.get('x'), bytes, is].map(({ dtype, shape }) => `${dtype} ${shape}`)).toEqual([
    'float32 2,2',
    'int64 2',
    'float32 2',
    'uint8 2,1',
    'bool 2',
  ]);
  expect([more.get('x').tolist(), name]).toEqual([
    [0, 0.5],
    ['n0', 'n1'],
  ]);
});

test('randomSplit deals out every example once, and its subsets give batches of rows', () => {
  const numbers = tw.arange(10);
  const dataset = new TensorDataset(numbers, numbers.neg());
  expect(randomSplit(dataset, [0.35, 0.35, 0.3]).map(({ length }) => length)).toEqual([4, 3, 3]);
  const parts = randomSplit(dataset, [7, 3]);
  expect(sorted(parts.flatMap(({ indices }) => indices))).toEqual(range(10));
  expect(parts[0].indices).not.toEqual(range(7));
  const [[x, y]] = new DataLoader(new Subset(parts[0], tw.tensor([2, 0])), 2);
  expect([x.tolist(), y.neg().tolist()]).toEqual(Array(2).fill([parts[0].indices[2], parts[0].indices[0]]));
});

test('a subclass of TensorDataset has its own at() called', () => {
  class Doubled extends TensorDataset {
    at(index) {
      return super.at(index)[0].mul(2);
    }
  }
  expect(epochOf(new DataLoader(new Doubled(tw.arange(3)), 3))).toEqual([[0, 2, 4]]);
});

test('samplers give the positions that they promise', () => {
  tw.manualSeed(0);
  const data = range(6);
  expect([...new BatchSampler(new SequentialSampler(data), 4)]).toEqual([range(4), [4, 5]]);
  expect(sorted([...new RandomSampler(data, { numSamples: 12 })])).toEqual(data.flatMap((i) => [i, i]));
  expect(new Set(new RandomSampler(range(100), true)).size).toBeLessThan(80);
  expect(sorted([...new SubsetRandomSampler([5, 1, 3])])).toEqual([1, 3, 5]);
  expect(sorted([...new WeightedRandomSampler([1, 0, 9], 2, false)])).toEqual([0, 2]);
  const drawn = [...new WeightedRandomSampler(tw.tensor([1, 0, 3]), 4000)];
  expect(drawn.filter((index) => index === 2).length / 4000).toBeCloseTo(0.75, 1);
  const lengthWith = (options) => new DataLoader(data, options).length;
  expect([
    lengthWith({ sampler: [0, 1, 2], batchSize: 2 }),
    lengthWith({ batchSampler: new BatchSampler(data, 4, true) }),
  ]).toEqual([2, 1]);
});

test.each([
  ['shuffle', (generator) => epochOf(new DataLoader(range(20), 20, true, { generator }))],
  ['randomSplit', (generator) => randomSplit(range(20), [0.5, 0.5], generator)[0].indices],
  ['RandomSampler', (generator) => [...new RandomSampler(range(20), true, { generator })]],
  ['SubsetRandomSampler', (generator) => [...new SubsetRandomSampler(range(20), generator)]],
  ['WeightedRandomSampler', (generator) => [...new WeightedRandomSampler(range(20), 20, { generator })]],
])('%s draws from its generator', (_name, draw) => {
  const [first, again, other] = [1, 1, 2].map((seed) => draw(new tw.Generator().manualSeed(seed)));
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

const endless = {
  *[Symbol.iterator]() {
    for (let i = 0; ; i++) yield i % 7;
  },
};

test.each([
  ['a random sampler', () => new DataLoader(range(9), 2, { sampler: new WeightedRandomSampler(range(9), 20) })],
  [
    'a random batch sampler',
    () => new DataLoader(range(9), { batchSampler: new BatchSampler(new RandomSampler(range(9)), 2) }),
  ],
  ['an endless sampler', () => new DataLoader(range(9), 2, { sampler: endless })],
  ['an endless batch sampler', () => new DataLoader(range(9), { batchSampler: new BatchSampler(endless, 3) })],
  ['a stream', () => new DataLoader(endless, 2)],
])('a loader with %s resumes in the middle of an epoch', (_kind, make) => {
  const [first, second] = [make(), make()];
  const take = (batches, count) => range(count).map(() => batches.next().value.tolist());
  const batches = first[Symbol.iterator]();
  take(batches, 2);
  second.loadStateDict(first.stateDict());
  expect(take(second[Symbol.iterator](), 3)).toEqual(take(batches, 3));
});

test.each([
  [/^DataLoader: a Tensor is not a dataset/, () => new DataLoader(tw.ones(2))],
  [/^DataLoader: 'abc' is not a dataset/, () => new DataLoader('abc')],
  [/^DataLoader: a stream has an order of its own/, () => new DataLoader(new Counting(), 1, true)],
  [/^DataLoader: give shuffle or a sampler/, () => new DataLoader([1], 1, true, { sampler: [0] })],
  [/^DataLoader: a batchSampler takes the place/, () => new DataLoader([1], 2, { batchSampler: [[0]] })],
  [/^DataLoader: the length is unknown/, () => new DataLoader(new Counting()).length],
  [/^DataLoader: there is no example 5 among 5/, () => [...new DataLoader(new Squares(), 2, { sampler: [0, 1, 5] })]],
  [/^Subset: there is no example -1 among 1/, () => new Subset([1], [-1])],
  [/^randomSplit: lengths is \[1, 3\], but must add up/, () => randomSplit(range(3), [1, 3])],
  [/^WeightedRandomSampler: at least 2 of the weights/, () => new WeightedRandomSampler([1, 0], 2, false)],
  [
    /^defaultCollate: example\['x'\] is a tensor of shape \[0\] in one, but .* \[1\]/,
    () => [...new DataLoader({ length: 2, at: (i) => ({ x: tw.ones(i) }) }, 2)],
  ],
  [/^defaultCollate: example\[1\] is null, which cannot/, () => defaultCollate([[1, null]])],
])('%s, and nothing is leaked', (message, act) => {
  const before = live();
  expect(() => tw.scope(act)).toThrow(message);
  expect(live()).toBe(before);
});
