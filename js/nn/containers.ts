import { describe, TensorweftError } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { Module } from './module.js';

type Layer = Module & { forward(input: Tensor): Tensor };

/** Feeds each module's result to the next. The modules are its members '0', '1' and so on. */
export class Sequential extends Module {
  readonly [index: number]: Layer;

  constructor(...layers: Layer[]) {
    super();
    for (const layer of layers as unknown[]) {
      if (!(layer instanceof Module))
        throw new TensorweftError('INVALID_ARGUMENT', `Sequential: ${describe(layer)} is not a module`);
    }
    Object.assign(this, layers);
  }

  forward(input: Tensor): Tensor {
    return scope(() => (this.children() as Layer[]).reduce((value, layer) => layer.forward(value), input));
  }
}
