// The part of op-cases.js that the demo page's check of a device uses.
import type * as Tensorweft from 'tensorweft';

export interface OpRecord {
  op: string;
  args: unknown[];
  named: Record<string, unknown>;
  /** The outputs' dtypes, for each dtype that the case runs in. */
  dtypes: Record<string, string[]>;
}

export function fitsOnGpu(record: OpRecord, dtype: string): boolean;

export function runCase(
  tw: typeof Tensorweft,
  record: OpRecord,
  dtype: string,
  device: Tensorweft.Device,
  layout: 'contiguous' | 'transposed' | 'offset',
): string | null;
