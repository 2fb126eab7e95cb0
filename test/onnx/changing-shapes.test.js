// Runs whose input shapes do not repeat: a decoder with a growing cache, and a stream of different lengths.
import { near, onEachDevice } from '../support/devices.js';
import { buildModel, floats, ints, values } from '../support/onnx-builder.js';
import { noise, peerOutputs } from '../support/onnx-peer.js';
import { modelRunner } from '../support/onnx-running.js';

/** `repeat_kv` as PyTorch exports it. With `groupsFirst` the heads are tiled, which grouped attention does not do. */
const repeatKv = (name, groupsFirst) => [
  ['Shape', `present_${name}`, `${name}_length`, { start: 2, end: 3 }],
  ['Concat', `one two two ${name}_length four`, `${name}_groups`, { axis: 0 }],
  ['Concat', groupsFirst ? `one two minus four` : `one four ${name}_length four`, `${name}_shape`, { axis: 0 }],
  ['Unsqueeze', `present_${name} two`, `${name}_5d`],
  ['Expand', `${name}_5d ${name}_groups`, `${name}_expanded`],
  ['Reshape', `${name}_expanded ${name}_shape`, `${name}_repeated`],
];

const heads = (name) => [
  ['MatMul', `x w${name}`, `${name}_flat`],
  ['Reshape', `${name}_flat ${name === 'q' ? 'query_heads' : 'shared_heads'}`, `${name}_split`],
  ['Transpose', `${name}_split`, name, { perm: [0, 2, 1, 3] }],
];

/** One layer of a Llama, with four query heads that share two of keys and values. */
const decoder = (isOdd = false) => ({
  inputs: {
    x: ['float32', 1, 'tokens', 16],
    past_k: ['float32', 1, 2, 'past', 4],
    past_v: ['float32', 1, 2, 'past', 4],
  },
  weights: {
    ...{ one: ints([1]), two: ints([2]), four: ints([4]), minus: ints([-1]), flat: ints([1, -1, 16]) },
    ...{ query_heads: ints(isOdd ? [1, -1, 2, 4] : [1, -1, 4, 4]), shared_heads: ints([1, -1, 2, 4]) },
    ...{ wq: noise(16, 16), wk: noise(16, 8), wv: noise(16, 8), wo: noise(16, 16) },
  },
  nodes: [
    ...['q', 'k', 'v'].flatMap(heads),
    ['Concat', 'past_k', 'joined_k', { axis: 2 }],
    ['Concat', 'joined_k k', 'present_k', { axis: 2 }],
    ['Concat', 'past_v v', 'present_v', { axis: 2 }],
    ...['k', 'v'].flatMap((name) => repeatKv(name, isOdd)),
    ['Transpose', 'k_repeated', 'keys', { perm: [0, 1, 3, 2] }],
    ['MatMul', 'q keys', 'scores'],
    ['Softmax', 'scores', 'weights'],
    ['MatMul', 'weights v_repeated', 'attended'],
    ['Transpose', 'attended', 'joined', { perm: [0, 2, 1, 3] }],
    ['Reshape', 'joined flat', 'rows'],
    ['MatMul', 'rows wo', 'projected'],
    ['Add', 'projected x', 'summed'],
    ['Tanh', 'summed', 'y'],
  ],
  outputs: ['y', 'present_k', 'present_v'],
  opset: 18,
});

const STEPS = 40;

/** Feeds each output back in. Step 0 has three tokens. */
const generate = `(tw, model, device) => {
  let [x, past_k, past_v] = [tw.linspace(-1, 1, 48).view(1, 3, 16), tw.zeros(1, 2, 0, 4), tw.zeros(1, 2, 0, 4)];
  return Array.from({ length: ${STEPS} }, () => {
    const { result, commands } = tw.profile(() => model.run({ x, past_k, past_v }));
    [x, past_k, past_v] = [tw.linspace(-1, 1, 16).mul(past_k.size(2) % 5).sin().view(1, 1, 16), result.present_k, result.present_v];
    const count = commands.filter(({ name }) => name !== 'Transfer').reduce((total, { count }) => total + count, 0);
    return { y: result.y.flatten().tolist(), isContiguous: past_k.isContiguous(), count };
  });
}`;

async function generatedByPeer(model) {
  const ramp = (count) => Array.from({ length: count }, (_, i) => -1 + (2 * i) / (count - 1));
  const none = floats([], [1, 2, 0, 4]);
  let feeds = { x: floats(ramp(48), [1, 3, 16]), past_k: none, past_v: none };
  const outputs = [];
  for (let step = 0; step < STEPS; step++) {
    const { y, present_k, present_v } = await peerOutputs(buildModel(model), feeds);
    const x = ramp(16).map((each) => Math.sin(each * (feeds.past_k.shape[2] % 5)));
    const [past_k, past_v] = [present_k, present_v].map(({ data, shape }) => floats([...data], shape));
    feeds = { x: floats(x, [1, 1, 16]), past_k, past_v };
    outputs.push([...y.data]);
  }
  return outputs;
}

const [grouped, tiled] = [decoder(), decoder(true)];
const expected = new Map();
beforeAll(async () => {
  for (const model of [grouped, tiled]) expected.set(model, await generatedByPeer(model));
}, 60_000);

onEachDevice((run) => {
  const withModel = modelRunner(run);

  test.each([false, true])('a decoder is compiled in parts, with shareOutputs %s', async (shareOutputs) => {
    const steps = await withModel(grouped, generate, { shareOutputs });
    expect(steps.map(({ y }) => y)).toEqual(near(expected.get(grouped), 3));
    expect(steps.every(({ isContiguous }) => isContiguous)).toBe(!shareOutputs);
    // The residual and tanh are part of the last product.
    const [products, attentions, appends] = [4, 1, shareOutputs ? 2 : 4];
    expect(steps.at(-1).count).toBe(products + attentions + appends);
  });

  test('a pattern that only looks like repeat_kv keeps its meaning', async () => {
    const steps = await withModel(tiled, generate);
    expect(steps.map(({ y }) => y)).toEqual(near(expected.get(tiled), 3));
  });

  test('two appends to one cache, inside a branch, change no earlier result', async () => {
    const appending = { nodes: [['Concat', 'past x', 'longer', { axis: 1 }]], outputs: { longer: 'float32' } };
    const unchanged = { nodes: [['Identity', 'past', 'same']], outputs: { same: 'float32' } };
    const model = {
      inputs: { past: ['float32', 2, 'length'], x: ['float32', 2, 1], go: ['bool'] },
      nodes: [['If', 'go', 'present', { then_branch: appending, else_branch: unchanged }]],
      outputs: ['present'],
    };
    const body = (tw, model, device) => {
      const step = (past, value, go = true) =>
        model.run({ past, x: tw.full([2, 1], value), go: tw.tensor(go) }).present;
      const first = step(tw.zeros(2, 0), 1);
      const alias = step(first, 0, false);
      const before = tw.memory()[device].bytes;
      const left = tw.scope(() => step(first, 2));
      const growth = tw.memory()[device].bytes - before;
      const [right, third] = [step(first, 3), step(alias, 4)];
      return { growth, rows: [first, left, right, third, step(left, 5)].map((each) => each.tolist()[1]) };
    };
    expect(await withModel(model, body, { shareOutputs: true })).toEqual({
      growth: 0,
      rows: [[1], [1, 2], [1, 3], [1, 4], [1, 2, 5]],
    });
  });

  test('outputs that compute the same values do not share them', async () => {
    const model = {
      inputs: { x: ['float32', 2] },
      nodes: [
        ['Neg', 'x', 'a'],
        ['Neg', 'x', 'again'],
        ['Flatten', 'again', 'b'],
      ],
      outputs: ['a', 'b'],
    };
    const body = (tw, model) => {
      const { a, b } = model.run({ x: tw.ones(2) });
      return [a.zero_().sum().item(), b.sum().item()];
    };
    expect(await withModel(model, body)).toEqual([0, -2]);
  });

  test('a mask that only gives a length is summed on the host', async () => {
    const model = {
      inputs: { x: ['float32', 4], mask: ['int64', 1, 'total'] },
      weights: { zero: ints([0]), one: ints([1]) },
      nodes: [
        ['ReduceSum', 'mask one', 'length', { keepdims: 0 }],
        ['Slice', 'x zero length', 'y'],
      ],
      outputs: ['y'],
    };
    const body = (tw, model) => {
      const before = tw.stats().readBacks;
      const { y } = model.run({ x: tw.ones(4), mask: tw.tensor([[1n, 1n, 0n]]) });
      return [y.shape, tw.stats().readBacks - before];
    };
    expect(await withModel(model, body)).toEqual([[2], 0]);
  });

  test('a float16 model holds no more after runs at many shapes than after runs at one', async () => {
    const halves = (...shape) => values('float16', Array(shape.reduce((a, b) => a * b)).fill(0x2000), shape);
    const model = {
      inputs: { x: ['float16', 'rows', 256] },
      weights: { large: halves(256, 512), bias: halves(512), gain: halves(512), small: halves(512, 16) },
      nodes: [
        ['Gemm', 'x large bias', 'hidden'],
        ['LayerNormalization', 'hidden gain bias', 'normal'],
        ['MatMul', 'normal small', 'y'],
      ],
      outputs: ['y'],
    };
    const [loaded, ...held] = await withModel(model, (tw, model, device) => {
      const bytes = () => {
        const { bytes, packedBytes = 0 } = tw.memory({ detailed: true })[device];
        return bytes + packedBytes;
      };
      const afterRuns = (rows) => {
        for (let run = 0; run < 3; run++) tw.scope(() => void model.run({ x: tw.ones([rows, 256], 'float16') }));
        return bytes();
      };
      return [bytes(), ...[8, 9, 16, 17, 24, 1].map(afterRuns)];
    });
    expect(held).toEqual(Array(6).fill(held[0]));
    expect(held[0]).toBeLessThan(1.1 * loaded);
  });

  test("a function's programs share what they fold, and all see a write to its source", async () => {
    const { held, sums } = await run((tw, device) =>
      tw.scope(() => {
        const weight = tw.ones([64, 64], { device });
        const scaled = tw.compile((x, factor) => x.matmul(weight.mul(factor)).mean());
        const mean = (rows, factor = 2) => tw.scope(() => scaled(tw.ones([rows, 64], { device }), factor).item());
        const held = [1, 2, 3].map((rows) => [mean(rows), mean(rows), tw.memory()[device].bytes].at(-1));
        const sums = [mean(1, 3), mean(1, 3)];
        weight.add_(1);
        sums.push(mean(3), mean(1), mean(2), mean(1, 3));
        scaled.dispose();
        return { held, sums };
      }),
    );
    expect(held).toEqual(Array(3).fill(held[0]));
    expect(sums).toEqual([192, 192, 256, 256, 256, 384]);
  });
});
