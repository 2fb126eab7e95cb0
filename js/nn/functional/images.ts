import { op } from '../../ops/op.js';
import { flag, input, ints, kind, number, scalar, tensor } from '../../ops/parameters.js';
import { dilation, kernelSize, stride } from '../spatial.js';

export type ResizeMode = 'nearest' | 'nearest-exact' | 'linear' | 'bilinear' | 'trilinear' | 'bicubic' | 'area';
const alignCorners = flag('alignCorners', null);

/** Pads, or if negative crops, before and after the last dimension, then the one before it, and so on. */
export const pad = op('pad', [
  input,
  kind<readonly number[]>()('pad'),
  kind<'constant' | 'reflect' | 'replicate' | 'circular'>()('mode', 'constant'),
  scalar('value', null),
]);
/** Resizes the dimensions after the channels, or any `dims`. */
export const interpolate = op('interpolate', [
  input,
  ints('size', null),
  kind<number | readonly number[]>()('scaleFactor', null),
  kind<ResizeMode>()('mode', 'nearest'),
  alignCorners,
  flag('recomputeScaleFactor', null),
  flag('antialias', false),
  ints('dims', null),
]);
/** Samples images at the coordinates in `grid`, which run from -1 to 1. */
export const gridSample = op('gridSample', [
  input,
  tensor('grid'),
  kind<'bilinear' | 'nearest' | 'bicubic'>()('mode', 'bilinear'),
  kind<'zeros' | 'border' | 'reflection'>()('paddingMode', 'zeros'),
  alignCorners,
]);
/** The grid for `gridSample` that applies a batch of affine matrices, for an output of shape `size`. */
export const affineGrid = op('affineGrid', [tensor('theta'), kind<readonly number[]>()('size'), alignCorners]);
/** Trades channels for height and width. */
export const pixelShuffle = op('pixelShuffle', [input, number('upscaleFactor')]);
/** Trades height and width for channels. */
export const pixelUnshuffle = op('pixelUnshuffle', [input, number('downscaleFactor')]);
/** Splits the channels into `groups`, and interleaves those. */
export const channelShuffle = op('channelShuffle', [input, number('groups')]);
/** A column for each position of a kernel over an image. */
export const unfold = op('unfold', [input, kernelSize, dilation, ints('padding', 0), stride], 'image_columns');
/** An image from the columns of `unfold`. Where their patches overlap, they are summed. */
export const fold = op('fold', [input, ints('outputSize'), kernelSize, dilation, ints('padding', 0), stride]);
