// Resizing and grid sampling.
import { linspace, meshgrid, ones, stack, type Tensor, where } from '../../index.js';
import { nativeFunction } from '../../runtime/message.js';
import type { Call } from '../call.js';
import { fail, shapeText } from '../errors.js';
import { item, range, wrapAxis } from '../lists.js';
import { type Operators, withHostInputs } from '../operator.js';
import { isFloating } from '../values.js';
import { alongAxis, F, iota, limitsOf, toComputeType } from './common.js';

type Filter = [name: string, sharpness: number, widening: number, excludeOutside: boolean];
const resizeDimension = nativeFunction<
  [Tensor, dim: number, count: number, origin: number, step: number, ...Filter],
  Tensor
>('resize_dimension', 'resize');

/** The resizing of one dimension. `start` and `end` bound the region to take, from 0 to 1. */
interface Stretch {
  dim: number;
  size: number;
  count: number;
  scale: number;
  start: number;
  end: number;
}

/** Where the first output samples the input, and the distance to the next. */
type Spacing = (stretch: Stretch) => [origin: number, step: number];

const asymmetric: Spacing = ({ scale }) => [0, 1 / scale];
const halfPixel: Spacing = ({ scale }) => [0.5 / scale - 0.5, 1 / scale];
const cropping: Spacing = ({ size, count, start, end }) =>
  count > 1 ? [start * (size - 1), ((end - start) * (size - 1)) / (count - 1)] : [((start + end) * (size - 1)) / 2, 0];

const SPACINGS: Record<string, Spacing> = {
  half_pixel: halfPixel,
  half_pixel_symmetric: ({ size, count, scale }) => [(size - (count - 1) / scale) / 2 - 0.5, 1 / scale],
  pytorch_half_pixel: (stretch) => (stretch.count > 1 ? halfPixel(stretch) : [0, 0]),
  align_corners: ({ size, count }) => [0, count > 1 ? (size - 1) / (count - 1) : 0],
  asymmetric,
  tf_half_pixel_for_nn: ({ scale }) => [0.5 / scale, 1 / scale],
  tf_crop_and_resize: cropping,
};

function stretchesOf(call: Call, given: { scales?: number[]; sizes?: number[]; region?: number[] }): Stretch[] {
  const { shape } = call.peek();
  const dims = call.numbers('axes', range(0, shape.length)).map((axis) => wrapAxis(axis, shape.length));
  const { scales = [], sizes = [], region = [] } = given;
  if (Math.max(scales.length, sizes.length) !== dims.length) {
    fail('SHAPE_MISMATCH', `${dims.length} axes need as many scales or sizes, not ${shapeText([...scales, ...sizes])}`);
  }
  const ratios = sizes.map((count, index) => count / item(shape, item(dims, index)));
  const common = call.choice('keep_aspect_ratio_policy', {
    stretch: null,
    not_larger: Math.min,
    not_smaller: Math.max,
  });
  return dims.map((dim, index) => {
    const size = item(shape, dim);
    const scale = sizes.length === 0 ? item(scales, index) : (common?.(...ratios) ?? item(ratios, index));
    // Scales are float32, and so is the product that other runtimes round down.
    const count = sizes.length === 0 ? Math.floor(Math.fround(size * scale)) : Math.round(size * scale);
    return { dim, size, count, scale, start: region[index] ?? 0, end: region[dims.length + index] ?? 1 };
  });
}

function resize(call: Call, stretches: Stretch[], spacing: Spacing, rounding: (stretch: Stretch) => string): Tensor {
  const x = call.input();
  const blend = call.choice('mode', { nearest: null, linear: 'linear', bilinear: 'linear', cubic: 'cubic' });
  let out = blend ? toComputeType(x) : x;
  for (const stretch of stretches) {
    const { dim, size, count, scale } = stretch;
    const [origin, step] = spacing(stretch);
    if (count === size && ((origin === 0 && step === 1) || size <= 1) && spacing !== cropping) continue;
    const widening = blend && call.flag('antialias') ? Math.max(1, 1 / scale) : 1;
    const filter: Filter = [
      blend ?? rounding(stretch),
      call.number('cubic_coeff_a', -0.75),
      widening,
      call.flag('exclude_outside'),
    ];
    out = resizeDimension(out, dim, count, origin, step, ...filter);
  }
  for (const stretch of spacing === cropping ? stretches : []) {
    const [origin, step] = spacing(stretch);
    const distances = iota(stretch.count, x, 'float32')
      .mul(step)
      .add(origin - (stretch.size - 1) / 2)
      .abs();
    const inside = alongAxis(distances.le(((stretch.size - 1) / 2) * (1 + 1e-6)), stretch.dim, x.ndim);
    out = where(inside, out, call.number('extrapolation_value', 0));
  }
  return (blend && !isFloating(x.dtype) ? out.round().clamp(...limitsOf(x.dtype)) : out).to(x.dtype);
}

/** Upsample, and the Resize of opset 10, which has its meaning. */
function upsample(call: Call): Tensor {
  const stretches = stretchesOf(call, { scales: call.attributeOrInput('scales', 1) });
  return resize(call, stretches, asymmetric, ({ scale }) => (scale < 1 ? 'ceil' : 'floor'));
}

function affineGrid(call: Call): Tensor {
  const [theta, sizes] = [call.input(), call.list(1).slice(2)];
  const lines = sizes.map((size) => {
    const edge = size === 1 ? 0 : call.flag('align_corners') ? 1 : 1 - 1 / size;
    return linspace(-edge, edge, size, theta.dtype, theta.device);
  });
  // A grid lists x first, so its coordinates run against the dimensions.
  const points = stack([...meshgrid(lines).reverse(), ones(sizes, theta.dtype, theta.device)], -1);
  return points.flatten(0, -2).matmul(theta.transpose(1, 2)).unflatten(1, sizes);
}

function gridSample(call: Call): Tensor {
  const [x, grid] = call.take(2);
  const modes = {
    linear: 'bilinear',
    bilinear: 'bilinear',
    nearest: 'nearest',
    cubic: 'bicubic',
    bicubic: 'bicubic',
  } as const;
  const padding = call.choice('padding_mode', { zeros: 'zeros', border: 'border', reflection: 'reflection' });
  const wide = toComputeType(x);
  return F.gridSample(wide, grid.to(wide.dtype), call.choice('mode', modes), padding, call.flag('align_corners')).to(
    x.dtype,
  );
}

export const sampling: Operators = {
  Resize: withHostInputs([1, 2, 3], (call) => {
    if (call.opset < 11) return upsample(call);
    const stretches = stretchesOf(call, { region: call.read(1), scales: call.read(2), sizes: call.read(3) });
    const spacing = call.choice('coordinate_transformation_mode', SPACINGS);
    return resize(call, stretches, spacing, () => call.string('nearest_mode', 'round_prefer_floor'));
  }),
  Upsample: withHostInputs([1], upsample),
  AffineGrid: { ...withHostInputs([1], affineGrid), expands: true },
  GridSample: gridSample,
};
