// The objects that a PyTorch file may ask for: those of `torch.load(weights_only=True)` that Tensorweft has.
// Tensors are only described here. They are made once the whole pickle has been accepted.
import { describe } from '../errors.js';
import { isCount } from '../nn/options.js';
import { checkShape, type Stored } from './elements.js';
import { type Builder, Global } from './pickle.js';
import { fail, type Reading } from './source.js';

/** A run of elements, which lies in the file under `key`. */
export class StorageInfo {
  constructor(
    readonly key: string,
    readonly stored: Stored,
    readonly count: number,
  ) {}
}

export class DenseInfo {
  requiresGrad = false;

  constructor(
    readonly storage: StorageInfo,
    readonly offset: number,
    readonly shape: number[],
    readonly strides: number[],
  ) {}
}

export class SparseInfo {
  requiresGrad = false;

  /** `parts` are the indices, in one tensor for COO or two for CSR, and then the values. */
  constructor(
    readonly parts: DenseInfo[],
    readonly shape: number[],
  ) {}
}

const STORAGES = new Map<string, Stored>(
  Object.entries({
    Bool: 'bool',
    Byte: 'uint8',
    Char: 'int8',
    Short: 'int16',
    Int: 'int32',
    Long: 'int64',
    Half: 'float16',
    BFloat16: 'bfloat16',
    Float: 'float32',
    Double: 'float64',
    ComplexFloat: 'complex64',
    ComplexDouble: 'complex128',
  } as const).map(([name, stored]) => [`torch.${name}Storage`, stored]),
);
/** Its length is in bytes, and the tensors on it say their dtype. */
const UNTYPED_STORAGE = 'torch.storage.UntypedStorage';
const DTYPES = new Map<string, Stored>(
  [...STORAGES.values(), 'uint16', 'uint32', 'uint64'].map((stored) => [`torch.${stored}`, stored as Stored]),
);
const TENSOR_CLASSES = ['torch.Tensor', 'torch.nn.parameter.Parameter'];

/** Why a name is refused, for those that people meet. */
const REMEDIES: [RegExp, string][] = [
  [
    /^torch\.(ComplexHalf|complex32|float[48]|Q|q|_utils\._rebuild_qtensor)/,
    'there is no such dtype here; convert it to float32 in Python',
  ],
  [/^numpy\./, 'in Python, convert NumPy values with float() or torch.from_numpy() before saving'],
  [/^torch\.nn\.modules\.|^__main__\./, 'if this is a whole model, save its state_dict() instead'],
];

export const bytesPerElement = (stored: Stored): number => (stored === 'bool' ? 1 : Number(/\d+/.exec(stored)) / 8);

const areCounts = (value: unknown): value is number[] => Array.isArray(value) && value.every(isCount);

/** Thrown by a builder whose arguments are not as PyTorch writes them. */
class Malformed {}
function expect(condition: unknown): asserts condition {
  if (!condition) throw new Malformed();
}

function dictionary([items = []]: unknown[]): Map<unknown, unknown> {
  expect(
    items instanceof Map || (Array.isArray(items) && items.every((pair) => Array.isArray(pair) && pair.length === 2)),
  );
  return new Map(items);
}

function set([items = []]: unknown[]): Set<unknown> {
  expect(Array.isArray(items));
  return new Set(items);
}

/** Protocol 2 has no opcode for bytes, so they are text to encode. */
function bytes([source = '']: unknown[]): Uint8Array {
  if (source instanceof Uint8Array) return source.slice();
  expect(typeof source === 'string');
  return new Uint8Array(source.length).map((_, index) => source.charCodeAt(index));
}

function parameter([data, requiresGrad]: unknown[]): unknown {
  expect(data instanceof DenseInfo || data instanceof SparseInfo);
  return Object.assign(data, { requiresGrad: requiresGrad === true });
}

export class TorchBuilder implements Builder {
  readonly storages = new Map<string, StorageInfo>();
  /** The dtype that the tensors on each untyped storage have given it. */
  private readonly untyped = new Map<StorageInfo, Stored | null>();

  private readonly builders = new Map<string, (args: unknown[]) => unknown>([
    ['collections.OrderedDict', dictionary],
    ['collections.Counter', dictionary],
    ['builtins.set', set],
    ['builtins.frozenset', set],
    ['builtins.bytes', bytes],
    ['builtins.bytearray', bytes],
    ['_codecs.encode', bytes],
    ['torch.Size', ([sizes]) => (areCounts(sizes) ? sizes : expect(false))],
    ['torch.device', (args) => (args.every((each) => typeof each !== 'object') ? args.join(':') : expect(false))],
    ['torch.serialization._get_layout', ([name]) => (typeof name === 'string' ? name : expect(false))],
    ['torch._utils._rebuild_tensor', (args) => this.dense(args)],
    ['torch._utils._rebuild_tensor_v2', (args) => this.dense(args, args[6])],
    ['torch._utils._rebuild_tensor_v3', (args) => this.dense(args, args[7], args[6])],
    ['torch._utils._rebuild_sparse_tensor', (args) => this.sparse(args)],
    ['torch._utils._rebuild_parameter', parameter],
    ['torch._utils._rebuild_parameter_with_state', parameter],
    ['torch._tensor._rebuild_from_type_v2', (args) => this.withAttributes(args)],
  ]);

  constructor(private readonly reading: Reading) {}

  allow(name: string): void {
    if ([this.builders, STORAGES, DTYPES].some((table) => table.has(name))) return;
    if (name === UNTYPED_STORAGE || TENSOR_CLASSES.includes(name)) return;
    const remedy = REMEDIES.find(([pattern]) => pattern.test(name))?.[1] ?? 'in Python, save the file again without it';
    const problem = `the file needs ${JSON.stringify(name.slice(0, 200))}, but only tensors and plain containers are loaded`;
    fail(this.reading, `${problem}; ${remedy}`, 'UNSUPPORTED');
  }

  call(name: string, args: unknown[]): unknown {
    return this.checking(`a call of ${name}`, () => (this.builders.get(name) ?? (() => expect(false)))(args));
  }

  persistent(id: unknown): StorageInfo {
    return this.checking('a reference to a storage', () => {
      expect(Array.isArray(id));
      // The last is only in the old format, where it once described a view of another storage.
      const [kind, type, key, , count, view = null] = id;
      expect(
        kind === 'storage' && type instanceof Global && typeof key === 'string' && isCount(count) && view === null,
      );
      const known = this.storages.get(key);
      if (known) return known;
      expect(STORAGES.has(type.name) || type.name === UNTYPED_STORAGE);
      const storage = new StorageInfo(key, STORAGES.get(type.name) ?? 'uint8', count);
      if (type.name === UNTYPED_STORAGE) this.untyped.set(storage, null);
      this.storages.set(key, storage);
      return storage;
    });
  }

  private checking<T>(what: string, build: () => T): T {
    try {
      return build();
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      return fail(this.reading, `the pickle has ${what} that is not valid; download or save the file again`);
    }
  }

  private dense(
    [storage, offset, shape, strides, requiresGrad]: unknown[],
    flags?: unknown,
    dtype?: unknown,
  ): DenseInfo {
    expect(storage instanceof StorageInfo && isCount(offset) && areCounts(shape) && areCounts(strides));
    expect(shape.length === strides.length);
    checkShape(this.reading, { name: 'a tensor', shape });
    if (flags instanceof Map && [...flags.values()].some(Boolean))
      fail(
        this.reading,
        'a tensor is a conjugated or negated view; in Python, save its resolve_conj().resolve_neg()',
        'UNSUPPORTED',
      );
    if (dtype !== undefined) this.retype(storage, dtype);

    if (shape.includes(0))
      return new DenseInfo(
        storage,
        0,
        [...shape],
        strides.map(() => 0),
      );
    // Any stride will do for a dimension of size 1.
    const steps = strides.map((stride, dim) => (shape[dim] === 1 ? Math.min(stride, storage.count) : stride));
    expect(shape.reduce((last, size, dim) => last + (size - 1) * (steps[dim] as number), offset) < storage.count);
    return Object.assign(new DenseInfo(storage, offset, [...shape], steps), { requiresGrad: requiresGrad === true });
  }

  private retype(storage: StorageInfo, dtype: unknown): void {
    const stored = dtype instanceof Global && DTYPES.get(dtype.name);
    expect(stored);
    if (this.untyped.get(storage) === null) {
      const count = storage.count / bytesPerElement(stored);
      expect(isCount(count));
      this.untyped.set(Object.assign(storage, { stored, count }), stored);
    }
    expect(storage.stored === stored);
  }

  private sparse([layout, data]: unknown[]): SparseInfo {
    const length = layout === 'torch.sparse_coo' ? 2 : layout === 'torch.sparse_csr' ? 3 : 0;
    if (!length)
      fail(
        this.reading,
        `a tensor has the layout ${describe(layout)}; in Python, convert it with to_sparse()`,
        'UNSUPPORTED',
      );
    expect(Array.isArray(data));
    const [parts, shape] = [data.slice(0, length), data[length]];
    expect(areCounts(shape) && parts.every((part) => part instanceof DenseInfo));
    return new SparseInfo(parts, [...shape]);
  }

  /** A tensor that was given Python attributes, which are dropped. */
  private withAttributes([build, type, args]: unknown[]): unknown {
    expect(build instanceof Global && build.name.startsWith('torch._utils.') && Array.isArray(args));
    expect(type instanceof Global && TENSOR_CLASSES.includes(type.name));
    return this.call(build.name, args);
  }
}
