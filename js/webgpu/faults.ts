import type { Fault } from './protocol.js';

/** The errors of the work between two reads. */
interface Period {
  first?: Fault;
  /** Settles when WebGPU has answered for all of that work, and for all before it. */
  checked: Promise<unknown>;
  /** Hears the first error instead, if the read that ended the period could not wait for it. */
  onLateFault?: (fault: Fault) => void;
}

/** Outermost first. */
const FILTERS = ['internal', 'validation', 'out-of-memory'] as const;

function record(period: Period, code: Fault['code'], error: { message: string } | null | undefined): void {
  if (!error || period.first) return;
  period.first = { code, message: error.message.trim() };
  period.onLateFault?.(period.first);
}

/** Catches the errors of our own calls, and leaves those of a device's other users alone. */
export class FaultWatcher {
  /** Whether the program uses the device too. Our error scopes then close after each call, and otherwise at each read. */
  isShared = false;
  private period: Period = { checked: Promise.resolve() };
  private areScopesOpen = false;

  constructor(private readonly device: GPUDevice) {}

  share(): void {
    this.isShared = true;
    this.closeScopes();
  }

  /** Runs calls to WebGPU, and records what they throw or report later. */
  watch(calls: () => void): void {
    if (!this.areScopesOpen) for (const filter of FILTERS) this.device.pushErrorScope(filter);
    this.areScopesOpen = true;
    try {
      calls();
    } catch (error) {
      record(this.period, error instanceof RangeError ? 'OUT_OF_MEMORY' : 'INTERNAL', error as Error);
    }
    if (this.isShared) this.closeScopes();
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
    this.closeScopes();
    const ended = this.period;
    this.period = { checked: ended.checked };
    return ended;
  }

  private closeScopes(): void {
    if (!this.areScopesOpen) return;
    this.areScopesOpen = false;
    const { device, period } = this;
    const scopes = Promise.all(FILTERS.map(() => device.popErrorScope()));
    period.checked = Promise.all([scopes, period.checked]).then(
      ([[memory, validation, internal]]) => {
        // Lack of memory comes first, since it causes validation errors.
        record(period, 'OUT_OF_MEMORY', memory);
        record(period, 'INTERNAL', validation ?? internal);
      },
      () => {}, // Some browsers reject once the device is lost, which is reported in its own way.
    );
  }
}
