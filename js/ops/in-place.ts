// The in-place methods, such as `add_`, each derived from the op of the same name.
import * as elementwise from './elementwise.js';
import * as ops from './families.js';
import { inPlaceByCopy, inPlaceOp, inPlaceViewOp, type Op } from './op.js';
import type { Parameters } from './parameters.js';
import * as scattering from './scattering.js';

const NEVER_IN_PLACE = ['isnan', 'isinf', 'isfinite', 'isclose', 'logaddexp', 'maximum', 'minimum'] as const;
const BY_COPY = ['tril', 'triu', 'cumsum', 'cumprod', 'addmm', 'baddbmm'] as const;
const OF_VIEWS = ['squeeze', 'unsqueeze', 'transpose', 't'] as const;

type WithKernel = Exclude<keyof typeof elementwise | keyof typeof scattering, (typeof NEVER_IN_PLACE)[number]>;
type Suffixed<Ops> = { [Each in keyof Ops & string as `${Each}_`]: Ops[Each] };

const withKernel = Object.keys({ ...elementwise, ...scattering }).filter(
  (name) => !(NEVER_IN_PLACE as readonly string[]).includes(name),
);

const derive = (names: readonly string[], make: (name: string, parameters: Parameters) => Op) =>
  names.map((name) => [`${name}_`, make(name, Reflect.get(ops, name).parameters)]);

export const inPlace: Suffixed<Pick<typeof ops, WithKernel | (typeof BY_COPY | typeof OF_VIEWS)[number]>> =
  Object.fromEntries([
    ...derive(withKernel, (name, parameters) => inPlaceOp(`${name}_`, parameters)),
    ...derive(BY_COPY, inPlaceByCopy),
    ...derive(OF_VIEWS, inPlaceViewOp),
  ]);
