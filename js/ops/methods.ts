// Turns ops into Tensor's methods, both at run time and in its type.
import type { Complex } from '../complex.js';
import { Tensor } from '../tensor.js';
import type { Operand } from '../types.js';
import * as families from './families.js';
import { where } from './functions.js';
import { inPlace } from './in-place.js';
import type { Op, Outputs } from './op.js';
import { type Arguments, bind, other, type Parameters, tensor } from './parameters.js';
import * as sparse from './sparse.js';
import { at, type Subscript, setAt } from './subscripts.js';
import * as tensorOnly from './tensor-only.js';

type Method<F> = F extends { parameters: readonly [unknown, ...infer Rest extends Parameters] }
  ? F extends { pairedByDim: true }
    ? <const A extends Arguments<Rest>>(
        ...args: A
      ) => A extends readonly [number, ...unknown[]] | readonly [{ dim: number }] ? families.ValuesAndIndices : Tensor
    : F extends { flags: infer Flags extends string }
      ? <const A extends Arguments<Rest>>(...args: A) => Outputs<A, Rest, Flags>
      : (...args: Arguments<Rest>) => F extends (...args: never) => infer Result ? Result : never
  : never;
type Methods<Ops> = { [Name in keyof Ops]: Method<Ops[Name]> };

const CONVERSIONS = {
  float: 'float32',
  double: 'float64',
  half: 'float16',
  bfloat16: 'bfloat16',
  long: 'int64',
  int: 'int32',
  short: 'int16',
  char: 'int8',
  byte: 'uint8',
  bool: 'bool',
  cpu: 'cpu',
} as const;

export interface TensorMethods
  extends Methods<typeof families>,
    Methods<typeof inPlace>,
    Methods<typeof sparse>,
    Methods<typeof tensorOnly>,
    Record<keyof typeof CONVERSIONS, () => Tensor> {
  /** Python's square brackets: `x[1:, -1]` is `x.at('1:', -1)`. */
  at(...subscripts: Subscript[]): Tensor;
  /** Assignment to square brackets: `x[1:, -1] = y` is `x.setAt(['1:', -1], y)`. It returns this tensor. */
  setAt(indices: Subscript | readonly Subscript[], value: Operand | Complex): this;
  /** This tensor where `condition` is true, and `other` elsewhere. */
  where(...args: Arguments<typeof WHERE_PARAMETERS>): Tensor;
}

const WHERE_PARAMETERS = [tensor('condition'), other] as const;

function install(name: string, method: (this: Tensor, ...args: never[]) => unknown): void {
  Object.defineProperty(Tensor.prototype, name, { value: method, writable: true, configurable: true });
}

function installOp(name: string, op: unknown): void {
  function method(this: Tensor, ...args: unknown[]): unknown {
    return (op as (...args: unknown[]) => unknown)(this, ...args);
  }
  install(name, Object.assign(method, { parameters: (op as Op).parameters }));
}

for (const family of [families, inPlace, sparse, tensorOnly]) {
  for (const [name, op] of Object.entries(family)) installOp(name, op);
}
for (const [name, destination] of Object.entries(CONVERSIONS)) {
  install(name, function () {
    return this.to(destination);
  });
}

install('at', function (...subscripts) {
  return at(this, subscripts);
});
install('setAt', function (indices: unknown, value: Operand) {
  setAt(this, indices, value);
  return this;
});
install('where', function (...args) {
  const { condition, other } = bind('where', WHERE_PARAMETERS, args);
  return where(condition, this, other);
});
