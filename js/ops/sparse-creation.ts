import { TensorweftError } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import type { DType } from '../types.js';
import { type TensorData, tensor } from './data.js';
import { stack } from './functions.js';
import { factory, nativeOp } from './op.js';
import { anyDevice, dtype, kind, type Parameters } from './parameters.js';

const data = kind<TensorData>();
const convert = new NativeFunction<Tensor>('to', 'to', ['values', 'dtype', 'device']);

/**
 * Converts indices to a tensor. Plain numbers become `float64`, which holds any index exactly. Typed arrays keep their
 * dtype.
 */
function indexTensor(indices: unknown): Tensor {
  if (indices instanceof Tensor) return indices;
  if (ArrayBuffer.isView(indices)) return tensor(indices as TensorData, { device: 'cpu' });
  const hasTypedRows = Array.isArray(indices) && ArrayBuffer.isView(indices[0]);
  if (!hasTypedRows) return tensor(indices as TensorData, 'float64', 'cpu');
  return scope(() => stack(indices.map(indexTensor)));
}

/** Runs `make`, and rewrites any error's prefix to name the caller and the argument that was being converted. */
function convertArgument(caller: string, name: string, make: () => Tensor): Tensor {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof TensorweftError)) throw error;
    throw new TensorweftError(error.code, error.message.replace(/^\w+/, `${caller}: in ${name}`));
  }
}

function sparseFactory<const P extends Parameters>(name: string, indexParameters: P) {
  const parameters = [...indexParameters, data('values'), kind<readonly number[]>()('size', null)] as const;
  const target = nativeOp(name, parameters);
  return factory(name, [...parameters, dtype, anyDevice], (given) =>
    scope(() => {
      const [values, size, dtype, device] = given.slice(indexParameters.length);
      const indices = indexParameters.map((each, i) => convertArgument(name, each.name, () => indexTensor(given[i])));
      const source = convertArgument(name, 'values', () =>
        values instanceof Tensor ? values : tensor(values as TensorData, dtype as DType | null),
      );
      const resultDevice = device ?? [source, ...indices].find((each) => each.device !== 'cpu')?.device ?? null;
      return target.call([...indices, convert.call([source, dtype, resultDevice], name), size]);
    }),
  );
}

/**
 * A sparse tensor with `values[e]` at the coordinates `indices[:, e]`. They may be in any order, and duplicates are
 * summed. Further dimensions of `values` are dense. `size` defaults to the smallest that fits.
 */
export const sparseCooTensor = sparseFactory('sparseCooTensor', [data('indices')]);

/** A sparse matrix whose row r has the entries from `crowIndices[r]` to `crowIndices[r + 1]`. */
export const sparseCsrTensor = sparseFactory('sparseCsrTensor', [data('crowIndices'), data('colIndices')]);
