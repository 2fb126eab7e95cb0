// Classifies a picture, with a pretrained ResNet-18.
import * as tw from 'tensorweft';
import { loadSafetensors, loadTorch } from 'tensorweft/io';
import { ResNet18 } from '../../classify/resnet.js';
import { explaining, readBack, report, start } from './runtime.js';

const SIZE = 224;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];
const GUESSES = 5;

export interface Classification {
  guesses: { index: number; probability: number }[];
  ms: number;
}

let net: ResNet18;
let readyOn: tw.Device | undefined;
const predict = tw.compile((image: tw.Tensor) => tw.noGrad(() => net.forward(image.unsqueeze(0)).at(0).softmax(0)));

/** Loads the weights of a safetensors file, or of one that `torch.save` wrote. */
export async function load(weights: File): Promise<void> {
  report({ state: 'loading', message: `Reading ${weights.name}…` });
  await start('cpu');
  await explaining(`${weights.name} is damaged, or does not hold a ResNet-18 with 1,000 classes.`, async () => {
    const state = await (weights.name.toLowerCase().endsWith('.safetensors') ? loadSafetensors : loadTorch)(weights);
    net = new ResNet18().eval();
    // torchvision's oldest files have no counts of batches, and inference needs none.
    const counts = Object.entries(net.stateDict()).filter(([key]) => key.endsWith('num_batches_tracked'));
    net.loadStateDict({ ...Object.fromEntries(counts), ...state });
    for (const tensor of Object.values(state)) tensor.dispose();
  });
}

/** A square centre crop of a picture, at the model's size. */
function crop(picture: ImageBitmap): OffscreenCanvas {
  const canvas = new OffscreenCanvas(SIZE, SIZE);
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  const side = Math.min(picture.width, picture.height);
  context.fillStyle = 'white';
  context.fillRect(0, 0, SIZE, SIZE);
  context.imageSmoothingQuality = 'high';
  context.drawImage(picture, (picture.width - side) / 2, (picture.height - side) / 2, side, side, 0, 0, SIZE, SIZE);
  return canvas;
}

/** The likeliest classes. */
export async function classify(picture: ImageBitmap, device: tw.Device): Promise<Classification> {
  const square = crop(picture);
  picture.close();
  const infer = () =>
    readBack(() => {
      const perChannel = (values: number[]) => tw.tensor(values, { device, shape: [3, 1, 1] });
      return predict(tw.fromPixels(square, { device }).div(255).sub(perChannel(MEAN)).div(perChannel(DEVIATION)));
    });
  // The first run traces the model, and the first replay may compile shaders, so their times would mislead.
  if (readyOn !== device) {
    report({ state: 'running', message: 'Compiling the model…' });
    await start(device);
    readyOn = undefined;
    net.to(device);
    for (let run = 0; run < 2; run++) await infer();
    readyOn = device;
  }
  const began = performance.now();
  const probabilities = await infer();
  const ms = performance.now() - began;
  const guesses = probabilities.map((probability, index) => ({ index, probability }));
  return { guesses: guesses.sort((a, b) => b.probability - a.probability).slice(0, GUESSES), ms };
}
