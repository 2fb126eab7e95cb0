import { count, oneOf, options, positive, ruled, toggle } from './nn/options.js';
import { type Arguments, number } from './ops/parameters.js';

const DEFAULT = { precision: 4, threshold: 1000, edgeitems: 3, linewidth: 80 };
const PROFILES = {
  default: DEFAULT,
  short: { ...DEFAULT, precision: 2, edgeitems: 2 },
  full: { ...DEFAULT, threshold: Infinity },
};

/** The most digits that JavaScript will format. */
const MAX_PRECISION = 100;
const isPrecision = (value: unknown) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MAX_PRECISION;

const OPTIONS = [
  ruled(count, `an integer from 0 to ${MAX_PRECISION}`, isPrecision)('precision', null),
  ruled(number, 'a number, 0 or more', (value) => typeof value === 'number' && value >= 0)('threshold', null),
  positive('edgeitems', null),
  positive('linewidth', null),
  oneOf('default', 'short', 'full')('profile', null),
  toggle('sciMode', null),
] as const;

export const printOptions = { ...DEFAULT, sciMode: null as boolean | null };

/**
 * Sets how tensors are printed. One with over `threshold` elements shows only `edgeitems` at each end of a dimension.
 * As in PyTorch, `sciMode` goes back to being chosen for each tensor unless it is given.
 */
export function setPrintoptions(...args: Arguments<typeof OPTIONS>): void {
  const { profile, sciMode, ...sizes } = options('setPrintoptions', OPTIONS, args);
  const given = Object.entries(sizes).filter(([, value]) => value !== null);
  Object.assign(printOptions, profile && PROFILES[profile], Object.fromEntries(given), { sciMode });
}
