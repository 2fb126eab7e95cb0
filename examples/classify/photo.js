import sharp from 'sharp';
import * as tw from 'tensorweft';

// The preprocessing that the model was trained with, from its configuration.
const SIZE = 224;
const CROP_FRACTION = 0.95;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];

/**
 * A centre crop of a photo, upright and normalised, as [1, 3, 224, 224].
 * @param {string} path
 */
export async function loadPhoto(path) {
  const scaled = Math.floor(SIZE / CROP_FRACTION);
  const margin = Math.round((scaled - SIZE) / 2);
  const pixels = await sharp(path, { autoOrient: true })
    .flatten({ background: 'white' })
    .resize(scaled, scaled, { kernel: 'cubic' })
    .extract({ left: margin, top: margin, width: SIZE, height: SIZE })
    .toColourspace('srgb')
    .raw()
    .toBuffer()
    .catch((cause) => {
      throw new Error(`Could not read ${path} as a photo: ${cause.message}`, { cause });
    });
  return tw.scope(() => {
    const image = tw.tensor(pixels, { shape: [1, SIZE, SIZE, 3] });
    return image.div(255).sub(tw.tensor(MEAN)).div(tw.tensor(DEVIATION)).permute(0, 3, 1, 2);
  });
}
