// LiteRT runs only models, so this writes the FlatBuffer of one with a single fully connected layer.

/**
 * A table lists its fields by their numbers in the schema, with null for an absent one.
 * @typedef {{ fields: (number | Item | null)[] }} Table
 * @typedef {Table | Table[] | Uint8Array | Uint16Array | Int32Array | Float32Array | BigInt64Array} Item
 */

/** @type {(...fields: Table['fields']) => Table} */
const table = (...fields) => ({ fields });
/** @type {(...values: number[]) => Int32Array} */
const ints = (...values) => Int32Array.from(values);

/**
 * Offsets point forwards, so each item is written before its children. Every scalar takes four bytes.
 * @type {(root: Table, capacity: number) => Uint8Array}
 */
function flatBuffer(root, capacity) {
  const bytes = Buffer.alloc(capacity);
  bytes.write('TFL3', 4);
  let end = 8;
  /** Reserves a four-byte header, and then `size` bytes that are aligned for any element. */
  const reserve = (/** @type {number} */ size) => {
    const start = 16 * Math.ceil((end + 4) / 16) - 4;
    end = start + 4 + size;
    return start;
  };

  /** @type {(slot: number, item: number | Item | null) => void} */
  function write(slot, item) {
    if (item === null || typeof item === 'number') return void bytes.writeInt32LE(item ?? 0, slot);
    const children = 'fields' in item ? item.fields : Array.isArray(item) ? item : [];
    const vtable = reserve(2 * children.length);
    const start = reserve(ArrayBuffer.isView(item) ? item.byteLength : 4 * children.length);
    bytes.writeUInt32LE(start - slot, slot);
    bytes.writeInt32LE('fields' in item ? start - vtable : item.length, start);
    if (ArrayBuffer.isView(item)) bytes.set(new Uint8Array(item.buffer, item.byteOffset, item.byteLength), start + 4);
    const places = children.map((child, i) => (child === null ? 0 : 4 + 4 * i));
    const entries = [4 + 2 * places.length, 4 + 4 * places.length, ...places];
    for (const [i, entry] of entries.entries()) bytes.writeUInt16LE(entry, vtable + 2 * i);
    for (const [i, child] of children.entries()) write(start + 4 + 4 * i, child);
  }
  write(0, root);
  return bytes.subarray(0, end);
}

const [FLOAT32, FLOAT16, INT8, INT4] = [0, 1, 9, 17];
const [FULLY_CONNECTED, FULLY_CONNECTED_OPTIONS, BLOCKWISE] = [9, 8, 2];
/** The scale of every weight, as a number and as the bits of a `float16`. */
export const SCALE = 1 / 64;
const HALF_SCALE = 0x2400;

/**
 * A model that multiplies `float32` [m, k] by the transpose of a quantised [n, k], as LiteRT's converter writes one
 * with dynamic-range quantisation.
 * @param {Uint8Array} codes In two's complement, with each byte's first in its lowest bits.
 * @param {number[]} sizes m, k and n.
 * @param {{ bits: number, groupSize: number }} format
 */
export function fullyConnectedModel(codes, [m, k, n], { bits, groupSize }) {
  const groups = k / groupSize;
  const groupScales = new Uint8Array(new Uint16Array(n * groups).fill(HALF_SCALE).buffer);
  const quantisation =
    groups > 1
      ? table(null, null, null, null, BLOCKWISE, table(3, -1, groupSize))
      : table(null, null, new Float32Array(n).fill(SCALE), new BigInt64Array(n));
  const name = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const tensors = [
    table(ints(m, k), FLOAT32, 0, name('x')),
    table(ints(n, k), bits === 8 ? INT8 : INT4, 1, name('weight'), quantisation),
    table(ints(m, n), FLOAT32, 0, name('y')),
    table(ints(n, groups), FLOAT16, 2, name('scales')),
  ];
  const layer = table(0, ints(0, 1, -1), ints(2), FULLY_CONNECTED_OPTIONS, table(0, 0, 0, 1));
  const model = table(
    3,
    [table(FULLY_CONNECTED, null, 12, FULLY_CONNECTED)],
    [table(tensors, ints(0), ints(2), [layer])],
    null,
    [table(), table(codes), table(groupScales)],
  );
  return flatBuffer(model, codes.length + groupScales.length + 12 * n + 4096);
}
