import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';

beforeAll(() => tw.init());

function file(header, ...arrays) {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  return Buffer.concat(
    [BigUint64Array.of(BigInt(json.length)).buffer, ...[json, ...arrays]].map((part) =>
      Buffer.from(part.buffer ?? part, part.byteOffset, part.byteLength),
    ),
  );
}

const entry = (dtype, shape, begin, end) => ({ dtype, shape, data_offsets: [begin, end] });
const GOOD = file(
  {
    __metadata__: { format: 'pt' },
    weight: entry('F32', [2, 1], 7, 15),
    ['__proto__']: entry('BOOL', [3], 0, 3),
    half: entry('F16', [], 3, 5),
    brain: entry('BF16', [1], 5, 7),
    none: entry('I64', [0, 2], 15, 15),
  },
  Uint8Array.of(0, 1, 7),
  Uint16Array.of(0x3e00, 0xc020),
  Float32Array.of(0.5, -2),
);
const CONTENTS = [
  ['__proto__', 'bool', [0, 1, 1]],
  ['half', 'float16', 1.5],
  ['brain', 'float32', [-2.5]],
  ['weight', 'float32', [[0.5], [-2]]],
  ['none', 'int64', []],
];
const contents = async (source) =>
  Object.entries(await loadSafetensors(source)).map(([name, tensor]) => [name, tensor.dtype, tensor.tolist()]);

test('loads from bytes, a Blob, a Response, a URL and a path', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  const path = join(folder, 'my model.safetensors');
  writeFileSync(path, GOOD);
  const server = createServer((request, response) => response.writeHead(request.url === '/' ? 200 : 404).end(GOOD));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}/`;
  const byteByByte = new Response(new Blob([...GOOD].map((byte) => Uint8Array.of(byte))));
  try {
    for (const source of [
      GOOD,
      Uint8Array.from(GOOD).buffer,
      new Blob([GOOD]),
      byteByByte,
      url,
      new URL(url),
      path,
      pathToFileURL(path),
    ]) {
      expect(await contents(source)).toEqual(CONTENTS);
    }
    await expect(loadSafetensors(`${url}missing`)).rejects.toMatchObject({
      code: 'LOAD_FAILED',
      message: expect.stringMatching(/missing: .*404/),
    });
    await expect(loadSafetensors(folder)).rejects.toMatchObject({ code: 'LOAD_FAILED' });
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
});

test.each([
  [/only 0 bytes/, Buffer.alloc(0)],
  [/HTML page/, Buffer.from('<!DOCTYPE html><title>Not found</title>')],
  [/Git LFS pointer/, Buffer.from('version https://git-lfs.github.com/spec/v1\n')],
  [/pickle or a zip/, Buffer.from('PK\x03\x04\x00\x00\x08\x08 and so on', 'latin1')],
  [/ends inside its header/, GOOD.subarray(0, 20)],
  [/ends inside 'weight'/, GOOD.subarray(0, -1)],
  [/bytes after the last tensor/, Buffer.concat([GOOD, Buffer.alloc(1)])],
  [/not a JSON object/, file('[1')],
  [/'a' has no valid shape/, file({ a: entry('F32', [-1], 0, 4) })],
  [/unsupported dtype "F8_E4M3"/, file({ a: entry('F8_E4M3', [1], 0, 1) })],
  [/'a' has 4 bytes/, file({ a: entry('F32', [2], 0, 4) })],
  [/ends inside 'a'/, file({ a: entry('U8', [2 ** 40], 0, 2 ** 40) })],
  [/'b' overlap/, file({ a: entry('U8', [2], 0, 2), b: entry('U8', [2], 1, 3) })],
])('refuses a bad file, leaking nothing: %s', async (message, bytes) => {
  const { tensors } = tw.memory().cpu;
  await expect(loadSafetensors(bytes)).rejects.toMatchObject({
    code: 'INVALID_FILE',
    message: expect.stringMatching(message),
  });
  expect(tw.memory().cpu.tensors).toBeLessThanOrEqual(tensors);
});
