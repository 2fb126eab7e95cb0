import { describe, TensorweftError } from './errors.js';

function checked(name: string, value: unknown): number {
  if (typeof value === 'number') return value;
  throw new TensorweftError('INVALID_ARGUMENT', `Complex: ${name} is ${describe(value)}, but must be a number`);
}

/** One complex number: what `complexItem()` gives, and an operand like any other number. It cannot be changed. */
export class Complex {
  readonly real: number;
  readonly imag: number;

  constructor(real: number, imag = 0) {
    this.real = checked('real', real);
    this.imag = checked('imag', imag);
    Object.freeze(this);
  }

  /** As Python writes it, such as `(1-2j)`. */
  toString(): string {
    const isNegative = this.imag < 0 || Object.is(this.imag, -0);
    return `(${this.real}${isNegative ? '-' : '+'}${Math.abs(this.imag)}j)`;
  }

  /** @internal Otherwise `z * 2` would be NaN, without a word. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint !== 'number') return this.toString();
    throw new TensorweftError('INVALID_ARGUMENT', "Complex: JavaScript's operators do not take one; use real and imag");
  }
}
