// The shapes to try an ONNX model on.
import type { ValueInfo } from 'tensorweft/onnx';
import { Problem } from '../status.js';

const [IMAGE_SIDE, CHANNELS, LENGTH] = [224, 3, 16];

/** Sizes for the names that exporters usually give. A decoder starts with an empty past. */
const BY_NAME: [RegExp, number][] = [
  [/batch|^[nb]$/i, 1],
  [/channel|^c$/i, CHANNELS],
  [/height|width|^[hw]$/i, IMAGE_SIDE],
  [/^past\w*$/i, 0],
  [/seq|len/i, LENGTH],
];

/** Fills in an input's dynamic dimensions, assuming a batch of one photo or of one short sequence. */
export function suggestShape({ shape }: ValueInfo): number[] {
  if (!shape) return [1];
  const known = shape.map((size) =>
    typeof size === 'number' ? size : BY_NAME.find(([pattern]) => pattern.test(size ?? ''))?.[1],
  );
  const channelsLast = (known[3] ?? Infinity) <= 4;
  const image = channelsLast ? [1, IMAGE_SIDE, IMAGE_SIDE, CHANNELS] : [1, CHANNELS, IMAGE_SIDE, IMAGE_SIDE];
  return known.map((size, dim) => size ?? (shape.length === 4 ? image[dim] : dim === 0 ? 1 : LENGTH));
}

export function parseShape(text: string): number[] {
  if (/[^\d\s,x×[\]()]/.test(text)) {
    throw new Problem(`"${text}" is not a shape. Write whole sizes, such as 1, 3, 224, 224.`);
  }
  return text.match(/\d+/g)?.map(Number) ?? [];
}
