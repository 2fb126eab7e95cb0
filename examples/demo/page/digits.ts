import type { Remote } from 'comlink';
import type { Models } from '../engine/models-worker.js';
import { bar, device, Panel } from './widgets.js';

/** The plot's area within its SVG, which spans losses from 10 down to 0.01. */
const PLOT = { left: 32, width: 364, top: 10, decade: 60, decades: 3 };
const SMOOTHING = 0.9;
const PEN_WIDTH = 24;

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

/** Lets a mouse, a pen or a finger draw on a canvas. */
function makeDrawable(context: CanvasRenderingContext2D, onStroke: () => void): void {
  const { canvas } = context;
  Object.assign(context, { strokeStyle: 'white', lineWidth: PEN_WIDTH, lineCap: 'round', lineJoin: 'round' });
  const extend = ({ offsetX, offsetY }: PointerEvent) => {
    const scale = canvas.width / canvas.clientWidth;
    context.lineTo(offsetX * scale, offsetY * scale);
    context.stroke();
  };
  canvas.addEventListener('pointerdown', (event) => {
    canvas.setPointerCapture(event.pointerId);
    context.beginPath();
    extend(event);
  });
  canvas.addEventListener('pointermove', (event) => canvas.hasPointerCapture(event.pointerId) && extend(event));
  canvas.addEventListener('pointerup', onStroke);
}

/** Sets up the panel that trains a network and reads drawn digits. */
export function setUpDigits(models: Remote<Models>): void {
  const panel = new Panel('digits');
  const button = panel.find('.train');
  const canvas = panel.find<HTMLCanvasElement>('canvas');
  const context = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
  const losses: number[] = [];
  let isTraining = false;

  function showGuess(probabilities: number[] | null): void {
    const shares = probabilities ?? Array<number>(10).fill(0);
    panel.find('.bars').replaceChildren(...shares.map((share, digit) => bar(`${digit}`, share)));
    const advice = losses.length > 0 ? 'Draw a digit in the square.' : 'Train the network, then draw a digit.';
    panel.find('.guess').textContent = probabilities ? `It reads ${shares.indexOf(Math.max(...shares))}.` : advice;
  }

  const guess = async () => showGuess(await models.readDigit(context.getImageData(0, 0, canvas.width, canvas.height)));

  async function train(): Promise<void> {
    let label = 'Resume';
    try {
      while (isTraining) {
        const on = device();
        const report = await models.train(on, new URL('digits.npz', document.baseURI).href);
        const { step, steps, accuracy } = report;
        losses.splice(step - report.losses.length, Infinity, ...report.losses);
        panel.find('.raw').setAttribute('points', points(losses, steps));
        panel.find('.smooth').setAttribute('points', points(smoothed(losses), steps));
        const tested = accuracy === null ? '' : `, ${(100 * accuracy).toFixed(1)}% right on unseen digits`;
        panel.find('.status').textContent = `Step ${step} of ${steps}${tested}`;
        panel.showTiming(on, report.msPerStep);
        await guess();
        if (step === steps) [isTraining, label] = [false, 'Train again'];
      }
    } finally {
      [isTraining, button.textContent] = [false, label];
    }
  }

  button.addEventListener('click', () => {
    isTraining = !isTraining;
    button.textContent = isTraining ? 'Pause' : 'Resume';
    if (isTraining) panel.attempt(train);
  });
  panel.find('.clear').addEventListener('click', () => {
    context.clearRect(0, 0, canvas.width, canvas.height);
    showGuess(null);
  });
  makeDrawable(context, () => isTraining || panel.attempt(guess));
  showGuess(null);
}
