// Classifies a picture, with a pretrained ResNet-18.
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { ResNet18 } from '../../classify/resnet.js';

const WEIGHTS = 'https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors';
/** timm's repository lacks the names of ImageNet's classes, which this configuration lists. */
const LABELS = 'https://huggingface.co/microsoft/resnet-50/resolve/main/config.json';
const SIZE = 224;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];

export interface Classification {
  guesses: { label: string; probability: number }[];
  ms: number;
}

type OnProgress = (loaded: number, total: number) => void;

async function load(onProgress: OnProgress) {
  const response = await fetch(LABELS).catch(() => null);
  if (!response?.ok) throw new Error(`Could not download ${LABELS}. Check the connection, and try again.`);
  const labels: Record<number, string> = (await response.json()).id2label;
  const state = await loadSafetensors(WEIGHTS, {
    onProgress: ({ loaded, total }) => onProgress(loaded, total ?? loaded),
  });
  const net = new ResNet18().eval();
  net.loadStateDict(state);
  for (const tensor of Object.values(state)) tensor.dispose();
  const predict = tw.compile((image: tw.Tensor) => tw.noGrad(() => net.forward(image.unsqueeze(0)).at(0).softmax(0)));
  return { net, predict, labels, readyOn: null as tw.Device | null };
}

let loading: ReturnType<typeof load> | undefined;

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

/** The five likeliest classes. The first call downloads the model, and a call after a failure tries again. */
export async function classify(
  picture: ImageBitmap,
  device: tw.Device,
  onProgress: OnProgress,
): Promise<Classification> {
  const square = crop(picture);
  picture.close();
  loading ??= load(onProgress).catch((error) => {
    forgetPhotoModel();
    throw error;
  });
  const model = await loading;
  const { net, predict, labels } = model;

  const infer = () => {
    const perChannel = (values: number[]) => tw.tensor(values, { device, shape: [3, 1, 1] });
    const image = tw.fromPixels(square, { device }).div(255).sub(perChannel(MEAN)).div(perChannel(DEVIATION));
    return predict(image)
      .to('cpu')
      .topk(5)
      .map((part) => part.tolist() as number[]);
  };
  // The first run traces the model, and the first replay may compile shaders, so their times would mislead.
  if (model.readyOn !== device) {
    net.to(device);
    for (let run = 0; run < 2; run++) tw.scope(infer);
    model.readyOn = device;
  }
  const start = performance.now();
  const [probabilities, classes] = tw.scope(infer);
  const guesses = classes.map((index, rank) => ({ label: labels[index], probability: probabilities[rank] }));
  return { guesses, ms: performance.now() - start };
}

/** Drops the model, so that it is loaded again. */
export function forgetPhotoModel(): void {
  loading = undefined;
}
