import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { loadGguf, loadNpz, loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { errorLike, refusal, serving } from '../support/files.js';

const PATH = 'test/fixtures/each-type.gguf';
const FILE = readFileSync(PATH);
const [F32, Q4_0, Q8_0, Q3_K] = [0, 2, 8, 11];

let expected;
beforeAll(async () => {
  await tw.init();
  expected = await loadNpz('test/fixtures/each-type-values.npz');
});

/** Adding 0 makes -0 equal to 0. */
const valuesOf = (weight) => (weight instanceof tw.QuantizedTensor ? weight.dequantize() : weight).add(0).tolist();

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

/** A file with the default alignment. `metadata` is [key, type, ...bytes], and `tensors` [name, shape, type, offset]. */
function gguf({ version = 3, metadata = [], tensors = [], data = Buffer.alloc(0) }) {
  const header = Buffer.concat([
    ...[Buffer.from('GGUF'), u32(version), u64(tensors.length), u64(metadata.length)],
    ...metadata.flatMap(([key, type, ...bytes]) => [text(key), u32(type), ...bytes]),
    ...tensors.flatMap(([name, shape, type, offset = 0]) => [
      ...[text(name), u32(shape.length), ...shape.map(u64).reverse(), u32(type), u64(offset)],
    ]),
  ]);
  return Buffer.concat([header, Buffer.alloc(-header.length & 31), data]);
}

const streamOf = (bytes, size) =>
  new ReadableStream({
    start(controller) {
      for (let at = 0; at < bytes.length; at += size) controller.enqueue(bytes.subarray(at, at + size));
      controller.close();
    },
  });

test('every type has exactly the values that the gguf package reads', async () => {
  const { tensors } = await loadGguf(PATH);
  expect(Object.keys(tensors)).toEqual(Object.keys(expected));
  for (const [name, weight] of Object.entries(tensors))
    expect([name, valuesOf(weight)]).toEqual([name, valuesOf(expected[name])]);
  const forms = Object.entries(tensors).map(([name, { dtype, bits, groupSize, scales }]) =>
    [name, dtype ?? `${bits} ${groupSize} ${scales.dtype}`].join(': '),
  );
  expect(forms).toEqual([
    ...['F32: float32', 'F16: float16', 'BF16: bfloat16', 'Q8_0: 8 32 float16'],
    ...['Q4_0: 4 32 float16', 'Q4_1: 4 32 float16', 'Q5_0: 8 32 float16', 'Q5_1: 8 32 float16'],
    ...['Q4_K: 4 32 float32', 'Q5_K: 8 32 float32', 'Q6_K: 8 16 float32', 'large: 8 32 float32'],
    ...['vector: float32', 'experts: float32', 'I32: int32'],
  ]);
});

test('metadata keeps every type of value', async () => {
  expect(await loadGguf(FILE, { names: [] })).toEqual({
    tensors: {},
    metadata: {
      'general.architecture': 'llama',
      'general.alignment': 64,
      ...{ uint8: 255, int8: -128, uint16: 65535, int16: -32768, uint32: 2 ** 32 - 1, int32: -(2 ** 31) },
      ...{ uint64: 2n ** 64n - 1n, int64: -(2 ** 40), float32: 0.25, float64: 0.1, bool: true },
      'tokenizer.ggml.tokens': ['', '\ufeffa', 'Ġé', '<|end|>'],
      nested: [[1, 2], [3]],
    },
  });
});

test('every source gives the same tensors, with progress', async () => {
  await serving(
    (_, response) => response.end(FILE),
    async (url) => {
      for (const source of [url, await fetch(url), new Blob([FILE]), streamOf(FILE, 7)]) {
        const reports = [];
        const { tensors } = await loadGguf(source, { onProgress: (progress) => reports.push(progress) });
        expect(valuesOf(tensors.Q5_K)).toEqual(valuesOf(expected.Q5_K));
        expect(reports.at(-1).loaded).toBe(reports[0].total);
      }
    },
  );
});

test('names chooses tensors, and dtype converts those that are not quantised', async () => {
  const { tensors } = await loadGguf(FILE, { names: ['I32', 'experts', 'Q4_0', 'BF16'], dtype: 'float16' });
  expect(Object.entries(tensors).map(([name, each]) => [name, each.dtype ?? each.bits])).toEqual([
    ['BF16', 'float16'],
    ['Q4_0', 4],
    ['experts', 'float16'],
    ['I32', 'int32'],
  ]);
  expect(valuesOf(tensors.experts)).toEqual(valuesOf(expected.experts.half()));
  expect(await refusal(() => loadGguf(FILE, { names: ['Q2'] }))).toEqual(
    errorLike('INVALID_ARGUMENT', /no tensor 'Q2'/),
  );
  const mixed = gguf({
    tensors: [
      ['a', [1], F32],
      ['b', [1, 256], Q3_K, 32],
    ],
    data: Buffer.alloc(160),
  });
  expect((await loadGguf(mixed, { names: ['a'] })).tensors.a.tolist()).toEqual([0]);
});

test('a large matrix and a long vocabulary are read in pieces, with one copy', async () => {
  const [rows, tokens] = [40_000, Array.from({ length: 20_000 }, (_, i) => `token ${i}`)];
  const data = Buffer.alloc(34 * rows);
  for (let row = 0; row < rows; row++) {
    // The scale is 1 in float16, and in the last row 1024, whose offset needs float32.
    data.writeUInt16LE(row === rows - 1 ? 0x6400 : 0x3c00, 34 * row);
    data.writeInt8((row % 251) - 125, 34 * row + 33);
  }
  const metadata = [['tokens', 9, u32(8), u64(tokens.length), Buffer.concat(tokens.map(text))]];
  const file = gguf({ metadata, tensors: [['w', [rows, 32], Q8_0]], data });
  const before = tw.memory().cpu.bytes;
  let peak = 0;
  const onProgress = () => {
    peak = Math.max(peak, tw.memory().cpu.bytes - before);
  };
  const loaded = await loadGguf(streamOf(file, 50_000), { onProgress });
  expect(peak).toBeLessThan(1.3 * data.length);
  expect(loaded.metadata.tokens).toEqual(tokens);
  const last = Array.from({ length: rows }, (_, row) => ((row % 251) - 125) * (row === rows - 1 ? 1024 : 1));
  expect(loaded.tensors.w.dequantize().at(':', -1).tolist()).toEqual(last);
});

test('its weights go into a model, directly or through safetensors', async () => {
  const { tensors } = await loadGguf(FILE);
  const state = { weight: tensors.Q4_1 };
  for (const each of [state, await loadSafetensors(await saveSafetensors(state))]) {
    const table = tw.nn.utils.skipInit(tw.nn.Embedding, 3, 64);
    table.loadStateDict(each, { assign: true });
    expect(valuesOf(table.forward(tw.arange(3)))).toEqual(valuesOf(expected.Q4_1));
  }
});

test('an empty tensor of a block type loads', async () => {
  const { tensors } = await loadGguf(gguf({ tensors: [['none', [0, 32], Q4_0]] }));
  expect([tensors.none.shape, tensors.none.dtype]).toEqual([[0, 32], 'float32']);
});

test('an abort leaves nothing behind', async () => {
  const controller = new AbortController();
  const onProgress = ({ loaded }) => loaded > 2000 && controller.abort('stop');
  expect(await refusal(() => loadGguf(streamOf(FILE, 50), { signal: controller.signal, onProgress }))).toBe('stop');
});

const nested = Array.from({ length: 9 }, () => Buffer.concat([u32(9), u64(1)]));
const data = Buffer.alloc(256);
test.each([
  ['a web page', Buffer.from('<html>'), 'INVALID_FILE', /HTML page/],
  ['a GGML file', Buffer.from('tjgg1234'), 'INVALID_FILE', /before GGUF/],
  ['version 1', gguf({ version: 1 }), 'UNSUPPORTED', /version 1/],
  ['big-endian', gguf({ version: 3 << 24 }), 'UNSUPPORTED', /big-endian/],
  ['another type', gguf({ tensors: [['w', [1, 256], Q3_K]], data }), 'UNSUPPORTED', /'w'.*Q3_K.*Q4_K/],
  ['a cut header', FILE.subarray(0, 200), 'INVALID_FILE', /ends inside its header/],
  ['a cut tensor', FILE.subarray(0, -1000), 'INVALID_FILE', /ends inside 'Q6_K'/],
  ['a cut stream', streamOf(FILE.subarray(0, -1000), 99), 'INVALID_FILE', /ends inside 'Q6_K'/],
  ['partial blocks', gguf({ tensors: [['w', [2, 48], Q4_0]], data }), 'INVALID_FILE', /whole blocks/],
  [
    'overlap',
    gguf({
      tensors: [
        ['a', [9], F32],
        ['b', [1], F32, 32],
      ],
      data,
    }),
    'INVALID_FILE',
    /'b' overlap/,
  ],
  [
    'a repeated name',
    gguf({
      tensors: [
        ['a', [1], F32],
        ['a', [1], F32, 32],
      ],
      data,
    }),
    'INVALID_FILE',
    /two tensors/,
  ],
  ['a bad alignment', gguf({ metadata: [['general.alignment', 4, u32(0)]] }), 'INVALID_FILE', /power of two/],
  ['a huge shape', gguf({ tensors: [['w', [2 ** 20, 2 ** 20], Q4_0]], data }), 'LIMIT_EXCEEDED', /elements/],
  ['too much', gguf({ tensors: [['w', [2 ** 30], F32]], data }), 'LIMIT_EXCEEDED', /4 GiB/],
  ['deep arrays', gguf({ metadata: [['a', 9, ...nested]], data }), 'LIMIT_EXCEEDED', /levels/],
  ['a huge string', streamOf(gguf({ metadata: [['a', 8, u64(2 ** 40)]] }), 99), 'LIMIT_EXCEEDED', /bytes/],
  ['a huge array', streamOf(gguf({ metadata: [['a', 9, u32(0), u64(5e7)]] }), 99), 'LIMIT_EXCEEDED', /values/],
])('%s is refused', async (_, source, code, message) => {
  expect(await refusal(() => loadGguf(source))).toEqual(errorLike(code, message));
});

test('other loaders name it', async () => {
  expect(await refusal(() => loadSafetensors(FILE))).toEqual(errorLike('INVALID_FILE', /use loadGguf/));
});
