// Turns ONNX Runtime's tensors into Tensorweft's. They are known by their members, because packages often make them
// with another copy of the class.
import type { Tensor as OrtTensor } from 'onnxruntime-common';
import { describe } from '../errors.js';
import { fromGpuBuffer, type Tensor } from '../index.js';
import { fail, quoted, shapeText, within } from '../onnx/errors.js';
import type { Feeds, Strings, ValueInfo } from '../onnx/index.js';
import { dtypeOf, fromElements } from './elements.js';
import { GpuTensor } from './gpu-tensor.js';
import { ResidentTensor } from './resident.js';

export const isOrtTensor = (value: unknown): value is OrtTensor =>
  typeof Object(value).type === 'string' && Array.isArray(Object(value).dims);

/** The element type of an input or an output, if the model declares one. */
export const typeOf = ({ kind, dtype }: ValueInfo) => (kind === 'strings' ? 'string' : dtype) as OrtTensor.Type | null;

function copyIn(feed: OrtTensor): Tensor {
  const { dims: shape, location = 'cpu' } = feed;
  const dtype = dtypeOf(feed.type);
  if (location === 'none') fail('DISPOSED', 'it was disposed');
  if (location === 'gpu-buffer') return fromGpuBuffer(feed.gpuBuffer as GPUBuffer, { shape, dtype });
  if (!location.startsWith('cpu')) fail('UNSUPPORTED', `the location ${describe(location)} is not supported`);
  const { data } = feed;
  if (!ArrayBuffer.isView(data)) fail('INVALID_ARGUMENT', `its data is ${describe(data)}, but must be a typed array`);
  return fromElements(data, shape, dtype);
}

function check(input: ValueInfo, feed: unknown): asserts feed is OrtTensor {
  const [type, { shape }] = [typeOf(input), input];
  if (feed === undefined) fail('INVALID_ARGUMENT', 'it is missing from the feeds');
  if (!isOrtTensor(feed)) fail('INVALID_ARGUMENT', `it is ${describe(feed)}, but must be a Tensor`);
  if (type && feed.type !== type) fail('INVALID_DTYPE', `it is ${feed.type}, but must be ${type}`);
  // The model checks the rest, but knows nothing of `freeDimensionOverrides`.
  if (shape?.some((size, dim) => typeof size === 'number' && size !== feed.dims[dim])) {
    fail('SHAPE_MISMATCH', `it has shape ${shapeText(feed.dims)}, but must have ${shapeText(shape)}`);
  }
}

function toTensor(input: ValueInfo, feed: unknown): Tensor {
  check(input, feed);
  const tensor = ResidentTensor.open(feed) ?? GpuTensor.open(feed) ?? copyIn(feed);
  // ONNX Runtime does not check the rank of a scalar, and callers such as Silero's give it the shape [1].
  return input.shape?.length === 0 && tensor.numel() === 1 ? tensor.reshape([]) : tensor;
}

function toStrings(input: ValueInfo, feed: unknown): Strings {
  check(input, feed);
  return { data: Array.from(feed.data as string[]), shape: [...feed.dims] };
}

/** What the model takes for one input. Call it in a scope. */
export function toFeed(input: ValueInfo, feed: unknown): Feeds[string] {
  try {
    if (input.kind === 'strings') return toStrings(input, feed);
    if (input.kind === 'map') return feed as Feeds[string];
    const isSequence = input.kind === 'sequence' && Array.isArray(feed);
    return isSequence ? feed.map((member) => toTensor({ ...input, shape: null }, member)) : toTensor(input, feed);
  } catch (error) {
    throw within(`the input ${quoted(input.name)}`, error);
  }
}
