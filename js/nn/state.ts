import { describe, TensorweftError } from '../errors.js';
import { type Arguments, bind, flag, tensor } from '../ops/parameters.js';
import { detach } from '../ops/views.js';
import { keep, takeHandle } from '../runtime/lifetime.js';
import { INTERNAL, Tensor } from '../tensor.js';
import { isPlaceholder, isSkippingInit, makePlaceholder } from './placeholders.js';

const PARAMETER = [tensor('data'), flag('requiresGrad', true)] as const;
const BUFFER = [tensor('data'), flag('persistent', true)] as const;

/** A new leaf's handle, for the elements of `data`. */
function leafHandle(caller: string, data: Tensor, requiresGrad: boolean): number {
  if (!(data instanceof Tensor))
    throw new TensorweftError('INVALID_ARGUMENT', `${caller}: data is ${describe(data)}, but must be a tensor`);
  const leaf = detach(data);
  try {
    return takeHandle(leaf.requiresGrad_(requiresGrad));
  } finally {
    leaf.dispose();
  }
}

/** A tensor that a module trains. It shares the elements of `data`, and outlives any scope. */
export class Parameter extends Tensor {
  /** @internal */
  static readonly parameters = PARAMETER;
  constructor(...args: Arguments<typeof PARAMETER>) {
    const { data, requiresGrad } = bind('Parameter', PARAMETER, args);
    super(INTERNAL, leafHandle('Parameter', data, requiresGrad));
    keep(this);
    if ((isSkippingInit() || isPlaceholder(data)) && this.layout === 'strided') makePlaceholder(this);
  }
}

/** A tensor that a module holds but does not train. It shares the elements of `data`, and outlives any scope. */
export class Buffer extends Tensor {
  /** @internal */
  static readonly parameters = BUFFER;
  /** Whether it is part of the state dict. */
  readonly persistent: boolean;

  constructor(...args: Arguments<typeof BUFFER>) {
    const { data, persistent } = bind('Buffer', BUFFER, args);
    super(INTERNAL, leafHandle('Buffer', data, false));
    this.persistent = persistent;
    keep(this);
  }
}
