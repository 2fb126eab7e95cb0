// Writes small ONNX files.
//
//   buildModel({
//     inputs: { x: ['float32', 'batch', 2] },
//     weights: { w: floats([1, 2, 3, 4], [2, 2]) },
//     nodes: [['MatMul', 'x w', 'h'], ['Softmax', 'h', 'y', { axis: 1 }]],
//     outputs: ['y'],
//   });
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

const TYPES = {
  float32: [1, Float32Array],
  uint8: [2, Uint8Array],
  int8: [3, Int8Array],
  uint16: [4, Uint16Array],
  int16: [5, Int16Array],
  int32: [6, Int32Array],
  int64: [7, BigInt64Array],
  string: [8, Uint8Array],
  bool: [9, Uint8Array],
  float16: [10, Uint16Array],
  float64: [11, Float64Array],
  bfloat16: [16, Uint16Array],
  uint4: [21, Uint8Array],
  int4: [22, Uint8Array],
};

/** A float attribute, where a plain integer would be taken for an int. */
export class Float {
  constructor(value) {
    this.value = value;
  }
}

export const values = (dtype, data, shape = Array.isArray(data) ? [data.length] : []) => ({
  dtype,
  data: [data].flat(),
  shape,
});
export const floats = (data, shape) => values('float32', data, shape);
export const ints = (data, shape) => values('int64', data, shape);

/** A message from [field number, value] pairs. An array repeats its field. */
export function message(...fields) {
  const writer = new BinaryWriter();
  for (const [number, given] of fields) {
    for (const value of [given ?? []].flat()) {
      if (value instanceof Float) writer.tag(number, WireType.Bit32).float(value.value);
      else if (typeof value === 'string') writer.tag(number, WireType.LengthDelimited).string(value);
      else if (typeof value === 'object') writer.tag(number, WireType.LengthDelimited).bytes(value);
      else writer.tag(number, WireType.Varint).int64(BigInt(value));
    }
  }
  return writer.finish();
}

const entries = (object = {}) => Object.entries(object).map(([key, value]) => message([1, key], [2, String(value)]));

export const elementsOf = ({ dtype, data }) => TYPES[dtype][1].from(dtype === 'int64' ? data.map(BigInt) : data);

/** A tensor's elements are its `data`, or else `fields` or `external` say where they are. */
function tensor(name, { dtype, shape, data, fields = [], external }) {
  if (dtype === 'string') return message([1, shape], [2, TYPES[dtype][0]], [8, name], [6, data]);
  const raw = data && new Uint8Array(elementsOf({ dtype, data }).buffer);
  const place = [[9, raw], [13, entries(external)], [14, external && 1], ...fields];
  return message([1, shape], [2, TYPES[dtype][0]], [8, name], ...place);
}

/** A type is [dtype, ...dimensions], a dtype alone for any rank, `{ sequence }` or `{ optional }` of another, or `{ map }`. */
function type(given) {
  if (Array.isArray(given.map)) return message([5, message([1, TYPES[given.map[0]][0]], [2, type(given.map[1])])]);
  if (given.sequence) return message([4, message([1, type(given.sequence)])]);
  if (given.optional) return message([9, message([1, type(given.optional)])]);
  const [dtype, ...dims] = [given].flat();
  const shape = message([1, dims.map((dim) => message([typeof dim === 'string' ? 2 : 1, dim]))]);
  return message([1, message([1, TYPES[dtype][0]], [2, Array.isArray(given) ? shape : null])]);
}

const ports = (given = []) =>
  Array.isArray(given)
    ? given.map((name) => message([1, name]))
    : Object.entries(given).map(([name, each]) => message([1, name], [2, type(each)]));

function attribute([name, value]) {
  if (ArrayBuffer.isView(value)) return value; // It is encoded already.
  const typed = (code, ...fields) => message([1, name], [20, code], ...fields);
  if (value.reference) return message([1, name], [21, value.reference]);
  if (value.nodes) return typed(5, [6, graph(value)]);
  if (value.dtype) return typed(4, [5, tensor('', value)]);
  const list = [value].flat();
  const isFloat = list.some((each) => each instanceof Float || (typeof each === 'number' && !Number.isInteger(each)));
  const [code, field] = isFloat ? [1, 2] : typeof list[0] === 'string' ? [3, 4] : [2, 3];
  const items = isFloat ? list.map((each) => new Float(each.value ?? each)) : list;
  return Array.isArray(value) ? typed(code + 5, [field + 5, items]) : typed(code, [field, items]);
}

/** Names are parted by spaces, and `_` is one that is left out. */
const names = (text) =>
  text
    .split(' ')
    .filter(Boolean)
    .map((name) => (name === '_' ? '' : name));
const opAndDomain = (qualified) => [qualified.split('.').at(-1), qualified.split('.').slice(0, -1).join('.')];

function node([qualified, inputs, outputs, attributes = {}, name]) {
  const [op, domain] = opAndDomain(qualified);
  return message(
    [1, names(inputs)],
    [2, names(outputs)],
    [3, name],
    [4, op],
    [5, Object.entries(attributes).map(attribute)],
    [7, domain],
  );
}

function graph({ inputs, outputs, nodes, weights = {}, sparse = {} }) {
  const initializers = Object.entries(weights).map(([name, each]) => tensor(name, each));
  const sparseOnes = Object.entries(sparse).map(([name, { values, indices, shape }]) =>
    message([1, tensor(name, values)], [2, tensor('', indices)], [3, shape]),
  );
  return message(
    [1, nodes.map(node)],
    [2, 'graph'],
    [5, initializers],
    [11, ports(inputs)],
    [12, ports(outputs)],
    [15, sparseOnes],
  );
}

export function buildModel({ opset = 21, mlOpset = 3, irVersion = 10, functions = {}, metadata, ...main }) {
  const opsets = Object.entries({ '': opset, local: 1, 'com.microsoft': 1, 'ai.onnx.ml': mlOpset }).map(
    ([domain, version]) => message([1, domain], [2, version]),
  );
  const definitions = Object.entries(functions).map(([qualified, { inputs, outputs, nodes, defaults = {} }]) => {
    const [op, domain] = opAndDomain(qualified);
    const attributes = Object.entries(defaults).map(attribute);
    return message(
      [1, op],
      [4, names(inputs)],
      [5, names(outputs)],
      [7, nodes.map(node)],
      [9, opsets],
      [10, domain],
      [11, attributes],
    );
  });
  return message([1, irVersion], [7, graph(main)], [8, opsets], [14, entries(metadata)], [25, definitions]);
}

/** A model that gives its weights as its outputs. */
export const holding = (weights) => buildModel({ weights, nodes: [], outputs: Object.keys(weights) });
