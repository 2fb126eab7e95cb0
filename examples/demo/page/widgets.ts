// The parts that the panels share. Strings are never inserted as HTML, since some comes from a visitor's files.
import type { Device } from 'tensorweft';

const DEVICE_NAMES: Record<Device, string> = { cpu: 'CPU', webgl: 'WebGL', webgpu: 'WebGPU' };

/** An element with children. */
export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The device that the switch is set to. */
export const device = (): Device => document.querySelector<HTMLInputElement>('#device :checked')?.value as Device;

/** Calls `listener` whenever the switch is moved. */
export function onDeviceChange(listener: () => void): void {
  document.querySelector('#device')?.addEventListener('change', listener);
}

/** A duration to about three digits. */
export const milliseconds = (ms: number): string => `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** A row of a bar chart, whose `share` is from 0 to 1. */
export function bar(label: string, share: number, value = `${Math.round(100 * share)}%`): HTMLLIElement {
  const row = element('li', element('span', label), element('span', value));
  row.title = label;
  row.style.setProperty('--share', `${100 * share}%`);
  return row;
}

/** A section of the page, with its line for errors and its timings. */
export class Panel {
  readonly #root: HTMLElement;
  readonly #timings = new Map<Device, number>();
  #queue = Promise.resolve();

  constructor(id: string) {
    this.#root = document.getElementById(id) as HTMLElement;
  }

  find<Found extends Element = HTMLElement>(selector: string): Found {
    return this.#root.querySelector(selector) as Found;
  }

  /** Runs `task` after those before it, marking the panel as busy and showing any error. */
  attempt(task: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(async () => {
      this.find('.error').textContent = '';
      this.#root.ariaBusy = 'true';
      await task().catch((error) => {
        this.find('.error').textContent = error.message;
      });
      this.#root.ariaBusy = 'false';
    });
    return this.#queue;
  }

  /** Shows a device's time beside the other device's. */
  showTiming(device: Device, ms: number): void {
    const chips = [...this.#timings.set(device, ms)].map(
      ([each, time]) => `${DEVICE_NAMES[each]} ${milliseconds(time)}`,
    );
    this.find('.timings').replaceChildren(...chips.sort().map((text) => element('span', text)));
  }

  /** Forgets the times, when the work changes. */
  clearTimings(): void {
    this.#timings.clear();
    this.find('.timings').replaceChildren();
  }

  /** Calls `listener` with the files that are dropped on the panel or chosen in its picker. */
  onFiles(listener: (files: File[]) => void): void {
    const [zone, picker] = [this.find('.drop'), this.find<HTMLInputElement>('.drop input')];
    const take = (files: FileList | null | undefined) => files?.length && listener([...files]);
    picker.addEventListener('change', () => {
      take(picker.files);
      picker.value = ''; // So that the same file can be chosen again.
    });
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      this.#root.addEventListener(type, (event) => {
        event.preventDefault();
        zone.classList.toggle('over', type === 'dragover');
        if (type === 'drop') take(event.dataTransfer?.files);
      });
    }
  }
}
