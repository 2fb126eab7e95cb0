import type { OpRecord } from '../../../test/support/op-cases.js';
import type { Finding, Platform } from '../engine/check.js';
import { failure } from '../status.js';
import type { Job } from './activity.js';
import { DEVICE_NAMES } from './devices.js';
import { counted, makeCopyButton, milliseconds } from './dom.js';
import { downloadJson } from './download.js';
import { Engine } from './engine.js';
import { Panel } from './panel.js';

/** A broken device may fail every case, and a report must still fit in a message. */
const FAILURES_LISTED = 25;

/** The results of one device. */
class Results {
  readonly failures: string[] = [];
  readonly times: string[] = [];
  passed = 0;
  /** Why the check of this device did not come to its end. */
  interruption: string | undefined;

  constructor(
    readonly name: string,
    readonly total: number,
  ) {}

  add(finding: Finding): void {
    if ('workload' in finding) this.times.push(`${finding.workload}: ${milliseconds(finding.ms)}`);
    else if (finding.failure) this.failures.push(finding.failure);
    else this.passed++;
  }

  toString(): string {
    const { name, total, passed, failures, times, interruption } = this;
    const [unlisted, notRun] = [failures.length - FAILURES_LISTED, total - passed - failures.length];
    return [
      `${name}: ${passed} passed, ${failures.length} failed${notRun > 0 ? `, ${notRun} not run` : ''}`,
      ...failures.slice(0, FAILURES_LISTED).map((each) => `FAILED ${each}`),
      ...(unlisted > 0 ? [`and ${unlisted} more`] : []),
      ...times,
      ...(interruption ? [`INTERRUPTED ${interruption}`] : []),
    ].join('\n  ');
  }
}

function heading(version: string, { binary, threads, threadsLimitedBy, webglRenderer, webgpu, warnings }: Platform) {
  return [
    `Tensorweft ${version}`,
    `Browser: ${navigator.userAgent}`,
    `WebAssembly: ${binary}, ${counted(threads, 'thread')}${threadsLimitedBy ? ` (${threadsLimitedBy})` : ''}`,
    `WebGL renderer: ${webglRenderer ?? 'none'}`,
    `WebGPU adapter: ${webgpu?.adapter ?? 'none'}${webgpu?.isSoftware ? ' (software)' : ''}`,
    ...warnings,
  ].join('\n');
}

/** Sets up the panel that checks and times each device, and writes a report. */
export function setUpCheck(platform: Platform): void {
  const [panel, engine] = [new Panel('check'), new Engine('check')];
  const [text, copy] = [panel.find('.findings'), panel.find('.copy')];

  async function check(job: Job): Promise<string> {
    const cases = await downloadJson<OpRecord[]>(job, 'cases.json', 'the cases');
    const all = platform.devices.map((device) => new Results(DEVICE_NAMES[device], cases.length));
    const write = () => text.replaceChildren([heading(text.dataset.version ?? '', platform), ...all].join('\n\n'));
    [text.hidden, copy.hidden] = [false, false];
    write();

    for (const [index, device] of platform.devices.entries()) {
      const results = all[index];
      const onOutput = (finding: Finding) => {
        results.add(finding);
        write();
      };
      try {
        await engine.call(job, (check) => check.examine(device, results.name, cases), { onOutput });
      } catch (error) {
        job.signal.throwIfAborted();
        // A device that crashes is a finding, and no reason to skip the others.
        const { message, details } = failure(error);
        results.interruption = details || message;
        write();
      }
      engine.close();
    }
    const faulty = all.filter(({ failures, interruption }) => failures.length > 0 || interruption);
    if (faulty.length === 0) return `All ${cases.length} cases pass on every device here.`;
    return `Something fails on ${faulty.map(({ name }) => name).join(' and ')}. Please put this report in a bug report.`;
  }

  panel.onClick('.start', () => panel.start(check));
  makeCopyButton(copy, text);
}
