// Outputs that go back in as feeds. Nobody disposes of them, and no finalizer is given the chance to run.
import * as tw from 'tensorweft';
import { InferenceSession, Tensor } from 'tensorweft/ort';
import { buildModel } from '../support/onnx-builder.js';

const [HEADS, WIDTH] = [2, 512];
const CACHE = ['float32', 1, HEADS, 'length', WIDTH];
const BYTES_PER_TOKEN = 4 * HEADS * WIDTH;

/** A step appends its token to the cache. `through` is an operator that the cache then passes. */
const decoder = (present = 'present', through = 'Identity') =>
  InferenceSession.create(
    buildModel({
      inputs: { token: ['float32', 1, HEADS, 1, WIDTH], past: CACHE },
      nodes: [
        ['Concat', 'past token', 'joined', { axis: 2 }],
        [through, 'joined', present],
        ['ReduceMax', 'token', 'largest', { keepdims: 0 }],
      ],
      outputs: ['largest', present],
    }),
  );

const tokenOf = (value) => new Tensor(new Float32Array(HEADS * WIDTH).fill(value), [1, HEADS, 1, WIDTH]);
const EMPTY = new Tensor(new Float32Array(0), [1, HEADS, 0, WIDTH]);
const step = async (session, past, value) =>
  (await session.run({ past, token: tokenOf(value) }))[session.outputNames[1]];

/** The cache after each token. */
async function decode(session, tokens, past = EMPTY) {
  const caches = [];
  for (const token of tokens) caches.push(await step(session, caches.at(-1) ?? past, token));
  return caches;
}

/** The tokens in a cache, which every head must agree on. */
function tokensIn({ data, dims }) {
  const firsts = Array.from({ length: data.length / WIDTH }, (_, row) => data[row * WIDTH]);
  expect(firsts.slice(dims[2])).toEqual(firsts.slice(0, dims[2]));
  return firsts.slice(0, dims[2]);
}

const counting = (length) => Array.from({ length }, (_, i) => i + 1);
const wasCopiedOut = (tensor) => tensor.cpuData !== undefined;

beforeAll(() => tw.init());

test('a cache stays in wasm memory, yet looks like any CPU tensor', async () => {
  const caches = await decode(await decoder(), counting(100));
  expect(caches.filter(wasCopiedOut)).toEqual([]);
  expect(caches[99]).toBeInstanceOf(Tensor);
  expect(caches[99]).toMatchObject({ location: 'cpu', type: 'float32', dims: [1, 2, 100, 512], size: 102_400 });
  for (const length of [100, 1, 99, 33, 70]) expect(tokensIn(caches[length - 1])).toEqual(counting(length));
  expect((await caches[4].getData()).length).toBe(5 * HEADS * WIDTH);
});

test('a cache of another name stays once it has been fed back', async () => {
  const caches = await decode(await decoder('state'), counting(4));
  expect(caches.map(wasCopiedOut)).toEqual([true, false, false, false]);
  expect(tokensIn(caches[3])).toEqual(counting(4));
});

test('a huge output is copied only when it is read', async () => {
  const model = buildModel({
    inputs: { size: ['int64', 1] },
    nodes: [['ConstantOfShape', 'size', 'y']],
    outputs: ['y'],
  });
  const session = await InferenceSession.create(model);
  const zeros = async (size) => (await session.run({ size: new Tensor('int64', [size]) })).y;
  const [large, huge] = [await zeros(2 ** 20), await zeros(2 ** 23)];
  expect([large, huge].map(wasCopiedOut)).toEqual([true, false]);
  expect(huge.data.length).toBe(2 ** 23);
});

test('texts that branch from one prefix, or take turns, do not disturb each other', async () => {
  const session = await decoder();
  const [, prefix] = await decode(session, [1, 2]);
  let [left, right] = await Promise.all([step(session, prefix, 3), step(session, prefix, 4)]);
  [left, right] = [await step(session, left, 5), await step(session, right, 6)];
  const again = await step(await decoder(), left, 7);
  expect([prefix, left, right, again].map(tokensIn)).toEqual([
    [1, 2],
    [1, 2, 3, 5],
    [1, 2, 4, 6],
    [1, 2, 3, 5, 7],
  ]);
});

test('writes to its data and its dims are seen by the next run', async () => {
  const session = await decoder();
  const [first, second] = await decode(session, [1, 2]);
  second.data.fill(9);
  expect(tokensIn(await step(session, second, 3))).toEqual([9, 9, 3]);
  expect(tokensIn(first)).toEqual([1]);

  const flat = buildModel({ inputs: { x: ['float32', 'n'] }, nodes: [['Neg', 'x', 'y']], outputs: ['y'] });
  const x = Object.assign((await decode(session, [1, 2]))[1], { dims: [2048] });
  const { y } = await (await InferenceSession.create(flat)).run({ x });
  expect([0, 512, 1024, 1536].map((index) => y.data[index])).toEqual([-1, -2, -1, -2]);
});

test('disposing of one cache leaves the others, and they outlive their session', async () => {
  const before = tw.memory().cpu.bytes;
  const session = await decoder();
  const caches = await decode(session, counting(3));
  caches[2].dispose();
  expect(() => caches[2].data).toThrow('disposed');
  await session.release();
  expect(tw.memory().cpu.bytes).toBeLessThanOrEqual(before);
  expect(caches.slice(0, 2).map(tokensIn)).toEqual([[1], [1, 2]]);
});

test.each([
  ['grows in place', 'Identity', 1000],
  ['is made anew at each step', 'Abs', 200],
])('memory follows the length of a cache that %s', async (_name, through, tokens) => {
  const session = await decoder('present', through);
  const before = tw.memory().cpu;
  let past = EMPTY;
  for (let length = 1; length <= tokens; length++) {
    past = await step(session, past, length);
    const { bytes, tensors } = tw.memory().cpu;
    // While a cache grows by half, there are the old buffer and the new.
    expect(bytes - before.bytes).toBeLessThan((2.5 * length + 64) * BYTES_PER_TOKEN);
    expect(tensors - before.tensors).toBeLessThan(10);
  }
  expect(tokensIn(past)).toEqual(counting(tokens));
});

test('memory is flat over 10,000 runs whose outputs are dropped unread', async () => {
  const session = await decoder();
  const feeds = { past: EMPTY, token: tokenOf(1) };
  const after = async (runs) => {
    for (let i = 0; i < runs; i++) await session.run(feeds);
    return tw.memory().cpu;
  };
  const [warm, last] = [await after(100), await after(10_000)];
  expect(last.bytes).toBeLessThanOrEqual(warm.bytes);
  expect(last.tensors).toBeLessThanOrEqual(warm.tensors);
});
