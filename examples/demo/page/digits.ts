import type { Training } from '../engine/digits.js';
import { Activity, type Job } from './activity.js';
import { DEVICE_NAMES, device } from './devices.js';
import { bar } from './dom.js';
import { download } from './download.js';
import { Engine, LET_IT_FINISH } from './engine.js';
import { Panel } from './panel.js';
import { Sketch } from './sketch.js';

const DATA = 'digits.npz';
/** The plot's area within its SVG, which spans losses from 10 down to 0.01. */
const PLOT = { left: 32, width: 364, top: 10, decade: 60, decades: 3 };
const SMOOTHING = 0.9;

function points(losses: number[], steps: number): string {
  const y = (loss: number) => PLOT.top + PLOT.decade * Math.min(1 - Math.log10(loss), PLOT.decades);
  return losses.map((loss, step) => `${PLOT.left + (PLOT.width * step) / steps},${y(loss)}`).join(' ');
}

function smoothed(losses: number[]): number[] {
  let average = losses[0];
  return losses.map((loss) => {
    average = SMOOTHING * average + (1 - SMOOTHING) * loss;
    return average;
  });
}

function progressOf({ losses, steps, accuracy }: Training): string {
  const tested = accuracy === null ? '' : `, ${(100 * accuracy).toFixed(1)}% right on unseen digits`;
  return `Step ${losses.length} of ${steps}${tested}.`;
}

/** Sets up the panel that trains a network and reads drawn digits. */
export function setUpDigits(): void {
  const [panel, engine] = [new Panel('digits'), new Engine('digits')];
  const reading = new Activity(({ state, message }) => {
    if (state !== 'running') panel.find('.guess').textContent = message;
  });
  const sketch = new Sketch(panel.find('canvas'), () => reading.start(read));
  let isFinished = false;
  let samplesShown = 0;

  async function read(job: Job): Promise<string> {
    const { strokes } = sketch;
    const canRead = engine.holds(DATA) && strokes.length > 0;
    const shares: number[] = canRead
      ? await engine.call(job, (digits) => digits.read(strokes), LET_IT_FINISH)
      : Array(10).fill(0);
    panel.find('.bars').replaceChildren(...shares.map((share, digit) => bar(`${digit}`, share)));
    if (canRead) return `It reads ${shares.indexOf(Math.max(...shares))}.`;
    return engine.holds(DATA) ? 'Draw a digit in the square.' : 'Train the network, then draw a digit in the square.';
  }

  function show({ losses, steps }: Training): void {
    isFinished = losses.length === steps;
    panel.find('.train').textContent = isFinished ? 'Train again' : 'Resume';
    panel.find('.raw').setAttribute('points', points(losses, steps));
    panel.find('.smooth').setAttribute('points', points(smoothed(losses), steps));
  }

  async function train(job: Job): Promise<string> {
    if (!engine.holds(DATA)) {
      const data = await download(job, DATA, 'the digits');
      await engine.load(job, [DATA], (digits) => digits.load(data));
    } else if (isFinished) {
      await engine.call(job, (digits) => digits.forget(), LET_IT_FINISH);
    }
    for (;;) {
      const on = device();
      const training = await engine.call(job, (digits) => digits.train(on), LET_IT_FINISH);
      show(training);
      panel.showTiming(DEVICE_NAMES[on], training.msPerStep);
      reading.start(read);
      if (isFinished) return progressOf(training);
      job.show({ state: 'running', message: progressOf(training), fraction: training.losses.length / training.steps });
    }
  }

  panel.onClick('.train', () => panel.start(train));
  panel.onClick('.clear', () => sketch.clear());
  // Steps of 3 visit all ten digits, in no obvious order.
  panel.onClick('.sample', () => sketch.showSample((3 * ++samplesShown) % 10));
  reading.start(read);
}
