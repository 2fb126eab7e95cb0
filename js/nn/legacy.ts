// PyTorch's two deprecated flags for losses, which hold places in their parameter lists and override `reduction`.
import { toggle } from './options.js';

export const sizeAverage = toggle('sizeAverage', null);
export const reduce = toggle('reduce', null);

/** The reduction that the flags ask for, if either was given. */
export function legacyReduction(averages: unknown = null, reduces: unknown = null): 'none' | 'sum' | 'mean' | null {
  if (averages === null && reduces === null) return null;
  return reduces === false ? 'none' : averages === false ? 'sum' : 'mean';
}
