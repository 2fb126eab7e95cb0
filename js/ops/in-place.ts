// The in-place methods, such as `add_`, each derived from the op of the same name.
import * as aliases from './aliases.js';
import * as elementwise from './elementwise.js';
import * as ops from './families.js';
import { inPlaceByCopy, inPlaceOp, inPlaceViewOp, nativeNameOf, type Op } from './op.js';
import type { Parameters } from './parameters.js';
import * as scattering from './scattering.js';

/** The C++ of these ops can write in place, except for those that are listed below. */
const CANDIDATES = { ...aliases, ...elementwise, ...scattering };
const NEVER_IN_PLACE = [
  'fmax',
  'fmin',
  'ger',
  'hardshrink',
  'isclose',
  'isfinite',
  'isinf',
  'isnan',
  'isneginf',
  'isposinf',
  'logaddexp',
  'logaddexp2',
  'maximum',
  'minimum',
  'moveaxis',
  'positive',
  'signbit',
] as const;
const BY_COPY = [
  'addbmm',
  'addmm',
  'addmv',
  'addr',
  'baddbmm',
  'cumprod',
  'cumsum',
  'maskedScatter',
  'mvlgamma',
  'renorm',
  'tril',
  'triu',
] as const;
const OF_VIEWS = ['asStrided', 'squeeze', 'swapaxes', 'swapdims', 't', 'transpose', 'unsqueeze'] as const;

type Name =
  Exclude<keyof typeof CANDIDATES, (typeof NEVER_IN_PLACE)[number]> | (typeof BY_COPY | typeof OF_VIEWS)[number];
type Suffixed<Ops> = { [Each in keyof Ops & string as `${Each}_`]: Ops[Each] };

const listed: readonly string[] = [...NEVER_IN_PLACE, ...BY_COPY, ...OF_VIEWS];
const withKernel = Object.keys(CANDIDATES).filter((name) => !listed.includes(name));

function derive(names: readonly string[], make: (name: string, parameters: Parameters, nativeName: string) => Op) {
  return names.map((name) => {
    const original: Op = Reflect.get(ops, name);
    return [`${name}_`, make(`${name}_`, original.parameters, nativeNameOf(original))];
  });
}

export const inPlace: Suffixed<Pick<typeof ops, Name>> = Object.fromEntries([
  ...derive(withKernel, (name, parameters, nativeName) => inPlaceOp(name, parameters, `${nativeName}_`)),
  ...derive(BY_COPY, inPlaceByCopy),
  ...derive(OF_VIEWS, inPlaceViewOp),
]);
