// Trains a small convolutional network on handwritten digits.
import { parseArgs } from 'node:util';
import { Presets, SingleBar } from 'cli-progress';
import * as tw from 'tensorweft';
import { chooseDevice } from '../lib/device.js';
import { loadDigits } from './digits.js';
import { newNetwork } from './network.js';

const BATCH_SIZE = 64;
const PEAK_LEARNING_RATE = 0.005;
const { DataLoader, TensorDataset } = tw.utils.data;

await tw.init();
const { values } = parseArgs({ options: { device: { type: 'string' } } });
const device = await chooseDevice(values.device).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
const { binary, threads } = tw.info();
console.log(`Tensorweft is running ${binary}.wasm on ${threads} thread${threads === 1 ? '' : 's'}.`);

tw.manualSeed(0);
const net = newNetwork().to(device);
const optimizer = new tw.optim.Adam(net.parameters(), { lr: PEAK_LEARNING_RATE });

/** @param {tw.Tensor} images */
const predict = (images) => net.forward(images.to(device).div(255));

// Train for one epoch.
const training = loadDigits('train');
const batches = new DataLoader(new TensorDataset(training.images, training.labels), BATCH_SIZE, { shuffle: true });
const schedule = new tw.optim.lrScheduler.LambdaLR(optimizer, (step) => 1 - step / batches.length);
const format = 'Training {bar} {value}/{total} batches, loss {loss}';
const progress = new SingleBar({ format, stream: process.stdout, noTTYOutput: true }, Presets.shades_classic);
const started = performance.now();
progress.start(batches.length, 0, { loss: '?' });
for (const [images, labels] of batches) {
  tw.scope(() => {
    const loss = tw.nn.functional.crossEntropy(predict(images), labels.to(device));
    optimizer.zeroGrad();
    loss.backward();
    optimizer.step();
    progress.increment({ loss: loss.item().toFixed(3) });
  });
  schedule.step();
  await new Promise(setImmediate); // Yield to the event loop, so that the progress bar can draw.
}
progress.stop();

const heldOut = loadDigits('t10k');
const accuracy = tw.noGrad(() =>
  tw.scope(() => predict(heldOut.images).argmax(1).eq(heldOut.labels.to(device)).float().mean().item()),
);
const seconds = ((performance.now() - started) / 1000).toFixed(1);
console.log(`Accuracy on ${heldOut.labels.size(0)} held-out digits: ${(100 * accuracy).toFixed(2)}% (${seconds} s)`);
