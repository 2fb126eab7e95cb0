import { describe } from '../errors.js';
import { amount, isCount, oneOf, ruled, toggle } from '../nn/options.js';
import { type Arguments, kind, number, type Values } from '../ops/parameters.js';
import { NativeFunction } from '../runtime/message.js';
import { type Algorithm, always, defaultsOf } from './algorithm.js';
import { Optimizer, type Params } from './optimizer.js';

const coefficients = ruled(
  kind<readonly number[]>(),
  'three finite numbers',
  (value) => Array.isArray(value) && value.length === 3 && value.every(Number.isFinite),
);

const OPTIONS = [
  amount('lr', 1e-3),
  amount('weightDecay', 0.1),
  amount('momentum', 0.95),
  toggle('nesterov', true),
  coefficients('nsCoefficients', [3.4445, -4.775, 2.0315]),
  amount('eps', 1e-7),
  ruled(number, 'an integer from 0 to 99', (value) => isCount(value) && value < 100)('nsSteps', 5),
  oneOf('original', 'match_rms_adamw')('adjustLrFn', null),
] as const;
export type MuonOptions = Values<typeof OPTIONS>;
const muonStep = new NativeFunction('muon_step', 'step');

const muon: Algorithm<MuonOptions> = {
  name: 'Muon',
  parameters: OPTIONS,
  slots: { momentum_buffer: always },
  problem(_options, params) {
    const other = params.find(({ ndim, layout }) => ndim !== 2 || layout !== 'strided');
    return (
      !!other &&
      `it trains only dense matrices; give the parameter of shape ${describe(other.shape)} to another optimiser`
    );
  },
  step(group) {
    // These choose the commands, so a trace must depend on them.
    const { nsSteps, nesterov, adjustLrFn } = group.paramGroup;
    const numbers = [...group.numbers('lr', 'weightDecay', 'momentum', 'eps'), group.numbers('nsCoefficients')];
    muonStep.call([group.members, ...numbers, nsSteps, nesterov, adjustLrFn === 'match_rms_adamw']);
  },
};

/** Momentum for matrices, with each update made nearly orthogonal by Newton-Schulz iteration. */
export class Muon extends Optimizer<MuonOptions> {
  /** @internal */
  static readonly parameters = OPTIONS;
  constructor(params: Params<MuonOptions>, ...options: Arguments<typeof OPTIONS>) {
    super(params, defaultsOf(muon, options));
  }
}
