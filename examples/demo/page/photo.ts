import { transfer } from 'comlink';
import type { Device } from 'tensorweft';
import { Problem } from '../status.js';
import type { Job, Task } from './activity.js';
import { DEVICE_NAMES, device } from './devices.js';
import { bar } from './dom.js';
import { download, downloadJson, hubUrl } from './download.js';
import { Engine, LET_IT_FINISH } from './engine.js';
import { Panel } from './panel.js';

const WEIGHTS = hubUrl('timm/resnet18.a1_in1k', 'model.safetensors');
/** timm's repository lacks the names of ImageNet's classes, which this configuration lists. */
const LABELS = hubUrl('microsoft/resnet-50', 'config.json');
const WEIGHTS_FILE = /\.(safetensors|pth?|bin)$/i;
/** The longest side of the picture that is shown and classified. */
const MAX_SIDE = 960;

type Labels = Record<number, string>;

function snapshot(source: CanvasImageSource, width: number, height: number): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement('canvas'), { role: 'img', ariaLabel: 'Your picture' });
  const scale = Math.min(1, MAX_SIDE / Math.max(width, height));
  [canvas.width, canvas.height] = [width, height].map((side) => Math.ceil(side * scale));
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  context.imageSmoothingQuality = 'high';
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas;
}

async function decode(file: File): Promise<HTMLCanvasElement> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    // A vector drawing need have no size of its own.
    return snapshot(image, image.naturalWidth || MAX_SIDE, image.naturalHeight || MAX_SIDE);
  } catch {
    throw new Problem(`This browser cannot read ${file.name} as a photo. Try a JPEG or a PNG.`);
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** Shows the webcam in `video` for as long as `job` lasts, even if the visitor allows it only afterwards. */
async function openCamera(job: Job, video: HTMLVideoElement): Promise<MediaStream> {
  job.show({ state: 'loading', message: 'Waiting for the webcam…' });
  try {
    const opening = navigator.mediaDevices.getUserMedia({ video: { facingMode: 'environment' } });
    job.signal.addEventListener('abort', async () => {
      [video.hidden, video.srcObject] = [true, null];
      for (const track of (await opening.catch(() => null))?.getTracks() ?? []) track.stop();
    });
    const stream = await job.wait(opening);
    [video.hidden, video.srcObject] = [false, stream];
    await job.wait(video.play());
    return stream;
  } catch (cause) {
    throw new Problem('There is no webcam, or this page is not allowed to use it.', cause);
  }
}

/** Sets up the panel that classifies a photo or the webcam's picture. */
export function setUpPhoto(): void {
  const [panel, engine] = [new Panel('photo'), new Engine('photo')];
  const video = panel.find<HTMLVideoElement>('video');
  let weights: File | undefined;
  let labels: Labels | undefined;
  let shown: HTMLCanvasElement | undefined;

  /** A picture and its labels change only together. */
  function show(picture: HTMLCanvasElement | undefined, bars: HTMLElement[] = []): void {
    shown = picture;
    panel.find('.picture').replaceChildren(picture ?? '');
    panel.find('.bars').replaceChildren(...bars);
  }

  async function prepare(job: Job, chosen = weights): Promise<void> {
    if (engine.holds(chosen)) return;
    // A visitor's own weights must work offline, where the classes then have only numbers.
    labels ??= await downloadJson<{ id2label?: Labels }>(job, LABELS, "the classes' names").then(
      (config) => config?.id2label,
      (error) => (chosen && !job.signal.aborted ? undefined : Promise.reject(error)),
    );
    const file = chosen ?? new File([await download(job, WEIGHTS, 'ResNet-18')], 'model.safetensors');
    await engine.load(job, [file], (photo) => photo.load(file));
    weights = file;
  }

  async function classify(job: Job, picture: HTMLCanvasElement, on: Device): Promise<string> {
    const bitmap = await job.wait(createImageBitmap(picture));
    const sent = transfer(bitmap, [bitmap]);
    const { guesses, ms } = await engine.call(job, (photo) => photo.classify(sent, on), LET_IT_FINISH);
    const names = guesses.map(({ index }) => labels?.[index] ?? `Class ${index}`);
    show(
      picture,
      guesses.map(({ probability }, rank) => bar(names[rank], probability)),
    );
    panel.showTiming(DEVICE_NAMES[on], ms);
    return `The likeliest is ${names[0].split(',')[0]}.`;
  }

  function open(files: File[]): Task {
    const newWeights = files.find(({ name }) => WEIGHTS_FILE.test(name));
    const photo = files.find((file) => file !== newWeights);
    return async (job) => {
      show(photo ? undefined : shown);
      if (photo) show(await job.wait(decode(photo)));
      await prepare(job, newWeights);
      if (!shown) return `Using the weights in ${weights?.name}. Now choose a photo.`;
      job.show({ state: 'running', message: 'Classifying…' });
      return classify(job, shown, panel.followDevice());
    };
  }

  async function watch(job: Job): Promise<string> {
    show(undefined);
    const stream = await openCamera(job, video);
    await prepare(job);
    while (stream.active) {
      job.show({ state: 'running', message: 'Watching through the webcam.' });
      await classify(job, snapshot(video, video.videoWidth, video.videoHeight), device());
      // This rests between frames, and while the page is hidden.
      await job.wait(new Promise(requestAnimationFrame));
    }
    throw new Problem('The webcam was disconnected.');
  }

  panel.onClick('.webcam', () => panel.start(watch));
  panel.onFiles((files) => panel.start(open(files)));
}
