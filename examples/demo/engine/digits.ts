// Trains a small convolutional network on MNIST, a few steps at a time, and applies it to drawings.
import * as tw from 'tensorweft';
import { loadNpz } from 'tensorweft/io';

const { nn } = tw;
const F = nn.functional;

const STEPS = 500;
const STEPS_PER_CALL = 5;
const STEPS_PER_TEST = 100;
const BATCH_SIZE = 64;
const PEAK_LEARNING_RATE = 0.006;
/** MNIST's digits fit a 20-pixel box, and are centred by their centre of mass in a 28-pixel image. */
const [BOX, SIDE] = [20, 28];

export interface TrainingReport {
  losses: number[];
  step: number;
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
  accuracy: number | null = null;

  moveTo(device: tw.Device): void {
    if (device === this.device) return;
    this.optimizer.dispose();
    this.optimizer = new tw.optim.Adam(this.net.to(device).parameters());
    this.device = device;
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

  test(images: tw.Tensor, labels: tw.Tensor): void {
    this.accuracy = tw.noGrad(() => this.logits(images).argmax(1).eq(labels.to(this.device)).float().mean().item());
  }

  dispose(): void {
    this.optimizer.dispose();
    this.net.dispose();
  }
}

let data: Record<string, tw.Tensor> | undefined;
let trainer: Trainer | undefined;

/** Takes the next few steps, starting with a new network if the last one has finished. */
export async function train(device: tw.Device, dataUrl: string): Promise<TrainingReport> {
  data ??= await loadNpz(dataUrl);
  const { images, labels, testImages, testLabels } = data;
  if (trainer?.step === STEPS) forgetDigits();
  trainer ??= new Trainer();
  const current = trainer;
  current.moveTo(device);

  return tw.scope(() => {
    const start = performance.now();
    const batches = Array.from({ length: STEPS_PER_CALL }, () => tw.scope(() => current.learn(images, labels)));
    const losses = tw.stack(batches).tolist() as number[];
    const msPerStep = (performance.now() - start) / STEPS_PER_CALL;
    if (current.step % STEPS_PER_TEST === 0) current.test(testImages, testLabels);
    return { losses, msPerStep, step: current.step, steps: STEPS, accuracy: current.accuracy };
  });
}

/** Drops the network, so that training starts again. */
export function forgetDigits(): void {
  trainer?.dispose();
  trainer = undefined;
}

/** Crops, shrinks and centres a [height, width] drawing, as MNIST's digits were preprocessed. */
function likeMnist(ink: tw.Tensor): tw.Tensor {
  const marked = ink.nonzero();
  const [[top, left], [bottom, right]] = [marked.amin(0), marked.amax(0).add(1)].map((at) => at.tolist() as number[]);
  const cropped = ink.at(null, null, `${top}:${bottom}`, `${left}:${right}`);
  const sizes = cropped.shape.slice(2);
  const [height, width] = sizes.map((size) => Math.ceil((size * BOX) / Math.max(...sizes)));
  const small = F.interpolate(cropped, { size: [height, width], mode: 'area' }).at(0, 0);
  const digit = F.pad(small, [0, SIDE - width, 0, SIDE - height]);
  const centre = (across: number) => digit.sum(across).mul(tw.arange(SIDE)).sum().div(digit.sum()).item();
  return digit.roll(
    [centre(1), centre(0)].map((at) => Math.round(SIDE / 2 - at)),
    [0, 1],
  );
}

/** The probability of each digit, or null if there is no network yet or nothing is drawn. */
export function readDigit(drawing: ImageData): number[] | null {
  return tw.scope(() => {
    const ink = tw.fromPixels(drawing, { channels: 4 }).at(3).float();
    const current = trainer;
    if (!current || !ink.any().item()) return null;
    return tw.noGrad(() => current.logits(likeMnist(ink).unsqueeze(0)).at(0).softmax(0).tolist() as number[]);
  });
}
