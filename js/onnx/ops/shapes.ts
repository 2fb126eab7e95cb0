// Operators that rearrange elements by position.
import { cat, minimum, type Tensor } from '../../index.js';
import type { Call } from '../call.js';
import { fail, malformed, shapeText } from '../errors.js';
import { filled, item, product, range, wrapAxis } from '../lists.js';
import { generator, type Operators, withHostInputs } from '../operator.js';
import { Literal } from '../values.js';
import { asMatrix, F, iota, padDimensions } from './common.js';

/** Larger than any size, but small enough to print as an integer in a subscript. */
const BEYOND_ANY_SIZE = 2 ** 40;

type BorderMode = 'reflect' | 'replicate' | 'circular';

const required = (list: number[] | undefined, name: string): number[] => list ?? malformed(`${name} is missing`);

/** One value for each dimension: `valueFor`'s result if the dimension is in `axes`, and otherwise `rest`. */
function byAxis<T>(rank: number, axes: number[], rest: T, valueFor: (index: number, dim: number) => T): T[] {
  const values = filled(rank, rest);
  for (const [index, axis] of axes.entries()) values[wrapAxis(axis, rank)] = valueFor(index, wrapAxis(axis, rank));
  return values;
}

export const reshape = (call: Call, x: Tensor, sizes: number[]): Tensor =>
  x.reshape(call.flag('allowzero') ? sizes : sizes.map((size, dim) => (size === 0 ? x.size(dim) : size)));

export function expand(x: Tensor, sizes: number[]): Tensor {
  // The shape broadcasts too: where it has 1, or nothing, the input keeps its size.
  const wanted = [...filled(x.ndim - sizes.length, 1), ...sizes];
  return x.expand(wanted.map((size, dim) => (size === 1 && wanted.length - dim <= x.ndim ? -1 : size)));
}

function slice(call: Call): Tensor {
  const x = call.input();
  const [starts, ends] = [
    required(call.attributeOrInput('starts', 1), 'starts'),
    required(call.attributeOrInput('ends', 2), 'ends'),
  ];
  const steps = call.read(4) ?? filled(starts.length, 1);
  const subscripts = byAxis(x.ndim, call.attributeOrInput('axes', 3) ?? range(0, starts.length), ':', (index, dim) => {
    // Unlike Python, ONNX takes a start before the first element for that element, even going backwards.
    const start = Math.max(item(starts, index), -x.size(dim));
    return [start, item(ends, index), item(steps, index)]
      .map((each) => Math.max(-BEYOND_ANY_SIZE, Math.min(BEYOND_ANY_SIZE, each)))
      .join(':');
  });
  return x.at(...subscripts);
}

function splitSizes(call: Call, size: number): number[] {
  const count = call.outputCount;
  const each = Math.ceil(size / count);
  return (
    call.attributeOrInput('split', 1) ?? range(0, count).map((part) => Math.max(0, Math.min(each, size - part * each)))
  );
}

/** Pads one dimension. Unlike `F.pad`, ONNX can wrap or reflect more than once. */
function padFromInput(x: Tensor, dim: number, before: number, after: number, mode: BorderMode): Tensor {
  const size = x.size(dim);
  if (before + after === 0) return x;
  const most = { replicate: Infinity, circular: size, reflect: size - 1 }[mode];
  if (size === 0 || Math.max(before, after) <= most) {
    return F.pad(x.movedim(dim, -1), [before, after], mode).movedim(-1, dim);
  }
  const period = mode === 'circular' ? size : Math.max(1, 2 * (size - 1));
  const phase = iota(before + size + after, x)
    .sub(before)
    .remainder(period);
  return x.indexSelect(dim, mode === 'circular' ? phase : minimum(phase, phase.neg().add(period)));
}

function pad(call: Call): Tensor {
  const x = call.input();
  const pads = required(call.attributeOrInput('pads', 1), 'pads');
  const axes = call.read(3) ?? range(0, x.ndim);
  if (pads.length !== 2 * axes.length)
    fail('SHAPE_MISMATCH', `${axes.length} axes cannot have pads ${shapeText(pads)}`);
  const pairs = byAxis(x.ndim, axes, [0, 0], (index) => [item(pads, index), item(pads, index + axes.length)]);
  const mode = call.choice('mode', { constant: null, reflect: 'reflect', edge: 'replicate', wrap: 'circular' });
  if (!mode) {
    // The element is not converted to a number, which would round a large int64.
    const value = call.values[2] ? Literal.of(call.peek(2)).elements[0] : undefined;
    return padDimensions(x, 0, pairs, value ?? call.number('value', 0));
  }
  // Negative pads crop first, and the border is then made from what remains.
  const crops = pairs.map((pair) => pair.map((amount) => Math.min(amount, 0)));
  return pairs.reduce(
    (out, [before = 0, after = 0], dim) => padFromInput(out, dim, Math.max(before, 0), Math.max(after, 0), mode),
    padDimensions(x, 0, crops),
  );
}

function imageShape(x: Tensor): [number, number, number, number] {
  if (x.ndim !== 4) fail('SHAPE_MISMATCH', 'the input must be [batch, channels, height, width]');
  return x.shape as [number, number, number, number];
}

export const shapes: Operators = {
  Identity: (call) => [call.values[0] ?? null],
  Shape: {
    shapeOnly: true,
    lower: (call) =>
      Literal.integers(call.peek().shape.slice(call.number('start', 0), call.number('end', BEYOND_ANY_SIZE))),
  },
  Size: { shapeOnly: true, lower: (call) => Literal.integers([product(call.peek().shape)], []) },

  Reshape: withHostInputs([1], (call) =>
    reshape(call, call.input(), required(call.attributeOrInput('shape', 1), 'shape')),
  ),
  Flatten(call) {
    const x = call.input();
    return asMatrix(x, call.number('axis', 1) === x.ndim ? x.ndim : call.axis(1));
  },
  Squeeze: withHostInputs([1], (call) => {
    const [x, axes] = [call.input(), call.attributeOrInput('axes', 1)];
    const wide = axes?.find((axis) => x.size(axis) !== 1);
    if (wide !== undefined) fail('SHAPE_MISMATCH', `axis ${wide} does not have size 1`);
    return x.squeeze(axes?.length ? axes : null);
  }),
  Unsqueeze: withHostInputs([1], (call) => {
    const [x, axes] = [call.input(), required(call.attributeOrInput('axes', 1), 'axes')];
    const dims = axes.map((axis) => wrapAxis(axis, x.ndim + axes.length)).sort((a, b) => a - b);
    return dims.reduce((grown, dim) => grown.unsqueeze(dim), x);
  }),
  Transpose(call) {
    const x = call.input();
    return x.permute(call.has('perm') ? call.numbers('perm') : range(0, x.ndim).reverse());
  },
  Expand: generator([1], (call) => expand(call.input(), call.list(1))),
  Tile: generator([1], (call) => call.input().repeat(call.list(1))),

  Concat: (call) => cat(call.all(), call.number('axis')),
  Split: withHostInputs([1], (call) => {
    const [x, axis] = [call.input(), call.axis(0)];
    return x.split(splitSizes(call, x.size(axis)), axis);
  }),
  Slice: withHostInputs([1, 2, 3, 4], slice),
  Pad: generator([1, 2, 3], pad),
  CenterCropPad: generator([1], (call) => {
    const [x, sizes] = [call.input(), call.list(1)];
    const pairs = byAxis(x.ndim, call.numbers('axes', range(0, x.ndim)), [0, 0], (index, dim) => {
      const growth = item(sizes, index) - x.size(dim);
      return [Math.trunc(growth / 2), growth - Math.trunc(growth / 2)];
    });
    return padDimensions(x, 0, pairs);
  }),
  Trilu: withHostInputs([1], (call) => call.input()[call.flag('upper', true) ? 'triu' : 'tril'](call.scalar(1, 0))),

  DepthToSpace(call) {
    const [x, block] = [call.input(), call.number('blocksize')];
    if (call.choice('mode', { DCR: false, CRD: true })) return F.pixelShuffle(x, block);
    imageShape(x);
    return x.unflatten(1, [block, block, -1]).permute(0, 3, 4, 1, 5, 2).flatten(4).flatten(2, 3);
  },
  SpaceToDepth(call) {
    const [x, block] = [call.input(), call.number('blocksize')];
    const [batch, channels, height, width] = imageShape(x);
    const blocks = x.reshape(batch, channels, Math.floor(height / block), block, Math.floor(width / block), block);
    return blocks
      .permute(call.choice<number[]>('mode', { DCR: [0, 3, 5, 1, 2, 4], CRD: [0, 1, 3, 5, 2, 4] }))
      .flatten(1, 3);
  },
};
