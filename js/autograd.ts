export { CustomFunction as Function, type FunctionContext } from './custom-function.js';

import { opReturning } from './ops/op.js';
import { byName, flag, kind } from './ops/parameters.js';
import type { Tensor } from './tensor.js';

const oneOrMore = kind<Tensor | readonly Tensor[]>();

/** The gradient of `outputs` for each of `inputs`, leaving every `grad` alone. With `allowUnused`, some may be null. */
export const grad = opReturning<Tensor[]>()(
  'grad',
  [
    oneOrMore('outputs'),
    oneOrMore('inputs'),
    kind<Tensor | readonly (Tensor | null)[]>()('gradOutputs', null),
    flag('retainGraph', null),
    flag('createGraph', false),
    byName(flag('allowUnused', false)),
  ],
  'autograd_grad',
);
