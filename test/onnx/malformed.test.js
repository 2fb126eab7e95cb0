import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { buildModel, floats, holding, ints, message, values } from '../support/onnx-builder.js';
import { noise, seeded } from '../support/onnx-peer.js';

beforeAll(() => tw.init());
afterEach(() => expect(tw.memory().cpu).toEqual({ tensors: 0, bytes: 0 }));

const nested = (depth) => ({
  nodes: depth ? [['If', 'x', 'y', { then_branch: nested(depth - 1) }]] : [['Not', 'x', 'y']],
  outputs: ['y'],
});
const calling = (op, times) => ({
  inputs: 'a',
  outputs: 'b0',
  nodes: Array.from({ length: times }, (_, i) => [op, 'a', `b${i}`]),
});
const doubling = Object.fromEntries(
  Array.from({ length: 30 }, (_, i) => [`local.F${i}`, calling(i ? `local.F${i - 1}` : 'Neg', 2)]),
);
const fromX = (graph) => buildModel({ inputs: { x: 'float32' }, outputs: ['y'], ...graph });
const text = (content) => new TextEncoder().encode(content);

test.each([
  ['an empty file', new Uint8Array(0), 'INVALID_FILE', /empty/],
  ['a web page', text('<!DOCTYPE html><html></html>'), 'INVALID_FILE', /HTML page/],
  ['a Git LFS pointer', text('version https://git-lfs.github.com/spec/v1\n'), 'INVALID_FILE', /LFS pointer/],
  ['half a file', holding({ a: noise(100), b: noise(100) }).subarray(0, 600), 'INVALID_FILE', /ends early/],
  ['a claim of 4 GB', Uint8Array.of(0x3a, 0xff, 0xff, 0xff, 0xff, 0x0f), 'LIMIT_EXCEEDED', /2 GiB/],
  ['a shape larger than its data', holding({ w: floats([1], [2 ** 20, 2 ** 20]) }), 'INVALID_FILE', /'w' has 4 bytes/],
  ['a negative size', holding({ w: floats([1], [-1, -1]) }), 'INVALID_FILE', /'w' has shape/],
  ['an undefined value', fromX({ nodes: [['Neg', 'z', 'y']] }), 'INVALID_FILE', /'z' is used but never defined/],
  [
    'a cycle',
    fromX({
      nodes: [
        ['Neg', 'y', 'z'],
        ['Neg', 'z', 'y'],
      ],
    }),
    'INVALID_FILE',
    /its own result/,
  ],
  ['deep graphs', buildModel({ inputs: { x: 'bool' }, ...nested(40) }), 'LIMIT_EXCEEDED', /32 deep/],
  [
    'a function that calls itself',
    fromX({ functions: { 'local.F': calling('local.F', 1) }, nodes: [['local.F', 'x', 'y']] }),
    'LIMIT_EXCEEDED',
    /32 deep/,
  ],
  [
    'functions that double',
    fromX({ functions: doubling, nodes: [['local.F29', 'x', 'y']] }),
    'LIMIT_EXCEEDED',
    /inlined/,
  ],
  [
    'millions of fields',
    message([7, message([1, new Uint8Array(5e6).map((_, i) => (i % 2 ? 0 : 0x0a))])]),
    'LIMIT_EXCEEDED',
    /fields/,
  ],
])('%s is refused', async (_, bytes, code, problem) => {
  await expect(loadOnnx(bytes)).rejects.toMatchObject({ code, message: expect.stringMatching(problem) });
});

test('a mutated file runs, or is refused with a code, and leaks nothing', async () => {
  const branch = (op) => ({ nodes: [[op, 'rows', 'r']], outputs: { r: 'float32' } });
  const original = buildModel({
    inputs: { x: ['float32', 1, 1, 4, 4] },
    weights: {
      k: noise(2, 1, 2, 2),
      shape: ints([2, -1]),
      scales: floats([1, 1, 2, 2]),
      w: noise(9, 8),
      yes: values('bool', 1),
    },
    functions: {
      'local.F': { inputs: 'a', outputs: 'b', nodes: [['Softmax', 'a', 'b', { axis: { reference: 'dim' } }]] },
    },
    nodes: [
      ['Conv', 'x k', 'c', { pads: [0, 0, 0, 0], strides: [1, 1] }],
      ['Resize', 'c _ scales', 'large', { mode: 'linear' }],
      ['AveragePool', 'large', 'small', { kernel_shape: [2, 2], strides: [2, 2] }],
      ['Reshape', 'small shape', 'rows'],
      ['If', 'yes', 'either', { then_branch: branch('Relu'), else_branch: branch('Neg') }],
      ['Constant', '', 'two', { value: floats(2) }],
      ['Gemm', 'either w two', 'h', { alpha: 0.5 }],
      ['Split', 'h', 'left right', { axis: 1, num_outputs: 2 }],
      ['local.F', 'left', 'y', { dim: 1 }],
    ],
    outputs: ['y', 'right'],
  });
  const next = seeded(7);
  const below = (count) => Math.floor(next() * count);
  const MUTATIONS = [
    (bytes, at) => bytes.with(at, below(256)),
    (bytes, at) => bytes.with(at, bytes[at] ^ (1 << below(8))),
    (bytes, at) => bytes.with(at, bytes[below(bytes.length)]),
    (bytes, at) => bytes.toSpliced(at, 1 + below(4)),
    (bytes, at) => bytes.slice(0, at),
  ];
  const outcomes = new Set();
  for (let round = 0; round < 2500; round++) {
    const mutated = MUTATIONS[round % MUTATIONS.length]([...original], below(original.length));
    let model;
    try {
      model = await loadOnnx(Uint8Array.from(mutated));
      tw.scope(() => void model.run({ x: tw.ones(1, 1, 4, 4) }));
      outcomes.add('ran');
    } catch (thrown) {
      outcomes.add(
        thrown instanceof tw.TensorweftError && thrown.code !== 'INTERNAL' ? 'refused' : `${round}: ${thrown.stack}`,
      );
    }
    model?.dispose();
  }
  expect([...outcomes].sort()).toEqual(['ran', 'refused']);
});
