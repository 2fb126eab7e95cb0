// NumPy's format for one array: a magic string, a version, a Python dictionary as text, and then the elements.
import { describe } from '../errors.js';
import { options } from '../nn/options.js';
import { type Arguments, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import {
  bytesOf,
  checkShape,
  checkTotal,
  failAsTruncated,
  type Stored,
  storedBytes,
  type TensorInfo,
} from './elements.js';
import { LOADING, Load, onProgress } from './loading.js';
import { beginningOf, failAsLookalike } from './lookalikes.js';
import { path, type Saver, writeOrJoin } from './saving.js';
import { type ByteReader, fail, type Source, withReader } from './source.js';

const MAGIC = '\x93NUMPY';
/** NumPy's own default. */
const MAX_HEADER_BYTES = 10_000;
const ALIGNMENT = 64;

const CODES = {
  bool: 'b1',
  uint8: 'u1',
  int8: 'i1',
  uint16: 'u2',
  int16: 'i2',
  uint32: 'u4',
  int32: 'i4',
  uint64: 'u8',
  int64: 'i8',
  float16: 'f2',
  float32: 'f4',
  float64: 'f8',
  complex64: 'c8',
  complex128: 'c16',
} satisfies Partial<Record<Stored, string>>;
const TYPES = new Map(Object.entries(CODES).map(([stored, code]) => [code, stored as Stored]));

export interface NpyHeader {
  /** NumPy's name for the dtype, such as '<f4'. */
  descr: string;
  fortranOrder: boolean;
  shape: number[];
}

export async function readNpyHeader(reader: ByteReader): Promise<NpyHeader> {
  const { reading } = reader;
  const beginning = await beginningOf(reader);
  if (!beginning.startsWith(MAGIC))
    failAsLookalike(reader, beginning, 'this is not a .npy file; write one with numpy.save');
  if (beginning.length < 12) failAsTruncated(reading, 'its header');
  const version = beginning.charCodeAt(MAGIC.length);
  if (version < 1 || version > 3)
    fail(reading, `this is version ${version} of .npy, but 1 to 3 can be read; save it again`, 'UNSUPPORTED');

  const prefix = new DataView((await reader.read(version === 1 ? 10 : 12)).buffer);
  const length = version === 1 ? prefix.getUint16(8, true) : prefix.getUint32(8, true);
  if (length > MAX_HEADER_BYTES) {
    fail(
      reading,
      `the header claims ${length} bytes, but the limit is ${MAX_HEADER_BYTES}; save a plain array of numbers`,
      'LIMIT_EXCEEDED',
    );
  }
  const bytes = await reader.read(length);
  if (bytes.length < length) failAsTruncated(reading, 'its header');

  const text = new TextDecoder().decode(bytes);
  const field = (name: string, value: RegExp) => new RegExp(`['"]${name}['"]\\s*:\\s*${value.source}`).exec(text)?.[1];
  const descr = field('descr', /['"]([^'"]*)['"]/) ?? field('descr', /(\[.*\])/);
  const order = field('fortran_order', /(True|False)/);
  // Python 2 wrote an L after each size.
  const sizes = field('shape', /\(([\d\sL,]*)\)/)?.replace(/,\s*$/, '');
  const shape = sizes?.trim() ? sizes.split(',').map((size) => Number(/^\s*(\d+)L?\s*$/.exec(size)?.[1])) : [];
  if (descr === undefined || !order || sizes === undefined || shape.some(Number.isNaN)) {
    fail(reading, 'the header has no valid descr, fortran_order and shape; download or save the file again');
  }
  return { descr, fortranOrder: order === 'True', shape };
}

/** Reads a whole .npy file into `load`. */
export async function readNpy(load: Load, reader: ByteReader, key: string): Promise<void> {
  const { reading } = reader;
  const { descr, fortranOrder, shape } = await readNpyHeader(reader);
  const stored = TYPES.get(descr.replace(/^[<>|=]/, ''));
  if (!stored) {
    const kind = /^.?O/.test(descr)
      ? 'Python objects, as a pickle, which can run code when it loads'
      : `the unsupported dtype ${describe(descr)}`;
    const skip = reading.part === undefined ? '' : ', or choose other arrays with { names }';
    const sparse = reading.part === 'format' ? "; if this is SciPy's file, use loadSparseNpz" : '';
    fail(reading, `the array holds ${kind}; save numbers, with astype('float32')${skip}${sparse}`, 'UNSUPPORTED');
  }
  const info: TensorInfo = {
    name: 'the array',
    stored,
    shape: fortranOrder ? [...shape].reverse() : shape,
    bigEndian: descr.startsWith('>'),
  };
  checkShape(reading, info);
  load.total = storedBytes(info);
  checkTotal(reading, load.total);
  await load.add(key, reader, info, (host) =>
    fortranOrder ? host.permute([...shape.keys()].reverse()).contiguous() : host,
  );
  if ((await reader.read(1)).length > 0)
    fail(reading, 'there are bytes after the array; save each array to a file of its own, or use numpy.savez');
}

/** A .npy file of version 1, in parts. */
export function encodeNpy(descr: string, shape: readonly number[], elements: Uint8Array): Uint8Array[] {
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(', ')}${shape.length === 1 ? ',' : ''}), }`;
  const length = ALIGNMENT * Math.ceil((10 + dictionary.length + 1) / ALIGNMENT) - 10;
  const header = `${MAGIC}${String.fromCharCode(1, 0, length & 0xff, length >> 8)}${dictionary.padEnd(length - 1)}\n`;
  return [Uint8Array.from(header, (character) => character.charCodeAt(0)), elements];
}

export function encodeTensor(caller: string, tensor: Tensor): Uint8Array[] {
  if (!((tensor as unknown) instanceof Tensor)) refuse(caller, `expected a tensor, but got ${describe(tensor)}`);
  // NumPy has no bfloat16, and float32 holds every such value.
  if (tensor.dtype === 'bfloat16') return scope(() => encodeTensor(caller, tensor.float()));
  const code = CODES[tensor.dtype];
  return encodeNpy(`${code.endsWith('1') ? '|' : '<'}${code}`, tensor.shape, bytesOf(caller, tensor));
}

const LOAD = [...LOADING, onProgress] as const;

/** Reads a NumPy .npy file as it arrives, in either order of dimensions and of bytes. The tensor is contiguous. */
export async function loadNpy(source: Source, ...args: Arguments<typeof LOAD>): Promise<Tensor> {
  const tensors = await Load.run('loadNpy', options('loadNpy', LOAD, args), (load) =>
    withReader(load.reading, source, (reader) => readNpy(load, reader, '')),
  );
  return tensors.get('') as Tensor;
}

/** Saves a tensor, as it is at the call, as a NumPy .npy file. */
export const saveNpy = (async (tensor: Tensor, ...args: unknown[]) => {
  const destination = options('saveNpy', [path], args).path;
  return writeOrJoin('saveNpy', encodeTensor('saveNpy', tensor), destination);
}) as Saver<Tensor, []>;
