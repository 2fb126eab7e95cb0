// Trains a small convolutional network on handwritten digits.
import { Presets, SingleBar } from 'cli-progress';
import * as tw from 'tensorweft';
import { loadDigits } from './digits.js';

const BATCH_SIZE = 64;
const PEAK_LEARNING_RATE = 0.005;
const { nn } = tw;

await tw.init();
const { binary, threads } = tw.info();
console.log(`Tensorweft is running ${binary}.wasm on ${threads} thread${threads === 1 ? '' : 's'}.`);

tw.manualSeed(0);
const net = new nn.Sequential(
  new nn.Conv2d(1, 8, 5),
  new nn.MaxPool2d(2),
  new nn.ReLU(),
  new nn.Conv2d(8, 16, 5),
  new nn.MaxPool2d(2),
  new nn.ReLU(),
  new nn.Flatten(),
  new nn.Linear(16 * 4 * 4, 64),
  new nn.ReLU(),
  new nn.Linear(64, 10),
);
const optimizer = new tw.optim.Adam(net.parameters());

/** @param {tw.Tensor} images */
const predict = (images) => net.forward(images.div(255));

// One pass over the training set, which comes already shuffled.
const training = loadDigits('train');
const steps = Math.floor(training.labels.size(0) / BATCH_SIZE);
const format = 'Training {bar} {value}/{total} batches, loss {loss}';
const progress = new SingleBar({ format, stream: process.stdout, noTTYOutput: true }, Presets.shades_classic);
const started = performance.now();
progress.start(steps, 0, { loss: '?' });
for (let step = 0; step < steps; step++) {
  for (const group of optimizer.paramGroups) group.lr = PEAK_LEARNING_RATE * (1 - step / steps);
  tw.scope(() => {
    const batch = `${step * BATCH_SIZE}:${(step + 1) * BATCH_SIZE}`;
    const loss = nn.functional.crossEntropy(predict(training.images.at(batch)), training.labels.at(batch));
    optimizer.zeroGrad();
    loss.backward();
    optimizer.step();
    progress.increment({ loss: loss.item().toFixed(3) });
  });
  await new Promise(setImmediate); // The bar draws from the event loop.
}
progress.stop();

const heldOut = loadDigits('t10k');
const accuracy = tw.noGrad(() =>
  tw.scope(() => predict(heldOut.images).argmax(1).eq(heldOut.labels).float().mean().item()),
);
const seconds = ((performance.now() - started) / 1000).toFixed(1);
console.log(`Accuracy on ${heldOut.labels.size(0)} held-out digits: ${(100 * accuracy).toFixed(2)}% (${seconds} s)`);
