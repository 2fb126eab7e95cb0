// Turns ops into Tensor's methods, both at run time and in its type.
import { NativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import type { DType, Operand } from '../types.js';
import * as elementwise from './elementwise.js';
import { where } from './functions.js';
import * as indexing from './indexing.js';
import { inPlaceByCopy, inPlaceOp, inPlaceViewOp, type Op, type Outputs } from './op.js';
import * as ordering from './ordering.js';
import { type Arguments, bind, other, type Parameters, tensor } from './parameters.js';
import * as products from './products.js';
import * as rearranging from './rearranging.js';
import * as reductions from './reductions.js';
import * as sampling from './sampling.js';
import * as scattering from './scattering.js';
import * as sparse from './sparse.js';
import * as tensorOnly from './tensor-only.js';
import * as views from './views.js';

/**
 * An index, a slice such as '1:-1:2' or '::-1', '...' for all the remaining dimensions, null for a new dimension, or a
 * tensor of indices or of bools.
 */
export type Subscript = number | string | null | Tensor;

type Method<F> = F extends { parameters: readonly [unknown, ...infer Rest extends Parameters] }
  ? F extends { pairedByDim: true }
    ? <const A extends Arguments<Rest>>(
        ...args: A
      ) => A extends readonly [number, ...unknown[]] | readonly [{ dim: number }] ? ordering.ValuesAndIndices : Tensor
    : F extends { flags: infer Flags extends string }
      ? <const A extends Arguments<Rest>>(...args: A) => Outputs<A, Rest, Flags>
      : (...args: Arguments<Rest>) => F extends (...args: never) => infer Result ? Result : never
  : never;
type Methods<Ops> = { [Name in keyof Ops]: Method<Ops[Name]> };
type InPlaceMethods<Ops> = { [Name in keyof Ops & string as `${Name}_`]: Method<Ops[Name]> };

const CONVERSIONS = {
  float: 'float32',
  double: 'float64',
  half: 'float16',
  bfloat16: 'bfloat16',
  long: 'int64',
  int: 'int32',
  bool: 'bool',
} as const;

export interface TensorMethods
  extends Methods<typeof elementwise>,
    InPlaceMethods<Omit<typeof elementwise, NeverInPlace>>,
    Methods<typeof indexing>,
    Methods<typeof ordering>,
    Methods<typeof rearranging>,
    Methods<typeof sampling>,
    Methods<typeof scattering>,
    InPlaceMethods<typeof scattering & Pick<typeof rearranging, 'tril' | 'triu'>>,
    InPlaceMethods<Pick<typeof products, 'addmm' | 'baddbmm'>>,
    InPlaceMethods<Pick<typeof reductions, 'cumsum' | 'cumprod'> & typeof VIEW_OPS>,
    Methods<typeof products>,
    Methods<typeof reductions>,
    Methods<typeof sparse>,
    Methods<typeof tensorOnly>,
    Methods<typeof views>,
    Record<keyof typeof CONVERSIONS, () => Tensor> {
  /** Python's square brackets: `x[1:, -1]` is `x.at('1:', -1)`. */
  at(...subscripts: Subscript[]): Tensor;
  /** Assignment to square brackets: `x[1:, -1] = y` is `x.setAt(['1:', -1], y)`. It returns this tensor. */
  setAt(indices: Subscript | readonly Subscript[], value: Operand): this;
  /** This tensor where `condition` is true, and `other` elsewhere. */
  where(...args: Arguments<typeof WHERE_PARAMETERS>): Tensor;
}

const WHERE_PARAMETERS = [tensor('condition'), other] as const;
const NEVER_IN_PLACE = ['isnan', 'isinf', 'isfinite', 'isclose', 'logaddexp', 'maximum', 'minimum'] as const;
const VIEW_OPS = { squeeze: views.squeeze, unsqueeze: views.unsqueeze, transpose: views.transpose, t: views.t };
type NeverInPlace = (typeof NEVER_IN_PLACE)[number];

function install(name: string, method: (this: Tensor, ...args: never[]) => unknown): void {
  Object.defineProperty(Tensor.prototype, name, { value: method, writable: true, configurable: true });
}

function installOp(name: string, op: unknown): void {
  function method(this: Tensor, ...args: unknown[]): unknown {
    return (op as (...args: unknown[]) => unknown)(this, ...args);
  }
  install(name, Object.assign(method, { parameters: (op as Op).parameters }));
}

for (const family of [
  elementwise,
  indexing,
  ordering,
  products,
  rearranging,
  reductions,
  sampling,
  scattering,
  sparse,
  tensorOnly,
  views,
]) {
  for (const [name, op] of Object.entries(family)) installOp(name, op);
}
for (const [name, op] of Object.entries({ ...elementwise, ...scattering })) {
  if (!NEVER_IN_PLACE.includes(name as NeverInPlace))
    installOp(`${name}_`, inPlaceOp(`${name}_`, (op as unknown as Op).parameters));
}
for (const [name, op] of Object.entries({
  tril: rearranging.tril,
  triu: rearranging.triu,
  cumsum: reductions.cumsum,
  cumprod: reductions.cumprod,
  addmm: products.addmm,
  baddbmm: products.baddbmm,
})) {
  installOp(`${name}_`, inPlaceByCopy(name, op.parameters));
}
for (const [name, op] of Object.entries(VIEW_OPS)) installOp(`${name}_`, inPlaceViewOp(name, op.parameters));
for (const [name, dtype] of Object.entries<DType>(CONVERSIONS)) {
  install(name, function () {
    return this.to(dtype);
  });
}

const at = new NativeFunction<Tensor>('at', 'at', ['input', 'the indices']);
install('at', function (...subscripts) {
  return at.call([this, subscripts]);
});
const setAt = new NativeFunction('set_at', 'setAt', ['input', 'indices', 'value']);
install('setAt', function (indices: unknown, value: Operand) {
  setAt.call([this, indices, value]);
  return this;
});
install('where', function (...args) {
  const { condition, other } = bind('where', WHERE_PARAMETERS, args);
  return where(condition, this, other);
});
