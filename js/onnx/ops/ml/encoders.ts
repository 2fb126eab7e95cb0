// The operators that look values up among keys. Strings are integers here, so the same binary search finds them.
import { type DType, fullLike, searchsorted, type Tensor, where, zeros } from '../../../index.js';
import type { Call } from '../../call.js';
import { fail, malformed } from '../../errors.js';
import type { Expander, Expansions, Table } from '../../expansion.js';
import { INT16 } from '../../format/schema.js';
import type { Id } from '../../graph.js';
import { range } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { iota } from '../common.js';
import { asRows, labelsOf } from './scores.js';

/** The position of each element among sorted keys. After those comes one for NaN, and then one for "not found". */
function findKeys(call: Call): Tensor {
  const keys = call.input(1);
  const [x, count] = [call.input().to(keys.dtype), keys.numel()];
  const missing = where(x.isnan(), count, fullLike(x, count + 1, 'int64'));
  if (count === 0) return missing;
  const places = searchsorted(keys, x).clamp(null, count - 1);
  return where(keys.at(places).eq(x), places, missing);
}

/** The index in `keys` of each element of `x`, or their count if it is not there. Of equal keys, the last counts. */
function indicesIn(node: Expander, x: Id, { values, dtype }: Table): Id {
  const { strings } = node.linkage;
  const codeOf = (key: string | number) => (typeof key === 'string' ? strings.codeOf(key) : key);
  const indices = new Map<string | number, number>(values.map((key, index) => [key, index]));
  const sorted = [...indices.keys()].filter((key) => !Number.isNaN(key)).sort((a, b) => codeOf(a) - codeOf(b));
  const order = [...[...sorted, NaN].map((key) => indices.get(key) ?? values.length), values.length];
  const places = node.emit('FindKeys', [x, node.constant(sorted as Table['values'], dtype)]);
  return node.emit('Gather', [node.constant(order, 'int64'), places]);
}

/** The value for each element's key, or the node's default for values of that type. */
function translate(node: Expander, keys: Table, { values, dtype }: Table): void {
  if (keys.values.length !== values.length) malformed(`${keys.values.length} keys have ${values.length} values`);
  const typedDefault = () => {
    if (dtype === 'string') return node.string('default_string', '_Unused');
    return dtype.startsWith('float') ? node.number('default_float', -0) : node.number('default_int64', -1);
  };
  const fallback = node.table(['default_tensor']).values[0] ?? typedDefault();
  const results = node.constant([...values, fallback] as Table['values'], dtype);
  const found = node.emit('Gather', [results, indicesIn(node, node.id(0), keys)]);
  if (dtype === 'int16') node.emit('Cast', [found], { to: INT16 });
}

/** These map strings to integers or back, whichever the input is. */
function translateEitherWay(node: Expander, strings: Table, integers: Table): void {
  if (node.linkage.hostTypeOf(node.id(0))) translate(node, strings, integers);
  else translate(node, integers, strings);
}

function labelEncoder(node: Expander): void {
  const classes = node.table(['classes_strings']);
  const tableOf = (prefix: string) =>
    node.table(['strings', 'int64s', 'floats', 'tensor'].map((each) => prefix + each));
  if (node.opset > 1) translate(node, tableOf('keys_'), tableOf('values_'));
  else translateEitherWay(node, classes, { values: range(0, classes.values.length), dtype: 'int64' });
}

function oneHotEncoder(node: Expander): void {
  const categories = node.table(['cats_strings', 'cats_int64s']);
  const [indices, count] = [indicesIn(node, node.id(0), categories), categories.values.length];
  node.emit('Indicators', [node.flag('zeros', true) ? indices : node.emit('RequireFound', [indices], { count })], {
    count,
  });
}

function dictVectorizer(node: Expander): void {
  const [type, vocabulary] = [
    node.linkage.hostTypeOf(node.id(0)),
    node.table(['string_vocabulary', 'int64_vocabulary']),
  ];
  if (type?.kind !== 'map') fail('UNSUPPORTED', "the input must be a map of numbers that is one of the model's inputs");
  node.requireHostMemory();
  const [keys, values] = node.emitMany(2, 'MapRows', [node.id(0)], { strings: Number(type.hasStringKeys) }) as [Id, Id];
  const inputs = [indicesIn(node, keys, vocabulary), values];
  node.emit('Vectorise', inputs, { count: vocabulary.values.length, dtype: type.dtype });
}

/** A row with the values at their indices. The last index, for unknown keys, is dropped. */
function vectorise(call: Call): Tensor {
  const [[indices, values], count] = [call.take(2), call.number('count')];
  const row = zeros([count + 1], values.dtype, values.device).indexPut([indices], values);
  return asRows(row.narrow(0, 0, count)).to(call.string('dtype') as DType);
}

function requireFound(call: Call): Tensor {
  if (!call.input().eq(call.number('count')).any().item()) return call.input();
  return fail('INVALID_ARGUMENT', 'a value is not among the categories, and the encoder does not allow that');
}

/** The maps are made as the scores leave the model. */
function zipMap(call: Call): Tensor {
  const [rows, count] = [asRows(call.input()), call.number('count')];
  return rows.size(1) === count ? rows : fail('SHAPE_MISMATCH', `${count} labels need as many scores in each row`);
}

export const encoders: Expansions = {
  CategoryMapper: (node) => translateEitherWay(node, node.table(['cats_strings']), node.table(['cats_int64s'])),
  DictVectorizer: dictVectorizer,
  LabelEncoder: labelEncoder,
  OneHotEncoder: oneHotEncoder,
  ZipMap(node) {
    const labels = labelsOf(node, 'classlabels_int64s');
    node.emit('ZipMap', [node.id(0)], { labels, count: labels.length });
  },
};

export const encoderParts: Operators = {
  FindKeys: findKeys,
  Indicators: (call) =>
    call
      .input()
      .unsqueeze(-1)
      .eq(iota(call.number('count'), call.input()))
      .float(),
  MapRows: (call) => call.input().unbind(0),
  RequireFound: { eager: true, lower: requireFound },
  Vectorise: vectorise,
  ZipMap: zipMap,
};
