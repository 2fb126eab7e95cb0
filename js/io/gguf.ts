import { options } from '../nn/options.js';
import { toStateDict, type Weight } from '../nn/state-dict.js';
import type { Arguments } from '../ops/parameters.js';
import type { QuantizedTensor } from '../quantized.js';
import { keep, scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { DType } from '../types.js';
import {
  checkShape,
  checkTotal,
  countOf,
  failAsTruncated,
  loadedBytes,
  type Stored,
  storedBytes,
  sumOf,
  type TensorInfo,
} from './elements.js';
import { type BlockLayout, blockLayout, readBlocks, repackedBytesPerElement } from './gguf-blocks.js';
import { failAsDamaged, type GgufEntry, type GgufValue, readGgufHeader } from './gguf-format.js';
import { LOADING, Load, loadedDtype, names, onProgress, select } from './loading.js';
import { type ByteReader, fail, type Reading, type Source, withReader } from './source.js';

/** What a GGUF file holds. */
export interface Gguf {
  tensors: Record<string, Tensor | QuantizedTensor>;
  metadata: Record<string, GgufValue>;
}

// ggml's types, by their numbers.
const PLAIN_TYPES: Record<number, Stored> = {
  0: 'float32',
  1: 'float16',
  24: 'int8',
  25: 'int16',
  26: 'int32',
  27: 'int64',
  28: 'float64',
  30: 'bfloat16',
};
const BLOCK_TYPES: Record<number, string> = {
  2: 'Q4_0',
  3: 'Q4_1',
  6: 'Q5_0',
  7: 'Q5_1',
  8: 'Q8_0',
  12: 'Q4_K',
  13: 'Q5_K',
  14: 'Q6_K',
};
const UNSUPPORTED_TYPES: Record<number, string> = {
  9: 'Q8_1',
  10: 'Q2_K',
  11: 'Q3_K',
  15: 'Q8_K',
  16: 'IQ2_XXS',
  17: 'IQ2_XS',
  18: 'IQ3_XXS',
  19: 'IQ1_S',
  20: 'IQ4_NL',
  21: 'IQ3_S',
  22: 'IQ2_S',
  23: 'IQ4_XS',
  29: 'IQ1_M',
  34: 'TQ1_0',
  35: 'TQ2_0',
  39: 'MXFP4',
};

/** A tensor that can be loaded. If it is in blocks, `stored` is the dtype of their values. */
interface CheckedEntry extends GgufEntry, TensorInfo {
  blocks: BlockLayout | null;
  end: number;
}

function checkEntry(reading: Reading, entry: GgufEntry, floatDtype: DType | null): CheckedEntry {
  const { name, shape, type, begin } = entry;
  const [plain, blockType] = [PLAIN_TYPES[type], BLOCK_TYPES[type]];
  if (!plain && !blockType) {
    const choices = `F32, F16, BF16, ${Object.values(BLOCK_TYPES).join(', ')}`;
    const problem = `${name} has the unsupported type ${UNSUPPORTED_TYPES[type] ?? type}; use a file of ${choices}`;
    fail(reading, problem, 'UNSUPPORTED');
  }
  checkShape(reading, entry);
  const info = { ...entry, stored: plain ?? 'float32', floatDtype };
  if (!blockType || countOf(shape) === 0) return { ...info, blocks: null, end: begin + storedBytes(info) };
  const blocks = blockLayout(blockType);
  if ((shape.at(-1) ?? 1) % blocks.blockElements !== 0)
    failAsDamaged(reading, `${name} has shape [${shape.join(', ')}], whose rows are not whole blocks of ${blockType}`);
  return { ...info, blocks, end: begin + (countOf(shape) / blocks.blockElements) * blocks.blockBytes };
}

const memoryFor = (entry: CheckedEntry): number =>
  entry.blocks && entry.shape.length === 2
    ? countOf(entry.shape) * repackedBytesPerElement(entry.blocks)
    : loadedBytes(entry);

async function addQuantized(load: Load<QuantizedTensor>, reader: ByteReader, entry: CheckedEntry, blocks: BlockLayout) {
  const { key, shape, floatDtype } = entry;
  const { device } = load.options;
  const matrix = await readBlocks(reader, entry, blocks, load.advance);
  // Only a matrix can stay quantised.
  const values = () =>
    matrix
      .dequantize()
      .view(shape)
      .to({ device, dtype: floatDtype ?? null });
  try {
    load.tensors.set(key, keep(scope(() => (shape.length === 2 ? matrix.to(device) : values()))));
  } finally {
    matrix.dispose();
  }
}

/** Reads the tensors' bytes, which `entries` lists in any order. */
async function readTensors(load: Load<QuantizedTensor>, reader: ByteReader, entries: CheckedEntry[]): Promise<void> {
  const { reading, position, remaining } = reader;
  const ordered = [...entries].sort((a, b) => a.begin - b.begin || a.end - b.end);
  const overlapping = ordered.find(({ begin }, index) => begin < (ordered[index - 1]?.end ?? 0));
  if (overlapping) failAsDamaged(reading, `the bytes of ${overlapping.name} overlap others`);
  if (load.options.device === 'cpu') checkTotal(reading, sumOf(ordered, memoryFor));
  const cutShort = ordered.find(({ end }) => remaining !== null && end > position + remaining);
  if (cutShort) failAsTruncated(reading, cutShort.name);

  load.total = sumOf(ordered, ({ begin, end }) => end - begin);
  for (const entry of ordered) {
    await reader.skip(entry.begin - reader.position);
    await (entry.blocks ? addQuantized(load, reader, entry, entry.blocks) : load.add(entry.key, reader, entry));
  }
}

const LOAD = [...LOADING, onProgress, loadedDtype('dtype', 'auto'), names] as const;

/**
 * Reads a GGUF file as it arrives; only the tensors in `names`, if that is given. A matrix of a quantised type becomes a
 * `QuantizedTensor` of the same values. `dtype` converts the other floating tensors.
 */
export async function loadGguf(source: Source, ...args: Arguments<typeof LOAD>): Promise<Gguf> {
  const given = options('loadGguf', LOAD, args);
  const floatDtype = given.dtype === 'auto' ? null : given.dtype;
  let chosen: GgufEntry[] = [];
  let metadata: Gguf['metadata'] = {};
  const tensors = await Load.run<QuantizedTensor>('loadGguf', given, (load) =>
    withReader(load.reading, source, async (reader) => {
      const header = await readGgufHeader(reader);
      metadata = header.metadata;
      chosen = select(load.reading, header.entries, given.names);
      const checked = chosen.map((entry) => checkEntry(load.reading, entry, floatDtype));
      await readTensors(load, reader, checked);
    }),
  );
  return { tensors: toStateDict(chosen.map(({ key }) => [key, tensors.get(key) as Weight])), metadata };
}
