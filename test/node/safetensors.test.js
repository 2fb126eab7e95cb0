import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import * as tw from 'tensorweft';
import { loadSafetensors, loadSafetensorsMetadata, saveSafetensors } from 'tensorweft/io';
import { errorLike, refusal, serving, useFolder } from '../support/files.js';

const inFolder = useFolder();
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
  ['weight', 'float32', [[0.5], [-2]]],
  ['__proto__', 'bool', [0, 1, 1]],
  ['half', 'float16', 1.5],
  ['brain', 'float32', [-2.5]],
  ['none', 'int64', []],
];
const contents = async (...args) =>
  Object.entries(await loadSafetensors(...args)).map(([name, tensor]) => [name, tensor.dtype, tensor.tolist()]);

/** A stream of chunks of one size. */
const trickle = (bytes, size) =>
  ReadableStream.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size)),
  );

test('loads from bytes, a Blob, a Response, a stream, a URL and a path', async () => {
  const path = inFolder('my model.safetensors');
  writeFileSync(path, GOOD);
  const respond = ({ url }, response) =>
    response.writeHead(url === '/' ? 200 : 404, { 'Content-Encoding': 'gzip' }).end(gzipSync(GOOD));
  await serving(respond, async (url) => {
    const slice = Buffer.concat([Buffer.alloc(3), GOOD, Buffer.alloc(3)]).subarray(3, -3);
    const inMemory = [slice, Uint8Array.from(GOOD).buffer, new Blob([GOOD]), new Response(GOOD), trickle(GOOD, 1)];
    for (const source of [...inMemory, url, new URL(url), path, pathToFileURL(path)]) {
      expect(await contents(source)).toEqual(CONTENTS);
    }
    expect(await refusal(() => loadSafetensors(`${url}missing`))).toEqual(errorLike('LOAD_FAILED', /missing: .*404/));
  });
  expect(await refusal(() => loadSafetensors(inFolder()))).toEqual(errorLike('LOAD_FAILED', /EISDIR/));
  expect(await refusal(() => loadSafetensors(Promise.resolve()))).toEqual(errorLike('INVALID_ARGUMENT', /await it/));
  expect(await refusal(() => loadSafetensors(GOOD, { progress() {} }))).toEqual(
    errorLike('INVALID_ARGUMENT', /onProgress/),
  );
  expect(await loadSafetensorsMetadata(path)).toEqual({ format: 'pt' });
});

test('a Blob is not read where it holds only tensors that are not wanted', async () => {
  const size = 1 << 22;
  const header = { a: entry('U8', [size], 0, size), b: entry('U8', [2], size, size + 2) };
  const bytes = file(header, new Uint8Array(size + 2).fill(7, size));
  const blob = new Blob([bytes]);
  const headerOnly = {
    size: blob.size,
    stream: () => blob.slice(0, 1000).stream(),
    slice: (start) => blob.slice(start),
  };
  for (const source of [blob, headerOnly]) {
    expect((await loadSafetensors(source, { names: ['b'] })).b.tolist()).toEqual([7, 7]);
  }
});

test('a cloned response gives its result or its error while the original is unread, and leaves that whole', async () => {
  // Long enough that the body has not ended when the loader stops reading.
  const large = file({ __metadata__: { a: 'b' }, x: entry('U8', [1 << 22], 0, 1 << 22) }, new Uint8Array(1 << 22));
  const bodies = { '/good': large, '/page': Buffer.alloc(1 << 22, '<'), '/missing': large };
  const respond = ({ url }, response) => response.writeHead(url === '/missing' ? 404 : 200).end(bodies[url]);
  await serving(respond, async (url) => {
    const [good, page, missing] = await Promise.all(['good', 'page', 'missing'].map((name) => fetch(url + name)));
    expect(await loadSafetensorsMetadata(good.clone())).toEqual({ a: 'b' });
    expect(await refusal(() => loadSafetensors(page.clone()))).toEqual(errorLike('INVALID_FILE', /HTML page/));
    expect(await refusal(() => loadSafetensors(missing.clone()))).toEqual(errorLike('LOAD_FAILED', /404/));
    expect((await loadSafetensors(good)).x.shape).toEqual([1 << 22]);
    expect((await page.arrayBuffer()).byteLength).toBe(1 << 22);
  });
  const [branch] = trickle(GOOD, 1).tee();
  expect(await loadSafetensorsMetadata(branch)).toEqual({ format: 'pt' });
});

const zeros = (count) => entry('U8', [count], 0, count);

test.each([
  ['INVALID_FILE', /is empty/, Buffer.alloc(0)],
  ['INVALID_FILE', /starts with "Entry not found"/, Buffer.from('Entry not found')],
  ['INVALID_FILE', /JSON with no weight_map/, Buffer.from('{"error": "Invalid username or password."}')],
  ['INVALID_FILE', /ends inside its header/, GOOD.subarray(0, 20)],
  ['INVALID_FILE', /ends inside 'weight'/, GOOD.subarray(0, -1)],
  ['INVALID_FILE', /bytes after the last tensor/, Buffer.concat([GOOD, Buffer.alloc(1)])],
  ['INVALID_FILE', /not a JSON object/, file('{1')],
  ['INVALID_FILE', /metadata is not text/, file({ __metadata__: { epoch: 1 } })],
  ['INVALID_FILE', /'a' has no valid shape/, file({ a: entry('F32', [-1], 0, 4) })],
  ['INVALID_FILE', /'a' has 4 bytes/, file({ a: entry('F32', [2], 0, 4) })],
  ['INVALID_FILE', /ends inside 'a'/, file({ a: zeros(2 ** 24) })],
  ['INVALID_FILE', /'b' overlap/, file({ a: zeros(2), b: entry('U8', [2], 1, 3) })],
  ['UNSUPPORTED', /dtype 'F8_E4M3'; convert it/, file({ a: entry('F8_E4M3', [1], 0, 1) })],
  ['LIMIT_EXCEEDED', /header claims 100000001 bytes/, Buffer.from('01e1f505000000007b', 'hex')],
  ['LIMIT_EXCEEDED', /at most 12 dimensions and 2147483647 elements/, file({ a: zeros(2 ** 40) })],
  ['LIMIT_EXCEEDED', /at most 12 dimensions/, file({ a: entry('U8', Array(13).fill(1), 0, 1) })],
  ['LIMIT_EXCEEDED', /limit is 4 GiB/, file({ a: entry('BF16', [2 ** 30], 0, 2 ** 31) })],
])('%s %s, whether or not the size is known', async (code, message, bytes) => {
  for (const source of [bytes, trickle(bytes, 5)])
    expect(await refusal(() => loadSafetensors(source))).toEqual(errorLike(code, message));
});

describe('while a file arrives', () => {
  const LARGE = file(
    { a: zeros(1000), b: entry('U8', [3 << 20], 1000, 1000 + (3 << 20)) },
    new Uint8Array(1000 + (3 << 20)),
  );

  test('progress is reported, inside a tensor too', async () => {
    const reports = [];
    await loadSafetensors(LARGE, { onProgress: (progress) => reports.push(progress) });
    const [loaded, total] = [reports.map((each) => each.loaded), 1000 + (3 << 20)];
    expect(reports.length).toBeGreaterThan(3);
    expect(loaded).toEqual([...new Set(loaded)].sort((a, b) => a - b));
    expect([reports[0].total, reports.at(-1)]).toEqual([total, { loaded: total, total }]);
  });

  test('an abort, or an error from the listener, is what the load rejects with', async () => {
    writeFileSync(inFolder('large'), LARGE);
    const reason = new Error('stop');
    for (const source of [LARGE, inFolder('large')]) {
      const controller = new AbortController();
      const onProgress = ({ loaded }) => loaded > 1000 && controller.abort(reason);
      expect(await refusal(() => loadSafetensors(source, { signal: controller.signal, onProgress }))).toBe(reason);
    }
    const onProgress = () => {
      throw reason;
    };
    expect(await refusal(() => loadSafetensors(LARGE, { onProgress }))).toBe(reason);
    expect((await refusal(() => loadSafetensors(GOOD, { signal: AbortSignal.abort() }))).name).toBe('AbortError');
  });

  test('a stalled download can be aborted, and a broken one is explained', async () => {
    let current;
    const stall = (_, response) => {
      current = response.writeHead(200, { 'Content-Length': LARGE.length });
      response.write(LARGE.subarray(0, 2000));
    };
    await serving(stall, async (url) => {
      for (const source of [url, await fetch(url)]) {
        const controller = new AbortController();
        const onProgress = () => setTimeout(() => controller.abort());
        expect((await refusal(() => loadSafetensors(source, { signal: controller.signal, onProgress }))).name).toBe(
          'AbortError',
        );
      }
      const error = await refusal(() => loadSafetensors(url, { onProgress: () => current.destroy() }));
      expect(error).toEqual(errorLike('LOAD_FAILED', /could not read http/));
    });
  });
});

describe('saving', () => {
  test('keeps names, order, dtypes and metadata, and takes the values at the call', async () => {
    const tensors = await loadSafetensors(GOOD);
    const saving = saveSafetensors(tensors, { metadata: { note: '"é"\n' } });
    tensors.weight.zero_();
    expect(await contents(await saving)).toEqual(CONTENTS);
    expect(await loadSafetensorsMetadata(await saving)).toEqual({ note: '"é"\n' });
  });

  test('rounds to the nearest bfloat16 or float16, and leaves integers alone', async () => {
    const values = tw.tensor([
      [1 + 2 ** -8, 1 + 3 * 2 ** -8],
      [Number.NaN, 3.4e38],
    ]);
    const tensors = { values: values.t(), count: tw.tensor(257n) };
    expect(await contents(await saveSafetensors(tensors, { dtype: 'bfloat16' }))).toEqual([
      [
        'values',
        'float32',
        [
          [1, Number.NaN],
          [1 + 2 ** -6, Infinity],
        ],
      ],
      ['count', 'int64', 257],
    ]);
    expect((await contents(await saveSafetensors(tensors, { dtype: 'float16' })))[0][1]).toBe('float16');
  });

  test('replaces a file whole, through a link and with its permissions, or not at all', async () => {
    const [real, link] = [inFolder('real'), inFolder('link')];
    await saveSafetensors({ a: tw.ones(1) }, real);
    chmodSync(real, 0o600);
    symlinkSync(real, link);
    const before = statSync(real);
    await saveSafetensors({ b: tw.ones(1) }, pathToFileURL(link));
    expect([statSync(real).ino === before.ino, statSync(real).mode, lstatSync(link).isSymbolicLink()]).toEqual([
      false,
      before.mode,
      true,
    ]);

    await expect(saveSafetensors({ c: 1 }, real)).rejects.toEqual(
      errorLike('INVALID_ARGUMENT', /c is 1, not a tensor/),
    );
    await expect(saveSafetensors({ c: tw.eye(2).toSparse() }, real)).rejects.toEqual(
      errorLike('INVALID_LAYOUT', /toDense/),
    );
    await expect(saveSafetensors({}, inFolder('no/folder'))).rejects.toEqual(errorLike('SAVE_FAILED', /ENOENT/));
    await expect(saveSafetensors({}, inFolder())).rejects.toEqual(errorLike('SAVE_FAILED', /not a regular file/));
    expect([readdirSync(inFolder()).sort(), await contents(real)]).toEqual([['link', 'real'], [['b', 'float32', [1]]]]);
  });
});

describe('shards', () => {
  const INDEX = 'a #1.safetensors.index.json';
  const save = (value, maxShardSize = 16) =>
    saveSafetensors({ a: tw.full([2], value), b: tw.full([2], value), c: tw.full([5], value) }, inFolder(INDEX), {
      maxShardSize,
      metadata: { value: `${value}` },
    });
  const expected = (value) =>
    [
      ['a', 2],
      ['b', 2],
      ['c', 5],
    ].map(([key, count]) => [key, 'float32', Array(count).fill(value)]);

  test('load from beside their index, or from a function', async () => {
    await save(1);
    expect(readdirSync(inFolder()).sort()).toEqual([
      'a #1-00001-of-00002.safetensors',
      'a #1-00002-of-00002.safetensors',
      INDEX,
    ]);
    const reports = [];
    expect(await contents(inFolder(INDEX), { onProgress: (progress) => reports.push(progress) })).toEqual(expected(1));
    expect(reports.at(-1)).toEqual({ loaded: 36, total: 36 });
    expect(await loadSafetensorsMetadata(inFolder(INDEX))).toEqual({ value: '1' });

    const read = (name) => readFileSync(inFolder(name));
    await serving(
      ({ url }, response) => response.end(read(decodeURIComponent(/^\/models\/([^?]*)/.exec(url)[1]))),
      async (url) => {
        const index = `${url}models/${encodeURIComponent(INDEX)}?download=a/b`;
        for (const source of [index, await fetch(index)]) expect(await contents(source)).toEqual(expected(1));
      },
    );
    const fromWindows = Buffer.from(`\ufeff${read(INDEX)}`.replaceAll('\n', '\r\n'));
    expect(await contents(fromWindows, { shards: read })).toEqual(expected(1));
    expect(await refusal(() => loadSafetensors(read(INDEX)))).toEqual(errorLike('INVALID_ARGUMENT', /pass \{ shards/));
  });

  test("are never sought beside a redirect's target", async () => {
    await save(1);
    const requests = [];
    const respond = ({ url }, response) => {
      requests.push(url);
      const [, folder, name] = url.split('/');
      if (folder === 'models') response.writeHead(302, { Location: `/storage/${name}` }).end();
      else response.end(readFileSync(inFolder(decodeURIComponent(name))));
    };
    await serving(respond, async (url) => {
      const index = `${url}models/${encodeURIComponent(INDEX)}`;
      for (const load of [loadSafetensors, loadSafetensorsMetadata]) {
        const error = await refusal(async () => load(await fetch(index)));
        expect(error).toEqual(errorLike('INVALID_ARGUMENT', /was redirected; load it by its URL/));
      }
      expect(requests.filter((path) => path.includes('-of-'))).toEqual([]);
      expect(await contents(index)).toEqual(expected(1));
      expect(await contents(await fetch(index), { shards: inFolder })).toEqual(expected(1));
    });
  });

  test('are replaced together, or not at all', async () => {
    await save(1);
    await save(2);
    const files = readdirSync(inFolder());
    expect([files.length, await contents(inFolder(INDEX))]).toEqual([3, expected(2)]);
    const obstacle = inFolder('a #1-00002-of-00002.safetensors');
    mkdirSync(obstacle);
    await expect(save(3)).rejects.toMatchObject({ code: 'SAVE_FAILED' });
    rmSync(obstacle, { recursive: true });
    expect([readdirSync(inFolder()), await contents(inFolder(INDEX))]).toEqual([files, expected(2)]);
  });

  test.each([
    ['LOAD_FAILED', /absent/, { weight: 'good', more: 'absent' }],
    ['INVALID_FILE', /in 'good', 'more' is not just where the index says/, { more: 'good' }],
    ['INVALID_FILE', /in 'twin', 'weight' is not just where/, { weight: 'good', half: 'twin' }],
    ['INVALID_FILE', /in 'pointer', this is a Git LFS pointer/, { weight: 'good', more: 'pointer' }],
    ...['../good', '/good', 'a/../../good', '..\\good', 'file:good'].map((name) => [
      'INVALID_FILE',
      /outside the index's folder/,
      { weight: name },
    ]),
  ])('%s %s', async (code, message, weight_map) => {
    const files = {
      good: GOOD,
      twin: GOOD,
      pointer: 'version https://git-lfs.github.com/spec/v1\n',
      index: JSON.stringify({ weight_map }),
    };
    for (const [name, data] of Object.entries(files)) writeFileSync(inFolder(name), data);
    expect(await refusal(() => loadSafetensors(inFolder('index')))).toEqual(errorLike(code, message));
  });
});
