import { proxy, type Remote, transfer } from 'comlink';
import type { Models } from '../engine/models-worker.js';
import { bar, device, onDeviceChange, Panel } from './widgets.js';

const megabytes = (bytes: number) => Math.round(bytes / 1e6);

/** Sets up the panel that classifies a photo or the webcam's picture. */
export function setUpPhoto(models: Remote<Models>): void {
  const panel = new Panel('photo');
  const [image, video] = [panel.find<HTMLImageElement>('img'), panel.find<HTMLVideoElement>('video')];
  const [progress, status] = [panel.find<HTMLProgressElement>('progress'), panel.find('.status')];
  const button = panel.find('.webcam');
  let camera: MediaStream | null = null;

  async function classify(source: HTMLImageElement | HTMLVideoElement): Promise<void> {
    const [picture, on] = [await createImageBitmap(source), device()];
    let isWaiting = true;
    const showProgress = (loaded: number, total: number) => {
      if (!isWaiting) return; // Progress comes on its own channel, so it can arrive after the result.
      Object.assign(progress, { hidden: false, max: total, value: loaded });
      status.textContent = `Downloaded ${megabytes(loaded)} of ${megabytes(total)} MB`;
    };
    try {
      const { guesses, ms } = await models.classify(transfer(picture, [picture]), on, proxy(showProgress));
      panel.find('.bars').replaceChildren(...guesses.map(({ label, probability }) => bar(label, probability)));
      panel.showTiming(on, ms);
    } finally {
      [isWaiting, progress.hidden, status.textContent] = [false, true, ''];
    }
  }

  function showCamera(stream: MediaStream | null): void {
    for (const track of camera?.getTracks() ?? []) track.stop();
    [camera, video.srcObject, video.hidden] = [stream, stream, !stream];
    button.textContent = stream ? 'Stop the webcam' : 'Use the webcam';
  }

  async function watch(): Promise<void> {
    const opening = navigator.mediaDevices?.getUserMedia({ video: { facingMode: 'environment' } });
    const stream = await opening?.catch(() => null);
    if (!stream) throw new Error('There is no webcam, or this page is not allowed to use it.');
    showCamera(stream);
    try {
      await video.play();
      while (camera) await classify(video);
    } catch (error) {
      if (camera) throw error; // An error after the camera was stopped is only the interruption.
    } finally {
      showCamera(null);
    }
  }

  async function open(file: File): Promise<void> {
    URL.revokeObjectURL(image.src);
    [image.src, image.hidden] = [URL.createObjectURL(file), true];
    panel.find('.bars').replaceChildren();
    await image.decode().catch(() => {
      throw new Error(`This browser cannot read ${file.name} as a photo. Try a JPEG or a PNG.`);
    });
    image.hidden = false;
    await classify(image);
  }

  button.addEventListener('click', () => (camera ? showCamera(null) : panel.attempt(watch)));
  panel.onFiles(([file]) => {
    showCamera(null);
    panel.attempt(() => open(file));
  });
  onDeviceChange(() => camera || image.hidden || panel.attempt(() => classify(image)));
}
