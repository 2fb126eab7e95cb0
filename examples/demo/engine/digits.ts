// Trains a small convolutional network on MNIST, a few steps at a time, and applies it to drawings.
import * as tw from 'tensorweft';
import { loadNpz } from 'tensorweft/io';
import { drawStrokes, type Stroke } from '../strokes.js';
import { explaining, readBack, start } from './runtime.js';

const { nn } = tw;
const F = nn.functional;

const STEPS = 500;
/** A call takes about this long, or one step. That spreads the wait for a GPU, and lets the page interrupt soon. */
const MS_PER_CALL = 100;
const STEPS_PER_TEST = 100;
const BATCH_SIZE = 64;
const PEAK_LEARNING_RATE = 0.006;
/** MNIST's digits fit a 20-pixel box, and are centred by their centre of mass in a 28-pixel image. */
const [BOX, SIDE] = [20, 28];
/** About the width of their strokes, in pixels. */
const PEN_WIDTH = 2.4;
/** A drawing is rendered this many times too large, and then shrunk. */
const OVERSAMPLING = 4;

export interface Training {
  /** The loss of each step so far. */
  losses: number[];
  steps: number;
  msPerStep: number;
  /** The latest accuracy on the test set. */
  accuracy: number | null;
}

class Trainer {
  readonly net = new nn.Sequential(
    new nn.Conv2d(1, 8, 5),
    new nn.MaxPool2d(2),
    new nn.ReLU(),
    new nn.Conv2d(8, 16, 5),
    new nn.MaxPool2d(2),
    new nn.ReLU(),
    new nn.Flatten(),
    new nn.Linear(16 * 4 * 4, 10),
  );
  optimizer = new tw.optim.Adam(this.net.parameters());
  device: tw.Device = 'cpu';
  step = 0;
  readonly losses: number[] = [];
  msPerStep = Infinity;
  accuracy: number | null = null;

  moveTo(device: tw.Device): void {
    if (device === this.device) return;
    this.optimizer.dispose();
    this.optimizer = new tw.optim.Adam(this.net.to(device).parameters());
    [this.device, this.msPerStep] = [device, Infinity];
  }

  /** Logits for [count, 28, 28] images with values from 0 to 255. */
  logits(images: tw.Tensor): tw.Tensor {
    return this.net.forward(images.to(this.device).div(255).unsqueeze(1));
  }

  learn(images: tw.Tensor, labels: tw.Tensor): tw.Tensor {
    const batch = tw.randint(labels.size(0), [BATCH_SIZE]);
    const loss = F.crossEntropy(this.logits(images.at(batch)), labels.at(batch).long().to(this.device));
    for (const group of this.optimizer.paramGroups) group.lr = PEAK_LEARNING_RATE * (1 - this.step / STEPS);
    this.optimizer.zeroGrad();
    loss.backward();
    this.optimizer.step();
    this.step++;
    return loss.detach();
  }

  async test(images: tw.Tensor, labels: tw.Tensor): Promise<void> {
    const isRight = () => this.logits(images).argmax(1).eq(labels.to(this.device));
    [this.accuracy] = await readBack(() => tw.noGrad(isRight).float().mean());
  }

  dispose(): void {
    this.optimizer.dispose();
    this.net.dispose();
  }
}

let data: Record<string, tw.Tensor>;
let trainer: Trainer;

export async function load(file: Blob): Promise<void> {
  await start('cpu');
  data = await explaining('The digits did not arrive whole. Check the connection, and try again.', () => loadNpz(file));
  trainer = new Trainer();
}

/** Replaces the network with an untrained one. Nothing else discards it. */
export function forget(): void {
  trainer.dispose();
  trainer = new Trainer();
}

/** Takes the next few steps, if any are left. */
export async function train(device: tw.Device): Promise<Training> {
  const { images, labels, testImages, testLabels } = data;
  if (trainer.step < STEPS) {
    await start(device);
    trainer.moveTo(device);
    const untilTest = STEPS_PER_TEST - (trainer.step % STEPS_PER_TEST);
    const length = Math.min(Math.floor(MS_PER_CALL / trainer.msPerStep) || 1, untilTest);
    const began = performance.now();
    const step = () => tw.scope(() => trainer.learn(images, labels));
    trainer.losses.push(...(await readBack(() => tw.stack(Array.from({ length }, step)))));
    trainer.msPerStep = (performance.now() - began) / length;
    if (trainer.step % STEPS_PER_TEST === 0) await trainer.test(testImages, testLabels);
  }
  const { losses, msPerStep, accuracy } = trainer;
  return { losses, msPerStep, accuracy, steps: STEPS };
}

/** Redraws strokes to fill MNIST's box, with its pen. Enlarging a small drawing's pixels would make a blot of it. */
function render(strokes: Stroke[]): OffscreenCanvas {
  const points = tw.tensor(strokes.flat(), 'float32');
  const [[left, top], [right, bottom]] = [points.amin(0), points.amax(0)].map((corner) => corner.tolist() as number[]);
  const scale = (BOX - PEN_WIDTH) / Math.max(right - left, bottom - top, 1);
  const canvas = new OffscreenCanvas(SIDE * OVERSAMPLING, SIDE * OVERSAMPLING);
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.translate(canvas.width / 2, canvas.height / 2);
  context.scale(scale * OVERSAMPLING, scale * OVERSAMPLING);
  context.translate(-(left + right) / 2, -(top + bottom) / 2);
  drawStrokes(context, strokes, PEN_WIDTH / scale);
  return canvas;
}

/** A drawing as a [28, 28] image, preprocessed as MNIST's digits were. */
function likeMnist(strokes: Stroke[]): tw.Tensor {
  const ink = tw.fromPixels(render(strokes), { channels: 4 }).at('3:').float();
  const digit = F.avgPool2d(ink, OVERSAMPLING).at(0);
  const centre = (across: number) => digit.sum(across).mul(tw.arange(SIDE)).sum().item() / (digit.sum().item() || 1);
  return digit.roll(
    [centre(1), centre(0)].map((at) => Math.round(SIDE / 2 - at)),
    [0, 1],
  );
}

/** The probability of each digit. */
export function read(strokes: Stroke[]): Promise<number[]> {
  return readBack(() => tw.noGrad(() => trainer.logits(likeMnist(strokes).unsqueeze(0)).softmax(1)));
}
