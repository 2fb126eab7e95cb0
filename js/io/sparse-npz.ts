// SciPy's format for a sparse array: a .npz file of its format's name, its shape, and the arrays of that format.
import { describe, TensorweftError } from '../errors.js';
import { arange, sparseCooTensor, sparseCsrTensor, stack, tensor } from '../index.js';
import { options, toggle } from '../nn/options.js';
import { type Arguments, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { LOADING, Load } from './loading.js';
import { encodeNpy, encodeTensor, readNpy, readNpyHeader } from './npy.js';
import { encodeArchive, readArchive } from './npz-format.js';
import { path, type Saver, writeOrJoin } from './saving.js';
import { type ByteReader, fail, type Source, withReader } from './source.js';

type Arrays = { get(name: string): Tensor; has(name: string): boolean };
type Builder = (arrays: Arrays, shape: number[]) => Tensor;

const compressed: Builder = ({ get }, shape) => sparseCsrTensor(get('indptr'), get('indices'), get('data'), shape);

const BUILDERS = new Map<string, Builder>(
  Object.entries<Builder>({
    csr(arrays, shape) {
      if (shape.length !== 1) return compressed(arrays, shape);
      // Our CSR layout needs two dimensions, so SciPy's 1-d array, which it stores as one row, becomes COO.
      const row = compressed(arrays, [1, ...shape]);
      return sparseCooTensor(row.colIndices().unsqueeze(0), row.values(), shape);
    },
    csc: (arrays, shape) => compressed(arrays, [...shape].reverse()).t(),
    coo: ({ get, has }, shape) =>
      sparseCooTensor(has('coords') ? get('coords') : stack([get('row'), get('col')]), get('data'), shape),
    dia({ get }, shape) {
      // Each row of the data is a diagonal, by column, padded with whatever falls outside the matrix.
      const data = get('data');
      const columns = arange(data.size(1), { device: data.device }).expand(data.shape);
      const rows = columns.sub(get('offsets').unsqueeze(1));
      const inside = rows
        .ge(0)
        .logicalAnd(rows.lt(shape[0] as number))
        .logicalAnd(columns.lt(shape[1] as number));
      const kept = inside.logicalAnd(data.ne(0));
      return sparseCooTensor(stack([rows.at(kept), columns.at(kept)]), data.at(kept), shape).toSparseCsr();
    },
    bsr(arrays, shape) {
      const block = arrays.get('data').shape.slice(1);
      const blocks = compressed(arrays, [
        ...shape.map((size, dim) => size / (block[dim] as number)),
        ...block,
      ]).toSparse();
      const data = blocks.values();
      const coordinates = block.map((size, dim) => {
        const within = arange(size, { device: data.device }).view(dim === 0 ? [size, 1] : [size]);
        return blocks.indices().at(dim, ':', null, null).long().mul(size).add(within).expand(data.shape).flatten();
      });
      return sparseCooTensor(stack(coordinates), data.flatten(), shape).toSparseCsr();
    },
  }),
);

/** The arrays that the builders read. Any that a user has added, such as labels, are skipped. */
const ARRAY_NAMES = ['shape', 'data', 'indices', 'indptr', 'row', 'col', 'coords', 'offsets'];

/** An archive that was unpacked and zipped again has its files in a folder. */
function withoutFolder(files: Map<string, Uint8Array>): Map<string, Uint8Array> {
  const [format, ...others] = [...files.keys()].filter((name) => /(^|\/)format$/.test(name));
  if (!format || others.length > 0) return files;
  const folder = format.slice(0, -'format'.length);
  const inside = [...files].filter(([name]) => name.startsWith(folder));
  return new Map(inside.map(([name, bytes]) => [name.slice(folder.length), bytes]));
}

/** The format's name is stored as bytes, or by old versions as 32-bit characters. */
async function readFormat(reader: ByteReader): Promise<string> {
  await readNpyHeader(reader);
  return new TextDecoder().decode(await reader.read(64)).replaceAll('\0', '');
}

/** Reads what `scipy.sparse.save_npz` wrote. A COO or 1-d array gives a COO tensor, and any other a CSR one. */
export async function loadSparseNpz(source: Source, ...args: Arguments<typeof LOADING>): Promise<Tensor> {
  const caller = 'loadSparseNpz';
  const { device, signal } = options(caller, LOADING, args);
  const reading = { caller, signal };
  let format = '';
  const arrays = await Load.run(caller, { device: 'cpu', signal }, async (load) => {
    const files = withoutFolder(await withReader(reading, source, readArchive));
    if (!files.has('format'))
      fail(reading, 'this is not a file from scipy.sparse.save_npz; for dense arrays, use loadNpz');
    for (const [part, bytes] of files) {
      if (part === 'format') format = await withReader({ ...reading, part }, bytes, readFormat);
      else if (ARRAY_NAMES.includes(part))
        await withReader({ ...reading, part }, bytes, (reader) => readNpy(load, reader, part));
    }
  });

  const assemble = (): Tensor => {
    const build =
      BUILDERS.get(format) ??
      fail(reading, `the format ${describe(format)} cannot be read; save it after tocsr()`, 'UNSUPPORTED');
    const get = (name: string) => arrays.get(name) ?? refuse(format, `'${name}' is missing`);
    try {
      return build({ get, has: (name) => arrays.has(name) }, get('shape').view(-1).tolist() as number[]);
    } catch (error) {
      if (!(error instanceof TensorweftError) || error.code === 'OUT_OF_MEMORY') throw error;
      if (error.code === 'LIMIT_EXCEEDED') fail(reading, error.message, error.code);
      return fail(
        reading,
        `the arrays do not make a sparse ${format} array (${error.message}); download or save the file again`,
      );
    }
  };
  try {
    return scope(() => assemble().to(device));
  } finally {
    for (const array of arrays.values()) array.dispose();
  }
}

function indexArrays(sparse: Tensor): Record<string, Tensor> {
  if (sparse.layout === 'sparse_csr') return { indices: sparse.colIndices(), indptr: sparse.crowIndices() };
  const coords = sparse.indices();
  return sparse.ndim === 2 ? { row: coords.at(0), col: coords.at(1) } : { coords };
}

const SAVE = [toggle('compressed', true)] as const;

/** Saves a sparse tensor for `scipy.sparse.load_npz`. SciPy has no 16-bit floats, so they become `float32`. */
export const saveSparseNpz = (async (sparse: Tensor, ...args: unknown[]) => {
  const caller = 'saveSparseNpz';
  const given = options(caller, [path, ...SAVE], args);
  if (!((sparse as unknown) instanceof Tensor)) refuse(caller, `expected a tensor, but got ${describe(sparse)}`);
  if (sparse.layout === 'strided' || sparse.denseDim() > 0 || sparse.ndim === 0) {
    const problem =
      "SciPy's arrays are sparse in every dimension; convert it with toDense().toSparse(), or use saveNpz";
    throw new TensorweftError('INVALID_LAYOUT', `${caller}: ${problem}`);
  }
  const files = scope(() => {
    const values = sparse.detach().values();
    const arrays = {
      ...indexArrays(sparse),
      shape: tensor(sparse.shape, { dtype: 'int64', device: 'cpu' }),
      data: values.dtype === 'float16' ? values.float() : values,
      _is_array: tensor(true, { device: 'cpu' }),
    };
    return Object.entries(arrays).map(([name, array]): [string, Uint8Array[]] => [name, encodeTensor(caller, array)]);
  });
  const format = encodeNpy('|S3', [], new TextEncoder().encode(sparse.layout === 'sparse_csr' ? 'csr' : 'coo'));
  return writeOrJoin(caller, encodeArchive([['format', format], ...files], given.compressed), given.path);
}) as Saver<Tensor, typeof SAVE>;
