// Hooks on tensors' gradients.
import { describe } from './errors.js';
import { refuse } from './ops/parameters.js';
import { passFunction } from './runtime/callbacks.js';
import { guard, isTracing } from './runtime/guards.js';
import { DISPOSE, Handle, inCallersScope, requireSynchronous } from './runtime/lifetime.js';
import { nativeFunction } from './runtime/message.js';
import type { Tensor } from './tensor.js';

/** What registering a hook gives. */
export interface RemovableHandle {
  /** Stops the hook from being called. A second call does nothing. */
  remove(): void;
  [Symbol.dispose](): void;
}

const register = nativeFunction<[Tensor], number>('register_hook', 'registerHook');
const unregister = nativeFunction<[number], null>('remove_hook', 'remove');
const giveUpTrace = nativeFunction<[reason: string], null>('give_up_trace', 'compile');

/** Counts the changes to leaves' hooks. Other tensors' hooks cannot be reached from a compiled function that replays. */
const leafHooks = { changes: 0 };

/** Makes the trace under way, if any, depend on which leaves have hooks. */
export function guardHooks(): void {
  guard(leafHooks, 'changes', () => leafHooks.changes);
}

export function registerHook(tensor: Tensor, hook: (gradient: Tensor) => unknown): RemovableHandle {
  if (typeof hook !== 'function') refuse('registerHook', `hook is ${describe(hook)}, but must be a function`);
  const change = Number(tensor.isLeaf);
  passFunction(
    'registerHook',
    (run) => inCallersScope(null, run),
    ([gradient]) => {
      if (isTracing()) giveUpTrace("runs a tensor's hook");
      const result = requireSynchronous('registerHook', hook(gradient as Tensor));
      // An arrow function such as `(g) => list.push(g)` returns something without meaning to.
      return [result instanceof Handle ? (result as Tensor) : null];
    },
  );
  const id = register(tensor);
  leafHooks.changes += change;
  const remove = () => {
    unregister(id);
    leafHooks.changes += change;
  };
  return { remove, [DISPOSE]: remove } as RemovableHandle;
}
