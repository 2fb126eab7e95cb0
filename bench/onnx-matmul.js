// ONNX Runtime runs only models, so this writes the protobuf of one with a single node.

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

/** ONNX's numbers for them. */
const DTYPES = { float32: 1, int64: 7 };

/**
 * A model of one node, whose output is `y`.
 * @param {string} op
 * @param {string[]} inputs
 * @param {keyof typeof DTYPES} [dtype]
 */
export function oneNodeModel(op, inputs, dtype = 'float32') {
  /** @param {string} name */
  const tensor = (name) => [...field(1, name), ...field(2, field(1, field(1, DTYPES[dtype])))];
  const node = [...inputs.flatMap((name) => field(1, name)), ...field(2, 'y'), ...field(4, op)];
  const graph = [
    field(1, node),
    field(2, op),
    ...inputs.map((name) => field(11, tensor(name))),
    field(12, tensor('y')),
  ];
  return Uint8Array.from([...field(1, 8), ...field(7, graph.flat()), ...field(8, field(2, 13))]);
}

/**
 * @param {typeof import('onnxruntime-web')} ort
 * @param {Float32Array} a
 * @param {Float32Array} b
 * @param {number[]} sizes m, k and n.
 * @returns {Promise<Required<import('./harness.js').Contender>>}
 */
export async function onnxMatmul(ort, a, b, [m, k, n]) {
  const session = await ort.InferenceSession.create(oneNodeModel('MatMul', ['a', 'b']));
  const feeds = { a: new ort.Tensor(a, [m, k]), b: new ort.Tensor(b, [k, n]) };
  const values = async () => /** @type {Float32Array} */ ((await session.run(feeds)).y.data);
  return { name: 'ONNX Runtime Web', isPeer: true, run: values, values };
}
