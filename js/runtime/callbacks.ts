// Lets C++ call a JavaScript function of tensors. bindings/callback.h is the other end.
import type { Tensor } from '../tensor.js';
import { callback, nativeFunction } from './message.js';
import { native } from './native.js';

const takeArguments = nativeFunction<[], Tensor[]>('callback_arguments', 'backward');
const giveResults = nativeFunction<[(Tensor | null)[]], null>('callback_results', 'backward');

/**
 * Hands `body` to the next call into C++ that takes a function. Each run of it happens inside `enter`, whose scope
 * therefore owns the arguments.
 */
export function passFunction(
  caller: string,
  enter: (run: () => null) => unknown,
  body: (tensors: Tensor[]) => (Tensor | null)[],
): void {
  native(caller).module.setNextCallback(callback(() => enter(() => giveResults(body(takeArguments())))));
}
