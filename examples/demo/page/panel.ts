// A section of the page. Its buttons, progress bar and messages are all drawn from one status.
import type { Device } from 'tensorweft';
import type { Status } from '../status.js';
import { Activity, type Task } from './activity.js';
import { device, onDeviceChange } from './devices.js';
import { copyOf, element, milliseconds } from './dom.js';

/**
 * A button never changes its meaning, so a second click cannot undo the first. One of class `start` works only while
 * the panel is idle or has failed, and one of class `stop` only while it is loading or running.
 */
export class Panel {
  readonly #root: HTMLElement;
  readonly #activity = new Activity((status) => this.#render(status));
  readonly #timings = new Map<string, number>();
  #task: Task | undefined;
  #followsDevice = false;

  constructor(id: string) {
    this.#root = document.getElementById(id) as HTMLElement;
    const message = this.find('.report').textContent;
    this.find('.report').replaceChildren(copyOf('status'));
    this.#render({ state: 'idle', message });

    // Unlike `disabled`, this lets a button keep the keyboard's focus.
    const ignoreIfDisabled = (event: Event) => {
      if (!(event.target as Element).closest('[aria-disabled=true]')) return;
      event.preventDefault();
      event.stopPropagation();
    };
    this.#root.addEventListener('click', ignoreIfDisabled, { capture: true });
    this.onClick('.stop', () => this.stop());
    addEventListener('pagehide', () => this.stop());
    onDeviceChange(() => this.#followsDevice && this.#task && this.start(this.#task));
  }

  find<Found extends Element = HTMLElement>(selector: string): Found {
    return this.#root.querySelector(selector) as Found;
  }

  /** Runs `task` in place of whatever the panel is doing. */
  start(task: Task): void {
    [this.#task, this.#followsDevice] = [task, false];
    this.#activity.start(task);
  }

  stop(): void {
    if (!this.#activity.isBusy) return;
    this.#followsDevice = false;
    this.#activity.end({ state: 'idle', message: this.find('.stop').dataset.message ?? 'Stopped.' });
  }

  /** The chosen device. Once a task has asked for it here, the task runs again whenever the switch moves. */
  followDevice(): Device {
    this.#followsDevice = true;
    return device();
  }

  /** Shows the time that the work took in one place, beside its times in others. */
  showTiming(place: string, ms: number): void {
    const chips = [...this.#timings.set(place, ms)].map(([each, time]) => `${each} ${milliseconds(time)}`);
    this.find('.timings').replaceChildren(...chips.sort().map((text) => element('span', text)));
  }

  /** Forgets the times, when the work changes. */
  clearTimings(): void {
    this.#timings.clear();
    this.find('.timings').replaceChildren();
  }

  onClick(selector: string, listener: (button: HTMLElement) => void): void {
    for (const button of this.#root.querySelectorAll<HTMLElement>(selector)) {
      button.addEventListener('click', () => listener(button));
    }
  }

  onSubmit(listener: () => void): void {
    this.find('form').addEventListener('submit', (event) => {
      event.preventDefault();
      listener();
    });
  }

  /** Calls `listener` with the files that are dropped on the panel or chosen in one of its pickers. */
  onFiles(listener: (files: File[]) => void): void {
    const take = (files: FileList | null | undefined) => files?.length && listener([...files]);
    for (const picker of this.#root.querySelectorAll<HTMLInputElement>('[type=file]')) {
      picker.addEventListener('change', () => {
        take(picker.files);
        picker.value = ''; // So that the same file can be chosen again.
      });
    }
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      this.#root.addEventListener(type, (event) => {
        event.preventDefault();
        this.#root.classList.toggle('over', type === 'dragover');
        if (type === 'drop') take(event.dataTransfer?.files);
      });
    }
  }

  #render({ state, message, fraction, details = '' }: Status): void {
    const { isBusy } = this.#activity;
    // A screen reader hears each change of state, but not each step of progress.
    if (state !== this.#root.dataset.state) this.find('.announcement').textContent = message;
    this.#root.dataset.state = state;
    for (const button of this.#root.querySelectorAll('.start, .stop')) {
      button.ariaDisabled = String(button.matches('.start') === isBusy);
    }
    this.find('.message').textContent = message;
    this.find('.details').hidden = !details;
    this.find('.details pre').textContent = details;
    const progress = this.find<HTMLProgressElement>('progress');
    if (fraction === undefined) progress.removeAttribute('value');
    else progress.value = fraction;
  }
}
