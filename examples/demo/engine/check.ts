// Finds out what this browser offers, and holds its devices to PyTorch's results, as the project's own tests do.
import * as tw from 'tensorweft';
import { type OpRecord, runCase } from '../../../test/support/op-cases.js';
import { time, WORKLOADS } from './benchmark.js';
import { emit, report, start } from './runtime.js';

export interface Platform extends tw.Info {
  devices: tw.Device[];
  webglRenderer: string | undefined;
  /** Why a device is missing, for instance. */
  warnings: string[];
}

/** A case that passed or failed, or the time of a workload. */
export type Finding = { failure: string | null } | { workload: string; ms: number };

export async function survey(): Promise<Platform> {
  const warnings: string[] = [];
  const gl = globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1).getContext('webgl2');
  await tw.init({ webgpu: true, onWarning: (message) => warnings.push(message) });
  const debug = gl?.getExtension('WEBGL_debug_renderer_info');
  const webglRenderer = gl?.getParameter(debug?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return { ...tw.info(), devices: tw.devices(), webglRenderer, warnings };
}

function failureOf(record: OpRecord, device: tw.Device): string | null {
  const [dtype] = Object.keys(record.dtypes);
  let problem: string | null;
  try {
    problem = tw.scope(() => runCase(tw, record, dtype, device, 'contiguous'));
  } catch (error) {
    problem = String(error);
  }
  const operands = JSON.stringify([...record.args, record.named], (_, value) => value?.shape ?? value);
  return problem && `${record.op} ${dtype} ${operands}: ${problem}`;
}

/** Emits each finding as it is made, so that those before a crash are not lost. */
export async function examine(device: tw.Device, deviceName: string, cases: OpRecord[]): Promise<void> {
  await start(device, { onWarning() {} });
  for (const [index, record] of cases.entries()) {
    report({ state: 'running', message: `Checking ${record.op} on ${deviceName}…`, fraction: index / cases.length });
    emit({ failure: failureOf(record, device) } satisfies Finding);
  }
  for (const workload of Object.keys(WORKLOADS)) {
    report({ state: 'running', message: `Timing ${workload} on ${deviceName}…` });
    emit({ workload, ms: await time(workload, device) } satisfies Finding);
  }
}
