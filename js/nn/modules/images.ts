import { flag, ints, kind } from '../../ops/parameters.js';
import { wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { oneOf } from '../options.js';

/** Resizes the dimensions after the channels. */
export class Upsample extends wrapping(F.interpolate, [
  ints('size', null),
  kind<number | readonly number[]>()('scaleFactor', null),
  oneOf('nearest', 'nearest-exact', 'linear', 'bilinear', 'trilinear', 'bicubic', 'area')('mode', 'nearest'),
  flag('alignCorners', null),
  flag('recomputeScaleFactor', null),
]) {}

/** Trades channels for height and width. */
export class PixelShuffle extends wrapping(F.pixelShuffle) {}
/** Trades height and width for channels. */
export class PixelUnshuffle extends wrapping(F.pixelUnshuffle) {}
/** Splits the channels into `groups`, and interleaves those. */
export class ChannelShuffle extends wrapping(F.channelShuffle) {}
/** A column for each position of a kernel over an image. */
export class Unfold extends wrapping(F.unfold) {}
/** An image from the columns of `Unfold`. Where their patches overlap, they are summed. */
export class Fold extends wrapping(F.fold) {}
