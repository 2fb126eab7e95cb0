// The patterns that loading fuses, and near misses that it must leave their meaning.
import { onEachDevice } from '../support/devices.js';
import { floats, values } from '../support/onnx-builder.js';
import { integers, noise, testAgainstPeer } from '../support/onnx-peer.js';

const layerNorm = (axes) => [
  ['ReduceMean', 'x', 'mean', { axes }],
  ['Sub', 'x mean', 'deviation'],
  ['Pow', 'deviation two', 'square'],
  ['ReduceMean', 'square', 'variance', { axes }],
  ['Add', 'variance epsilon', 'padded'],
  ['Sqrt', 'padded', 'spread'],
  ['Div', 'deviation spread', 'unit'],
  ['Mul', 'scale unit', 'scaled'],
  ['Add', 'scaled bias', 'y'],
];
const rmsNorm = [
  ['Pow', 'x two', 'a'],
  ['ReduceMean', 'a', 'b', { axes: [-1] }],
  ['Add', 'b epsilon', 'c'],
  ['Sqrt', 'c', 'd'],
  ['Div', 'one d', 'e'],
  ['Mul', 'x e', 'unit'],
];
const attention = (axis) => [
  ['MatMul', 'x key', 'products'],
  ['Div', 'products two', 'scores'],
  ['Add', 'mask scores', 'masked'],
  ['Softmax', 'masked', 'shares', { axis }],
  ['MatMul', 'shares value', 'y'],
];
const gelu = (divisor) => [
  ['Div', `x ${divisor}`, 'a'],
  ['Erf', 'a', 'b'],
  ['Add', 'b one', 'c'],
  ['Mul', 'x c', 'd'],
  ['Mul', 'd half', 'y'],
];

function graph(nodes, { weights, ...rest } = {}) {
  const numbers = {
    half: floats(0.5),
    one: floats(1),
    root: floats(Math.SQRT2),
    two: floats(2),
    epsilon: floats(0.01),
  };
  const tensors = { scale: noise(4), bias: noise(4), key: noise(2, 4, 5), value: noise(2, 5, 2), mask: noise(1, 5) };
  return { opset: 11, feeds: { x: noise(2, 3, 4) }, weights: { ...numbers, ...tensors, ...weights }, nodes, ...rest };
}

const PATTERNS = {
  'layer norm': graph(layerNorm([-1])),
  'layer norm over two axes': graph(layerNorm([-2, -1])),
  'the same over a middle axis': graph(layerNorm([1])),
  'layer norm with a part used elsewhere': graph(layerNorm([-1]), { outputs: ['y', 'deviation'] }),
  'RMS norm': graph(rmsNorm),
  'RMS norm with a cast and a scale': graph([
    ...rmsNorm,
    ['Cast', 'unit', 'cast', { to: 1 }],
    ['Mul', 'scale cast', 'y'],
  ]),
  'RMS norm with a cast that rounds': graph(
    [...rmsNorm, ['Cast', 'unit', 'cast', { to: 6 }], ['Mul', 'counts cast', 'y']],
    { weights: { counts: integers('int32', 1, 9, 4) } },
  ),
  GELU: graph(gelu('root')),
  'nearly GELU': graph(gelu('two')),
  attention: graph(attention(2)),
  'attention over two axes': graph(attention(1)),
  'attention with a mask of higher rank': graph(attention(-1), { weights: { mask: noise(3, 1, 1, 5) } }),
  'a product with a bias': graph(
    [
      ['MatMul', 'x w', 'h'],
      ['Add', 'bias h', 'y'],
    ],
    { weights: { w: noise(4, 4) } },
  ),
  'a dynamically quantised product': graph(
    [
      ['DynamicQuantizeLinear', 'x', 'q step zero'],
      ['MatMulInteger', 'q w zero zeros', 'sums'],
      ['Cast', 'sums', 'wide', { to: 1 }],
      ['Mul', 'wide step', 'y'],
    ],
    { weights: { w: integers('uint8', 0, 256, 4, 3), zeros: integers('uint8', 100, 150, 3) } },
  ),
  'a dynamically quantised convolution': graph(
    [
      ['DynamicQuantizeLinear', 'x', 'q step zero'],
      ['ConvInteger', 'q w zero centre', 'sums', { pads: [1, 0] }],
      ['Cast', 'sums', 'y', { to: 1 }],
    ],
    { weights: { w: integers('uint8', 0, 256, 2, 3, 2), centre: values('uint8', 128) } },
  ),
};

onEachDevice((run) => testAgainstPeer(run, PATTERNS));
