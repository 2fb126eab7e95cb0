// The format: an 8-byte length, that many bytes of JSON that describe each tensor, and then the tensors' bytes.
import { type Device, type DType, frombuffer, type nn, scope, TensorweftError } from '../index.js';
import { type ByteReader, openSource, type Source } from './source.js';

export interface LoadOptions {
  /** Where the tensors go; 'cpu' by default. */
  device?: Device;
}

const MAX_HEADER_BYTES = 100_000_000;

const DTYPES = new Map<unknown, [dtype: DType | 'bfloat16', bytes: number]>([
  ['BOOL', ['bool', 1]],
  ['U8', ['uint8', 1]],
  ['I8', ['int8', 1]],
  ['U16', ['uint16', 2]],
  ['I16', ['int16', 2]],
  ['U32', ['uint32', 4]],
  ['I32', ['int32', 4]],
  ['I64', ['int64', 8]],
  ['F16', ['float16', 2]],
  ['BF16', ['bfloat16', 2]],
  ['F32', ['float32', 4]],
  ['F64', ['float64', 8]],
]);

/** How other files that get mistaken for safetensors begin. */
const LOOKALIKES: [RegExp, string][] = [
  [/^\s*</, 'this is an HTML page; check that the URL leads to the raw file'],
  [/^version /, 'this is a Git LFS pointer; fetch the real file with `git lfs pull`'],
  [/^(PK|\x80)/, 'this is a pickle or a zip, such as a .pt or .bin file; save it with safetensors in Python'],
];

interface Entry {
  name: string;
  dtype: DType | 'bfloat16';
  shape: number[];
  begin: number;
  end: number;
}

function invalid(problem: string): never {
  throw new TensorweftError('INVALID_FILE', `loadSafetensors: ${problem}`);
}

const areCounts = (values: unknown): values is number[] =>
  Array.isArray(values) && values.every((value) => Number.isSafeInteger(value) && value >= 0);

function parseEntry(
  name: string,
  description: { dtype?: unknown; shape?: unknown; data_offsets?: unknown } | null,
): Entry {
  const { shape, data_offsets: offsets } = description ?? {};
  if (!areCounts(shape) || !areCounts(offsets) || offsets.length !== 2)
    invalid(`'${name}' has no valid shape and offsets`);
  const [dtype, bytes] =
    DTYPES.get(description?.dtype) ??
    invalid(`'${name}' has the unsupported dtype ${JSON.stringify(description?.dtype)}`);
  const [begin, end] = offsets as [number, number];
  if (shape.reduce((total, size) => total * size, bytes) !== end - begin) {
    invalid(`'${name}' has ${end - begin} bytes, which is not a ${dtype} tensor of shape [${shape.join(', ')}]`);
  }
  return { name, dtype, shape, begin, end };
}

function parseJson(bytes: Uint8Array): object {
  try {
    const header = JSON.parse(new TextDecoder().decode(bytes));
    if (typeof header === 'object' && header !== null && !Array.isArray(header)) return header;
  } catch {}
  return invalid('the header is not a JSON object');
}

/** The tensors in the order of their bytes, which they must cover exactly. */
async function readHeader(reader: ByteReader): Promise<Entry[]> {
  const start = await reader.read(8);
  if (start.length < 8) invalid(`the file has only ${start.length} bytes`);
  const length = Number(new DataView(start.buffer, start.byteOffset).getBigUint64(0, true));
  if (length > MAX_HEADER_BYTES) {
    const text = String.fromCharCode(...start);
    invalid(
      LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1] ??
        `this is not safetensors, or its header is over ${MAX_HEADER_BYTES} bytes`,
    );
  }
  const json = await reader.read(length);
  if (json.length < length) invalid('the file ends inside its header; download it again');

  const entries = Object.entries(parseJson(json))
    .filter(([name]) => name !== '__metadata__')
    .map(([name, description]) => parseEntry(name, description))
    .sort((a, b) => a.begin - b.begin || a.end - b.end);
  const misplaced = entries.find(({ begin }, index) => begin !== (entries[index - 1]?.end ?? 0));
  return misplaced ? invalid(`the bytes of '${misplaced.name}' overlap others or follow a gap`) : entries;
}

/** Reads a safetensors file, one tensor at a time. `bfloat16` tensors become `float32`. */
export async function loadSafetensors(
  source: Source,
  { device = 'cpu', ...unknown }: LoadOptions = {},
): Promise<nn.StateDict> {
  const [stray] = Object.keys(unknown);
  if (stray) throw new TensorweftError('INVALID_ARGUMENT', `loadSafetensors: there is no option '${stray}'`);
  const tensors: nn.StateDict = Object.create(null);
  let reader: ByteReader | undefined;
  try {
    reader = await openSource('loadSafetensors', source);
    for (const { name, dtype, shape, begin, end } of await readHeader(reader)) {
      const bytes = await reader.read(end - begin);
      if (bytes.length < end - begin) invalid(`the file ends inside '${name}'; download it again`);
      tensors[name] = scope(() => frombuffer(bytes, dtype).view(shape).detach().to({ device }));
    }
    if ((await reader.read(1)).length > 0) invalid('there are bytes after the last tensor');
    return tensors;
  } catch (cause) {
    for (const tensor of Object.values(tensors)) tensor.dispose();
    if (cause instanceof TensorweftError) throw cause;
    const name = typeof source === 'string' || 'href' in source ? source : 'the file';
    throw new TensorweftError('LOAD_FAILED', `loadSafetensors: could not read ${name}: ${(cause as Error).message}`, {
      cause,
    });
  } finally {
    await reader?.close();
  }
}
