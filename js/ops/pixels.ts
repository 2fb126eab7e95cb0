// Images, as [channels, height, width] like torchvision's.
import { describe, TensorweftError } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { uploadImage } from '../runtime/webgl.js';
import { Tensor } from '../tensor.js';
import { type Device, isFloating } from '../types.js';
import { copyImage } from '../webgpu/buffers.js';
import { full } from './creation.js';
import { tensor } from './data.js';
import { customOp } from './op.js';
import { device, input, kind, refuse } from './parameters.js';

/** Anything shaped like an `ImageData`: four bytes to a pixel. */
export interface Pixels {
  data: Uint8ClampedArray | Uint8Array;
  width: number;
  height: number;
}

/** A canvas in a page, or off screen. */
export type Canvas = HTMLCanvasElement | OffscreenCanvas;

const bindImage = nativeFunction<[number, number, 'webgl'], Tensor>('bind_image', 'fromPixels');

/** The size of the picture itself, not of the element that shows it. */
function sizeOf(source: unknown): [width: number, height: number] {
  const image = Object(source) as Record<string, number | undefined>;
  const width = image.videoWidth ?? image.displayWidth ?? image.naturalWidth ?? image.width;
  const height = image.videoHeight ?? image.displayHeight ?? image.naturalHeight ?? image.height;
  if (width && height) return [width, height];
  return refuse('fromPixels', `${describe(source)} has no pixels; an image or a video must have loaded`);
}

/** Draws the whole of a picture on a new canvas of the given size. */
function rasterize(source: TexImageSource, width: number, height: number): OffscreenCanvasRenderingContext2D {
  if (typeof OffscreenCanvas === 'undefined')
    refuse('fromPixels', 'there is no canvas here; give { data, width, height }');
  const context = new OffscreenCanvas(width, height).getContext('2d') as OffscreenCanvasRenderingContext2D;
  context.drawImage(source as CanvasImageSource, 0, 0, width, height);
  return context;
}

/**
 * Whether a GPU is sure to see `width` × `height` pixels in the source. It uploads a picture as it is stored, without
 * the scaling that displays it, and it draws an SVG or a rotated photo at the size of its element.
 */
function uploadsUnscaled(source: TexImageSource, width: number, height: number): boolean {
  if ('videoWidth' in source) return false; // A video element does not say whether its pixels are square.
  if ('visibleRect' in source) {
    const { visibleRect, rotation, flip } = source as VideoFrame & { rotation?: number; flip?: boolean };
    return visibleRect?.width === width && visibleRect.height === height && !rotation && !flip;
  }
  const mayHaveDensity = 'srcset' in source && (source.srcset !== '' || source.parentElement?.localName === 'picture');
  return !mayHaveDensity && source.width === width && source.height === height;
}

function pixelsOf(source: Pixels | TexImageSource, width: number, height: number): Pixels['data'] {
  if ('data' in source) {
    const data = source.data as Pixels['data'];
    if (data?.BYTES_PER_ELEMENT === 1 && data.length === 4 * width * height) return data;
    refuse('fromPixels', `data must be a typed array of 4 bytes for each of ${width} × ${height} pixels`);
  }
  return rasterize(source, width, height).getImageData(0, 0, width, height).data;
}

/** A [height, width, 4] tensor that the browser fills without passing the pixels through JavaScript, where it can. */
function uploadPixels(source: TexImageSource, width: number, height: number, device: Device): Tensor | undefined {
  const picture = () => (uploadsUnscaled(source, width, height) ? source : rasterize(source, width, height).canvas);
  if (device === 'webgpu') return copyImage(picture(), width, height);
  if (device !== 'webgl') return undefined;
  const rgba = bindImage(height, width, 'webgl');
  uploadImage(picture(), width, height);
  return rgba;
}

/** A `uint8` [channels, height, width] tensor of an image, canvas, video, video frame or `ImageData`: the first `channels` of RGBA. */
export const fromPixels = customOp(
  'fromPixels',
  [{ ...kind<Pixels | TexImageSource>()('source'), takesObject: true }, kind<1 | 3 | 4>()('channels', 3), device],
  (values) =>
    scope((): Tensor => {
      const [source, channels, device] = values as [Pixels | TexImageSource, number, Device];
      if (![1, 3, 4].includes(channels)) refuse('fromPixels', 'channels must be 1, 3 or 4');
      const [width, height] = sizeOf(source);
      const rgba =
        ('data' in source ? undefined : uploadPixels(source, width, height, device)) ??
        tensor(pixelsOf(source, width, height), { shape: [height, width, 4], dtype: 'uint8', device });
      return rgba.narrow(2, 0, channels).permute(2, 0, 1).contiguous();
    }),
);

/** The RGBA pixels of an image of 1, 3 or 4 channels, also drawn on `canvas` if given. Floats run from 0 to 1, and integers to 255. */
export const toPixels = customOp(
  'toPixels',
  [input, kind<Canvas>()('canvas', null)],
  async (values): Promise<Pixels> => {
    const [image, canvas] = values as [Tensor, Canvas | null];
    if (!(image instanceof Tensor)) refuse('toPixels', `input is ${describe(image)}, but must be a tensor`);
    const [channels = 0, height = 0, width = 0, ...extra] = image.ndim === 2 ? [1, ...image.shape] : image.shape;
    if (![1, 3, 4].includes(channels) || !width || !height || extra.length > 0) {
      throw new TensorweftError(
        'SHAPE_MISMATCH',
        `toPixels: shape [${image.shape.join(', ')}] is not [1, 3 or 4, height, width]`,
      );
    }
    const { reading } = scope(() => {
      const levels = image
        .detach()
        .float()
        .mul(image.dtype === 'bool' || isFloating(image.dtype) ? 255 : 1);
      const rgba = full([height, width, 4], 255, 'uint8', image.device);
      rgba.permute(2, 0, 1).narrow(0, 0, Math.max(channels, 3)).copy_(levels.round().clamp(0, 255));
      return { reading: rgba.read() };
    });
    const data = new Uint8ClampedArray((await reading).buffer as ArrayBuffer);
    if (canvas) {
      Object.assign(canvas, { width, height });
      const context = (canvas as OffscreenCanvas).getContext('2d');
      if (!context) refuse('toPixels', "the canvas is in use by a context other than '2d'");
      context.putImageData(new ImageData(data, width, height), 0, 0);
    }
    return { data, width, height };
  },
);
