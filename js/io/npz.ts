import { options, toggle } from '../nn/options.js';
import { type StateDict, type StateLike, toStateDict, weightsOf } from '../nn/state-dict.js';
import type { Arguments } from '../ops/parameters.js';
import type { Tensor } from '../tensor.js';
import { LOADING, Load, names } from './loading.js';
import { encodeTensor, readNpy } from './npy.js';
import { encodeArchive, readArchive } from './npz-format.js';
import { path, type Saver, writeOrJoin } from './saving.js';
import { type Source, withReader } from './source.js';

const LOAD = [...LOADING, names] as const;
const SAVE = [toggle('compressed', false)] as const;

/** Reads the arrays of a NumPy .npz file, compressed or not; only those in `names`, if that is given. */
export async function loadNpz(source: Source, ...args: Arguments<typeof LOAD>): Promise<StateDict> {
  const given = options('loadNpz', LOAD, args);
  const tensors = await Load.run('loadNpz', given, async (load) => {
    const files = await withReader(load.reading, source, (reader) => readArchive(reader, given.names));
    for (const [part, bytes] of files)
      await withReader({ ...load.reading, part }, bytes, (reader) => readNpy(load, reader, part));
  });
  return toStateDict(tensors);
}

/** Saves tensors, as they are at the call, as a NumPy .npz file. */
export const saveNpz = (async (tensors: StateLike, ...args: unknown[]) => {
  const { path: destination, compressed } = options('saveNpz', [path, ...SAVE], args);
  const arrays = Array.from(weightsOf('saveNpz', tensors), ([name, tensor]): [string, Uint8Array[]] => [
    name,
    encodeTensor('saveNpz', tensor as Tensor),
  ]);
  return writeOrJoin('saveNpz', encodeArchive(arrays, compressed), destination);
}) as Saver<StateLike, typeof SAVE>;
