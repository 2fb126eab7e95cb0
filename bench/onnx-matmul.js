// ONNX Runtime runs only models, so this writes the protobuf of one with a single MatMul.

/**
 * Encodes a protobuf field. Numbers and lengths must be below 128, so that each varint is one byte.
 * @param {number} id
 * @param {number | string | number[]} value
 * @returns {number[]}
 */
function field(id, value) {
  if (typeof value === 'number') return [id << 3, value];
  const bytes = typeof value === 'string' ? [...new TextEncoder().encode(value)] : value;
  return [(id << 3) | 2, bytes.length, ...bytes];
}

/** @param {string} name */
const floatTensor = (name) => [...field(1, name), ...field(2, field(1, field(1, 1)))];
const node = [...field(1, 'a'), ...field(1, 'b'), ...field(2, 'y'), ...field(4, 'MatMul')];
const graph = [
  field(1, node),
  field(2, 'matmul'),
  field(11, floatTensor('a')),
  field(11, floatTensor('b')),
  field(12, floatTensor('y')),
];
export const MATMUL_MODEL = Uint8Array.from([...field(1, 8), ...field(7, graph.flat()), ...field(8, field(2, 13))]);

/**
 * @param {typeof import('onnxruntime-web')} ort
 * @param {Float32Array} a
 * @param {Float32Array} b
 * @param {number[]} sizes m, k and n.
 * @returns {Promise<Required<import('./harness.js').Contender>>}
 */
export async function onnxMatmul(ort, a, b, [m, k, n]) {
  const session = await ort.InferenceSession.create(MATMUL_MODEL);
  const feeds = { a: new ort.Tensor(a, [m, k]), b: new ort.Tensor(b, [k, n]) };
  const values = async () => /** @type {Float32Array} */ ((await session.run(feeds)).y.data);
  return { name: 'ONNX Runtime Web', isPeer: true, run: values, values };
}
