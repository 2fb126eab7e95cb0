// Classifies a photo, with a pretrained ResNet-18.
import { parseArgs } from 'node:util';
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { chooseDevice } from '../lib/device.js';
import { downloadLabels, downloadWeights } from './hub.js';
import { loadPhoto } from './photo.js';
import { ResNet18 } from './resnet.js';

const USAGE = 'Usage: npm run classify -- photo.jpg [--weights model.safetensors] [--device cpu|webgpu]';

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { weights: { type: 'string' }, device: { type: 'string' } },
  });
  if (positionals.length !== 1) throw new Error(USAGE);
  await tw.init();
  const photo = await loadPhoto(positionals[0]);
  const device = await chooseDevice(values.device);

  const net = new ResNet18().eval();
  net.loadStateDict(await loadSafetensors(values.weights ?? (await downloadWeights())));
  const probabilities = tw.noGrad(
    () => /** @type {Float32Array} */ (net.to(device).forward(photo.to(device)).softmax(1).toTypedArray()),
  );

  const labels = await downloadLabels().catch((error) =>
    console.warn(`${error.message}\nClasses are shown by number.`),
  );
  const ranked = Array.from(probabilities, (probability, index) => ({ percent: 100 * probability, index }));
  const best = ranked.sort((a, b) => b.percent - a.percent).slice(0, 5);
  console.log(
    best
      .map(({ percent, index }) => `${percent.toFixed(1).padStart(5)}%  ${labels?.[index] ?? `class ${index}`}`)
      .join('\n'),
  );
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
