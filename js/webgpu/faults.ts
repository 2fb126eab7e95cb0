import type { Fault } from './protocol.js';

/** The errors of the work between two reads. */
interface Period {
  first?: Fault;
  /** Settles when WebGPU has answered for all of that work. */
  checked: Promise<unknown>;
  /** Hears the first error instead, if the read that ended the period could not wait for it. */
  onLateFault?: (fault: Fault) => void;
}

/** Catches the errors of our own calls, and leaves those of a device's other users alone. */
export class FaultWatcher {
  private period: Period = { checked: Promise.resolve() };

  constructor(private readonly device: GPUDevice) {}

  /** Runs calls to WebGPU, and records what they throw or report later. */
  watch(calls: () => void): void {
    const { device, period } = this;
    const record = (code: Fault['code'], error: { message: string } | null) => {
      if (!error || period.first) return;
      period.first = { code, message: error.message.trim() };
      period.onLateFault?.(period.first);
    };
    device.pushErrorScope('internal');
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    try {
      calls();
    } catch (error) {
      record(error instanceof RangeError ? 'OUT_OF_MEMORY' : 'INTERNAL', error as Error);
    }
    // Lack of memory comes first, since it causes validation errors.
    const scopes = [device.popErrorScope(), device.popErrorScope(), device.popErrorScope()];
    period.checked = Promise.all([period.checked, ...scopes] as Promise<GPUError | null>[]).then(
      ([, memory = null, validation, internal = null]) => {
        record('OUT_OF_MEMORY', memory);
        record('INTERNAL', validation ?? internal);
      },
      () => {}, // Some browsers reject once the device is lost, which is reported in its own way.
    );
  }

  /** Ends the period, and gives its first error. */
  async take(): Promise<Fault | undefined> {
    const period = this.restart();
    await period.checked;
    return period.first;
  }

  /** Ends the period, and gives its first error if that is known yet. */
  takeNow(onLateFault: (fault: Fault) => void): Fault | undefined {
    return Object.assign(this.restart(), { onLateFault }).first;
  }

  restart(): Period {
    const ended = this.period;
    this.period = { checked: Promise.resolve() };
    return ended;
  }
}
