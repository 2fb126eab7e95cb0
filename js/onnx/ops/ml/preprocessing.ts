// The operators that scale, fill in, select and join features.
import { cat, linalg, type Tensor, where } from '../../../index.js';
import type { Call } from '../../call.js';
import type { Expansions } from '../../expansion.js';
import { item } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { padDimensions } from '../common.js';
import { asRows } from './scores.js';

function normalise(call: Call): Tensor {
  const x = call.input().float();
  const norm = call.choice('norm', {
    MAX: () => x.amax(-1, true),
    L1: () => linalg.vectorNorm(x, 1, -1, true),
    L2: () => linalg.vectorNorm(x, 2, -1, true),
  })();
  return x.div(where(norm.eq(0), 1, norm));
}

function impute(call: Call): Tensor {
  const [[x, values], replaced] = [call.take(2), call.number('replaced')];
  return where(Number.isNaN(replaced) ? x.isnan() : x.eq(replaced), values.to(x.dtype), x);
}

function extractFeatures(call: Call): Tensor {
  const [x, indices] = call.take(2);
  return (x.ndim === 1 ? x.unsqueeze(0) : x).indexSelect(-1, indices.flatten());
}

/** Each input is cut or padded to its declared width. */
function joinFeatures(call: Call): Tensor {
  const resize = (rows: Tensor, width: number) => padDimensions(rows.float(), 1, [[0, width - rows.size(1)]]);
  const parts = call.all().map((x, index) => resize(asRows(x), item(call.numbers('inputdimensions'), index)));
  return cat(parts, 1);
}

export const preprocessing: Expansions = {
  ArrayFeatureExtractor: (node) => node.emit('ExtractFeatures', node.ids),
  Binarizer: (node) => node.emit('Binarise', node.ids, node.attributes),
  FeatureVectorizer: (node) => node.emit('JoinFeatures', node.ids, node.attributes),
  Imputer(node) {
    const { values, dtype } = node.table(['imputed_value_floats', 'imputed_value_int64s']);
    const replaced = node.number(dtype === 'int64' ? 'replaced_value_int64' : 'replaced_value_float', 0);
    node.emit('Impute', [node.id(0), node.constant(values, dtype)], { replaced });
  },
  Normalizer: (node) => node.emit('NormaliseRows', node.ids, node.attributes),
  Scaler(node) {
    const parameters = [node.numbers('offset', [0]), node.numbers('scale', [1])];
    node.emit('ShiftAndScale', [node.id(0), ...parameters.map((each) => node.constant(each, 'float32'))]);
  },
};

export const preprocessingParts: Operators = {
  Binarise: (call) => call.input().gt(call.number('threshold', 0)).to(call.peek().dtype),
  ExtractFeatures: extractFeatures,
  Impute: impute,
  JoinFeatures: joinFeatures,
  NormaliseRows: normalise,
  ShiftAndScale: (call) => call.input().sub(call.input(1)).mul(call.input(2)).float(),
};
