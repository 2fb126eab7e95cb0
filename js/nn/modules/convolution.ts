import { TensorweftError } from '../../errors.js';
import { type Arguments, bind, ints, kind } from '../../ops/parameters.js';
import { scope } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import type { Ints } from '../../types.js';
import {
  bias,
  type Configured,
  configured,
  fanInUniform,
  newBias,
  newParameter,
  placement,
  type Unary,
} from '../configured.js';
import * as F from '../functional/index.js';
import type { Module } from '../module.js';
import { count, isCount, oneOf, positive } from '../options.js';
import { dilation, kernelSize, namedPadding, type Padding, padding, stride } from '../spatial.js';
import type { Parameter } from '../state.js';

const groups = positive('groups', 1);
const SIZES = [count('inChannels'), count('outChannels'), kernelSize, stride] as const;
const paddingMode = oneOf('zeros', 'reflect', 'replicate', 'circular')('paddingMode', 'zeros');
const CONVOLUTION = [...SIZES, namedPadding, dilation, groups, bias, paddingMode, ...placement] as const;
const TRANSPOSED = [
  ...SIZES,
  padding,
  ints('outputPadding', 0),
  groups,
  bias,
  dilation,
  oneOf('zeros')('paddingMode', 'zeros'),
  ...placement,
] as const;

const SIZING = [kind<readonly number[]>()('outputSize', null)] as const;

/** As in PyTorch, the sizes have an item for each dimension, however they were given. */
interface Kernel {
  weight: Parameter;
  bias: Parameter | null;
  kernelSize: readonly number[];
  stride: readonly number[];
  dilation: readonly number[];
}

interface Resizing {
  outputPadding: readonly number[];
  /** With a stride, several sizes of output are possible, and `outputSize` chooses one. */
  forward(input: Tensor, ...outputSize: Arguments<typeof SIZING>): Tensor;
}

interface Geometry {
  kernelSize: Ints;
  stride: Ints;
  dilation: Ints;
  padding: Padding | 'same' | 'valid';
  outputPadding?: Ints;
}

const along = <T>(values: T | readonly T[], dim: number): T =>
  Array.isArray(values) ? values[values.length === 1 ? 0 : dim] : (values as T);
const eachDim = <T>(spatial: number, value: (dim: number) => T): T[] =>
  Array.from({ length: spatial }, (_, dim) => value(dim));

/** How far the kernel extends past its first element. */
const reach = ({ kernelSize, dilation }: Geometry, dim: number) => (along(kernelSize, dim) - 1) * along(dilation, dim);

function margins(geometry: Geometry, dim: number): readonly number[] {
  const { padding } = geometry;
  if (padding === 'same') return [Math.floor(reach(geometry, dim) / 2), Math.ceil(reach(geometry, dim) / 2)];
  const sides = padding === 'valid' ? 0 : along<Ints>(padding, dim);
  return typeof sides === 'object' ? sides : [sides, sides];
}

function problemWith(spatial: number) {
  return (options: Geometry & { inChannels: number; outChannels: number; groups: number }): string | false => {
    const { inChannels, outChannels, groups, padding, stride, outputPadding } = options;
    const fits = (value: unknown, accepts: (item: unknown) => boolean) =>
      [1, spatial].includes([value].flat().length) && [value].flat().every(accepts);
    const misfit = (['kernelSize', 'stride', 'dilation'] as const).find(
      (name) => !fits(options[name], (size) => isCount(size) && size > 0),
    );
    if (misfit) return `${misfit} must be a positive integer or ${spatial} of them`;
    const isMargin = (side: unknown) =>
      isCount(side) || (Array.isArray(side) && side.length === 2 && side.every(isCount));
    const names = outputPadding === undefined ? ['same', 'valid'] : [];
    if (!names.includes(padding as string) && !fits(padding, isMargin))
      return [
        `padding must be a size, ${spatial} sizes or [before, after] pairs`,
        ...names.map((name) => `'${name}'`),
      ].join(', or ');
    if (!fits(outputPadding ?? 0, isCount)) return `outputPadding must be a size or ${spatial} of them`;
    if (padding === 'same' && [stride].flat().some((step) => step > 1)) return "padding 'same' needs a stride of 1";
    const splits = inChannels % groups === 0 && outChannels % groups === 0;
    return !splits && `${inChannels} and ${outChannels} channels do not split into ${groups} groups`;
  };
}

function spellOut(geometry: Geometry, spatial: number): void {
  for (const name of ['kernelSize', 'stride', 'dilation', 'padding', 'outputPadding'] as const) {
    const given = geometry[name];
    if (given !== undefined && typeof given !== 'string')
      Reflect.set(
        geometry,
        name,
        eachDim(spatial, (dim) => along<Ints>(given, dim)),
      );
  }
}

/** Expands each size option to one value for each dimension, and makes its weight and bias. */
function addKernel(module: Module & Geometry & { outChannels: number }, channels: number[], spatial: number): void {
  spellOut(module, spatial);
  const shape = channels.concat(module.kernelSize);
  const fill = fanInUniform(shape.slice(1).reduce((inputs, size) => inputs * size));
  Object.assign(module, {
    weight: newParameter(module, shape, fill),
    bias: newBias(module, [module.outChannels], fill),
  });
}

function convolution(spatial: number, convolve: typeof F.conv1d): Configured<typeof CONVOLUTION, Kernel & Unary> {
  return class extends (configured(CONVOLUTION, problemWith(spatial)) as Configured<typeof CONVOLUTION, Kernel>) {
    constructor(...args: Arguments<typeof CONVOLUTION>) {
      super(...args);
      addKernel(this, [this.outChannels, this.inChannels / this.groups], spatial);
    }

    forward(input: Tensor): Tensor {
      const { weight, bias, stride, dilation, groups, paddingMode: mode } = this;
      if (mode === 'zeros') return convolve(input, weight, bias, stride, this.padding, dilation, groups);
      const lastFirst = eachDim(spatial, (dim) => margins(this, dim))
        .reverse()
        .flat();
      return scope(() => convolve(F.pad(input, lastFirst, mode), weight, bias, stride, 0, dilation, groups));
    }
  };
}

/** The `outputPadding` that makes a transposed convolution end in `outputSize`. */
function paddingToReach(caller: string, geometry: Geometry, sizes: number[], outputSize: readonly number[]): number[] {
  return sizes.map((size, dim) => {
    const step = along(geometry.stride, dim);
    const smallest = margins(geometry, dim).reduce(
      (rest, side) => rest - side,
      (size - 1) * step + reach(geometry, dim) + 1,
    );
    const extra = (outputSize.at(dim - sizes.length) ?? Number.NaN) - smallest;
    if (extra >= 0 && extra < step) return extra;
    const range = `spatial dimension ${dim} can be from ${smallest} to ${smallest + step - 1}`;
    throw new TensorweftError('SHAPE_MISMATCH', `${caller}: outputSize is [${outputSize.join(', ')}], but ${range}`);
  });
}

function transposed(
  spatial: number,
  convolve: typeof F.convTranspose1d,
): Configured<typeof TRANSPOSED, Kernel & Resizing> {
  return class extends (configured(TRANSPOSED, problemWith(spatial)) as Configured<typeof TRANSPOSED, Kernel>) {
    declare outputPadding: readonly number[];

    constructor(...args: Arguments<typeof TRANSPOSED>) {
      super(...args);
      addKernel(this, [this.inChannels, this.outChannels / this.groups], spatial);
    }

    forward(input: Tensor, ...args: Arguments<typeof SIZING>): Tensor {
      const { outputSize } = bind(this.constructor.name, SIZING, args);
      const extra = outputSize
        ? paddingToReach(this.constructor.name, this, input.shape.slice(-spatial), outputSize)
        : this.outputPadding;
      return convolve(input, this.weight, this.bias, this.stride, this.padding, extra, this.groups, this.dilation);
    }
  };
}

/** Convolves [batch, channels, length]. */
export class Conv1d extends convolution(1, F.conv1d) {}
/** Convolves [batch, channels, height, width]. */
export class Conv2d extends convolution(2, F.conv2d) {}
/** Convolves [batch, channels, depth, height, width]. */
export class Conv3d extends convolution(3, F.conv3d) {}
/** The transpose of `Conv1d`. */
export class ConvTranspose1d extends transposed(1, F.convTranspose1d) {}
/** The transpose of `Conv2d`. */
export class ConvTranspose2d extends transposed(2, F.convTranspose2d) {}
/** The transpose of `Conv3d`. */
export class ConvTranspose3d extends transposed(3, F.convTranspose3d) {}
