// Resizing and grid sampling.

import { linspace, meshgrid, ones, stack, type Tensor, zeros } from '../../index.js';
import { nativeFunction } from '../../runtime/message.js';
import { isFloating } from '../../types.js';
import type { Call } from '../call.js';
import { fail, shapeText } from '../errors.js';
import { item, range, sameItems, wrapAxis } from '../lists.js';
import { type Operators, withHostInputs } from '../operator.js';
import { F, limitsOf, toComputeType } from './common.js';

const onnxResize = nativeFunction<
  [
    input: Tensor,
    sizes: number[],
    scales: number[],
    exactScales: boolean,
    roi: number[],
    transformation: string,
    mode: string,
    cubicCoefficient: number,
    antialias: boolean,
    excludeOutside: boolean,
    extrapolationValue: number,
  ],
  Tensor
>('onnx_resize', 'resize');

const TRANSFORMATIONS = [
  'half_pixel',
  'half_pixel_symmetric',
  'pytorch_half_pixel',
  'align_corners',
  'asymmetric',
  'tf_half_pixel_for_nn',
  'tf_crop_and_resize',
];

/** A Resize node's inputs. They cover only its `axes`. */
interface ResizeInputs {
  scales?: number[];
  sizes?: number[];
  roi?: number[];
}

/** The output size, the scale and the region of every dimension. */
function resolveAxes(call: Call, { scales = [], sizes = [], roi = [] }: ResizeInputs): Required<ResizeInputs> {
  const { shape } = call.peek();
  const dims = call.numbers('axes', range(0, shape.length)).map((axis) => wrapAxis(axis, shape.length));
  if (Math.max(scales.length, sizes.length) !== dims.length) {
    fail('SHAPE_MISMATCH', `${dims.length} axes need as many scales or sizes, not ${shapeText([...scales, ...sizes])}`);
  }
  const ratios = sizes.map((size, index) => {
    const original = item(shape, item(dims, index));
    return size === original ? 1 : size / original;
  });
  const policies = { stretch: null, not_larger: Math.min, not_smaller: Math.max };
  const common = call.choice('keep_aspect_ratio_policy', policies)?.(...ratios);
  const byDimension = (valueFor: (index: number) => number | undefined, rest: number) =>
    shape.map((_, dim) => (dims.includes(dim) ? valueFor(dims.indexOf(dim)) : undefined) ?? rest);
  const factors = byDimension((index) => (sizes.length === 0 ? scales[index] : (common ?? ratios[index])), 1);
  // Scales are float32, and so is the product that other runtimes round down.
  const round = sizes.length === 0 ? (size: number) => Math.floor(Math.fround(size)) : Math.round;
  return {
    scales: factors,
    sizes: shape.map((size, dim) => round(size * item(factors, dim))),
    roi: [...byDimension((index) => roi[index], 0), ...byDimension((index) => roi[dims.length + index], 1)],
  };
}

function resize(call: Call, given: ResizeInputs, transformation: string, nearestMode: string): Tensor {
  const [x, { sizes, scales, roi }] = [call.input(), resolveAxes(call, given)];
  const filter = call.choice('mode', { nearest: null, linear: 'linear', bilinear: 'linear', cubic: 'cubic' });
  // ONNX Runtime and PyTorch both copy when the scales round to the same shape.
  if (sameItems(sizes, x.shape) && transformation !== 'tf_crop_and_resize') return x;
  const out = onnxResize(
    filter ? toComputeType(x) : x,
    sizes,
    scales,
    Boolean(given.sizes?.length),
    roi,
    transformation,
    filter ?? nearestMode,
    call.number('cubic_coeff_a', -0.75),
    call.flag('antialias'),
    call.flag('exclude_outside'),
    call.number('extrapolation_value', 0),
  );
  return (filter && !isFloating(x.dtype) ? out.round().clamp(...limitsOf(x.dtype)) : out).to(x.dtype);
}

/** Upsample, and the Resize of opset 10, which has the same meaning. */
function upsample(call: Call): Tensor {
  const scales = call.has('height_scale')
    ? [1, 1, call.number('height_scale'), call.number('width_scale')]
    : call.attributeOrInput('scales', 1);
  return resize(call, { scales }, 'asymmetric', 'legacy');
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
  const padding = call.oneOf('padding_mode', ['zeros', 'border', 'reflection']);
  // Every sample of an image with no pixels is outside it.
  if (padding === 'zeros' && x.shape.slice(2).includes(0)) {
    return zeros([...x.shape.slice(0, 2), ...grid.shape.slice(1, -1)], x.dtype, x.device);
  }
  const wide = toComputeType(x);
  return F.gridSample(wide, grid.to(wide.dtype), call.choice('mode', modes), padding, call.flag('align_corners')).to(
    x.dtype,
  );
}

export const sampling: Operators = {
  Resize: withHostInputs([1, 2, 3], (call) => {
    if (call.opset < 11) return upsample(call);
    const given = { roi: call.read(1), scales: call.read(2), sizes: call.read(3) };
    const transformation = call.oneOf('coordinate_transformation_mode', TRANSFORMATIONS);
    return resize(call, given, transformation, call.string('nearest_mode', 'round_prefer_floor'));
  }),
  Upsample: withHostInputs([1], upsample),
  AffineGrid: { ...withHostInputs([1], affineGrid), expands: true },
  GridSample: gridSample,
};
