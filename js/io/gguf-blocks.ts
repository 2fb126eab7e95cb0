// Reads a tensor of one of GGUF's quantised block types. cpp/nn/gguf_blocks.cpp repacks the blocks.
import { type Bits, QuantizedTensor } from '../quantized.js';
import { keep } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { allocate, countOf, readTensor, STAGED_ELEMENTS } from './elements.js';
import type { ByteReader } from './source.js';

const nativeLayout = nativeFunction<[string], [number, number, Bits, number]>('gguf_block_layout', 'loadGguf');
const repack = nativeFunction<[string, Tensor, number, ...Tensor[]], boolean>('repack_gguf_blocks', 'loadGguf');

/** A block type, and the quantised matrix that holds it. */
export interface BlockLayout {
  type: string;
  blockElements: number;
  blockBytes: number;
  bits: Bits;
  groupSize: number;
  /** The K types' scales are products of two numbers, which `float16` would round. */
  scaleDtype: 'float16' | 'float32';
}

export function blockLayout(type: string): BlockLayout {
  const [blockElements, blockBytes, bits, groupSize] = nativeLayout(type);
  return { type, blockElements, blockBytes, bits, groupSize, scaleDtype: type.endsWith('_K') ? 'float32' : 'float16' };
}

/** The bytes that each element takes once it is repacked, with its share of a scale and an offset. */
export const repackedBytesPerElement = ({ bits, groupSize, scaleDtype }: BlockLayout): number =>
  bits / 8 + (scaleDtype === 'float16' ? 4 : 8) / groupSize;

/** Reads a tensor that has elements, as a matrix on the CPU whose rows run along the tensor's last dimension. */
export async function readBlocks(
  reader: ByteReader,
  { name, shape }: { name: string; shape: number[] },
  { type, blockElements, blockBytes, bits, groupSize, scaleDtype }: BlockLayout,
  onBytes: (count: number) => void,
): Promise<QuantizedTensor> {
  const [rows, columns] = [countOf(shape.slice(0, -1)), shape.at(-1) as number];
  const [blocks, step] = [(rows * columns) / blockElements, STAGED_ELEMENTS / blockElements];
  /** The codes, the scales and the offsets. */
  const parts: Tensor[] = [];
  let staged: Tensor | undefined;
  try {
    parts.push(allocate(reader.reading, [rows, (columns * bits) / 32], 'uint32'));
    while (parts.length < 3) parts.push(allocate(reader.reading, [rows, columns / groupSize], scaleDtype));
    for (let first = 0; first < blocks; first += step) {
      const length = Math.min(step, blocks - first) * blockBytes;
      staged = await readTensor(reader, { name, stored: 'uint8', shape: [length] }, onBytes);
      if (!repack(type, staged, first, ...parts)) {
        // An offset is a multiple of its scale, so it can overflow float16 where the scale does not.
        for (const index of [1, 2]) {
          const narrow = parts[index] as Tensor;
          parts[index] = keep(narrow.float());
          narrow.dispose();
        }
        repack(type, staged, first, ...parts);
      }
      staged.dispose();
    }
    const [codes, scales, offsets] = parts as [Tensor, Tensor, Tensor];
    return new QuantizedTensor({ codes, scales, offsets, bits });
  } catch (error) {
    for (const tensor of [...parts, staged]) tensor?.dispose();
    throw error;
  }
}
