import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { serve } from '../../scripts/lib/server.js';
import { buildModel, Float, floats, holding, values } from '../support/onnx-builder.js';
import { noise } from '../support/onnx-peer.js';

const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
let memory;
beforeAll(() => tw.init());
beforeEach(() => {
  memory = tw.memory();
});
afterEach(() => expect(tw.memory()).toEqual(memory));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, bytes) {
  mkdirSync(join(folder, name, '..'), { recursive: true });
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const error = (code, text) => expect.objectContaining({ code, message: expect.stringMatching(text) });

async function weightsOf(source, options) {
  const model = await loadOnnx(source, options);
  const lists = tw.scope(() => Object.values(model.run({})).map((each) => each.tolist()));
  model.dispose();
  return lists;
}

const adder = {
  inputs: { x: ['float32', 'batch', 2] },
  weights: { w: floats([1, 2]) },
  nodes: [['Add', 'x w', 'y']],
  outputs: { y: ['float32', 'batch', 2] },
  metadata: { author: 'nobody' },
};

test('a model describes itself', async () => {
  const model = await loadOnnx(buildModel(adder));
  const form = { kind: 'tensor', dtype: 'float32', shape: ['batch', 2], optional: false };
  expect({ ...model }).toEqual({
    inputs: [{ name: 'x', ...form }],
    outputs: [{ name: 'y', ...form }],
    device: 'cpu',
    metadata: { author: 'nobody' },
  });
  model.dispose();
  expect(() => model.run({})).toThrow(error('DISPOSED', /^run: the model/));
});

test('filling in a declared shape does not change what the model takes', async () => {
  const model = await loadOnnx(buildModel(adder));
  model.inputs[0].shape[0] = 1;
  expect(tw.scope(() => model.run({ x: tw.ones(3, 2) }).y.shape)).toEqual([3, 2]);
  model.dispose();
});

test('before IR version 4, an initializer among the inputs is not one', async () => {
  const model = await loadOnnx(buildModel({ ...adder, irVersion: 3, inputs: { ...adder.inputs, w: ['float32', 2] } }));
  expect(model.inputs.map(({ name }) => name)).toEqual(['x']);
  model.dispose();
});

test.each([
  ['bytes in a larger buffer', (bytes) => Uint8Array.of(9, ...bytes, 9).subarray(1, -1)],
  ['a Blob', (bytes) => new Blob([bytes])],
  ['a Response', (bytes) => new Response(bytes)],
  ['a path', (bytes) => save('a model.onnx', bytes)],
  ['a file URL', (bytes) => pathToFileURL(save('a model.onnx', bytes))],
])('it loads from %s', async (_, sourceOf) => {
  expect(await weightsOf(sourceOf(holding({ w: floats([1, 2]) })))).toEqual([[1, 2]]);
});

test.each([
  ['known', (bytes) => bytes],
  ['unknown', (bytes) => new Blob([bytes]).stream()],
])('weights of any size and alignment stay apart, in a file of %s length', async (_, sourceOf) => {
  const sizes = { small: 100, medium: 50_000, huge: 5_000_000, lesser: 20_001, least: 3 };
  const ramps = Object.values(sizes).map((size, start) => new Int32Array(size).map((_, i) => start + i));
  const stored = (ramp) => ({ dtype: 'int32', shape: [ramp.length], fields: [[9, new Uint8Array(ramp.buffer)]] });
  const weights = Object.fromEntries(Object.keys(sizes).map((name, index) => [name, stored(ramps[index])]));
  const nodes = [['Constant', '', 'constant', { value: stored(ramps[1]) }]];
  const model = await loadOnnx(sourceOf(buildModel({ weights, nodes, outputs: [...Object.keys(sizes), 'constant'] })));
  const expected = [...ramps, ramps[1]];
  const matches = tw.scope(() => Object.values(model.run({})).map((y, index) => y.equal(tw.tensor(expected[index]))));
  expect(matches).toEqual(expected.map(() => true));
  model.dispose();
});

test('elements may be stored in each of the ways that ONNX allows', async () => {
  const stored = (dtype, ...fields) => ({ dtype, shape: [2], fields });
  const weights = {
    packed: stored('float32', [4, new Uint8Array(Float32Array.of(1.5, -2).buffer)]),
    unpacked: stored('float32', [4, [new Float(1.5), new Float(-2)]]),
    small: stored('int8', [5, [-3, 4]]),
    large: stored('int64', [7, [-(2 ** 40), 4]]),
    half: stored('float16', [5, [0x3c00, 0xc000]]),
    brain: values('bfloat16', [0x3f80, 0xc000]),
    ['__proto__']: floats([], [0]),
  };
  expect(await weightsOf(holding(weights))).toEqual([
    [1.5, -2],
    [1.5, -2],
    [-3, 4],
    [-(2 ** 40), 4],
    [1, -2],
    [1, -2],
    [],
  ]);
});

test('progress rises to the size of the file, and a signal stops it', async () => {
  const bytes = holding({ a: floats(Array(400_000).fill(1)), b: floats(Array(400_000).fill(2)) });
  const seen = [];
  (await loadOnnx(bytes, { onProgress: (progress) => seen.push(progress) })).dispose();
  expect(seen.length).toBeGreaterThan(2);
  expect(seen.at(-1)).toEqual({ loaded: bytes.length, total: bytes.length });

  const stop = new AbortController();
  const onProgress = ({ loaded }) => loaded > 2e6 && stop.abort();
  await expect(loadOnnx(bytes, { signal: stop.signal, onProgress })).rejects.toMatchObject({ name: 'AbortError' });
});

describe('external data', () => {
  const data = new Uint8Array(Float32Array.of(1, 2, 0, 3, 4).buffer);
  const at = (location, offset = 0) => ({ dtype: 'float32', shape: [2], external: { location, offset, length: 8 } });
  const model = (location) => holding({ b: at(location, 12), a: at(location), tied: at(location) });
  const expected = [
    [3, 4],
    [1, 2],
    [1, 2],
  ];

  test('is found beside a path or a URL, or given', async () => {
    save('beside/sub folder/w#1.bin', data);
    const bytes = model('./sub folder\\w#1.bin');
    expect(await weightsOf(save('beside/model.onnx', bytes))).toEqual(expected);
    expect(await weightsOf(model('w.bin'), { externalData: { 'w.bin': new Blob([data]) } })).toEqual(expected);
    expect(await weightsOf(bytes, { externalData: { './sub folder\\w#1.bin': data } })).toEqual(expected);

    save('served/w.bin', data);
    save('served/model.onnx', model('w.bin'));
    const server = await serve({ files: { '/models/': join(folder, 'served') } });
    try {
      const url = new URL('/models/model.onnx?download=true', server.url);
      expect([await weightsOf(url), await weightsOf(await fetch(url))]).toEqual([expected, expected]);
    } finally {
      server.close();
    }
  });

  test("is found through the links of Hugging Face's cache", async () => {
    mkdirSync(join(folder, 'snapshot'));
    symlinkSync(save('blobs/1', model('w.bin')), join(folder, 'snapshot', 'model.onnx'));
    symlinkSync(save('blobs/2', data), join(folder, 'snapshot', 'w.bin'));
    expect(await weightsOf(join(folder, 'snapshot', 'model.onnx'))).toEqual(expected);
  });

  test("is refused outside the model's folder", async () => {
    const outside = save('inner-other/w.bin', data);
    save('inner/model.onnx', '');
    symlinkSync(outside, join(folder, 'inner', 'link.bin'));
    const relative = ['../inner-other/w.bin', 'a/../../inner-other/w.bin', '..\\inner-other\\w.bin'];
    for (const location of [...relative, outside, pathToFileURL(outside).href, 'link.bin', '']) {
      await expect(loadOnnx(save('inner/model.onnx', model(location)))).rejects.toEqual(
        error('INVALID_FILE', /not inside the model's folder/),
      );
    }
  });

  test('says what is wrong with it', async () => {
    await expect(loadOnnx(model('w.bin'))).rejects.toEqual(error('INVALID_ARGUMENT', /'w.bin'.*externalData/));
    await expect(loadOnnx(save('alone/model.onnx', model('w.bin')))).rejects.toEqual(error('LOAD_FAILED', /'w.bin'/));
    const externalData = { 'w.bin': data.subarray(0, 16) };
    await expect(loadOnnx(model('w.bin'), { externalData })).rejects.toEqual(error('INVALID_FILE', /ends early/));
  });

  const PAGE = `<!DOCTYPE html>\n<html><body>${'Not found. '.repeat(200)}</body></html>`;

  test.each([
    [PAGE, /in 'w.bin', this is an HTML page/],
    [`\ufeff\n<?xml version="1.0"?><Error>${' '.repeat(2000)}</Error>`, /an HTML page/],
    [`version https://git-lfs.github.com/spec/v1\n${' '.repeat(2000)}`, /Git LFS pointer/],
    [JSON.stringify({ error: 'Entry not found. '.repeat(200) }), /JSON/],
    [gzipSync(data, { level: 0 }), /gzip/],
  ])('is refused when it is some other kind of file: %#', async (content, problem) => {
    const externalData = { 'w.bin': new Blob([content]) };
    await expect(loadOnnx(model('w.bin'), { externalData })).rejects.toEqual(error('INVALID_FILE', problem));
  });

  test("is refused when a server answers with its site's page", async () => {
    const server = createServer(({ url }, response) => response.end(url === '/model.onnx' ? model('w.bin') : PAGE));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const loading = loadOnnx(`http://127.0.0.1:${server.address().port}/model.onnx`);
      await expect(loading).rejects.toEqual(error('INVALID_FILE', /in 'w.bin', this is an HTML page/));
    } finally {
      server.close();
    }
  });

  test.each(['<', ' <a', 'PK', '{"', '\x80\x02', '\x1f\x8b'])(
    'loads when its weights happen to begin with %j',
    async (start) => {
      const bytes = [...Buffer.from(start.padEnd(100, '\xa7'), 'latin1')];
      const w = { dtype: 'uint8', shape: [100], external: { location: 'w.bin' } };
      const loaded = await loadOnnx(holding({ w }), { externalData: { 'w.bin': Uint8Array.from(bytes) } });
      expect(tw.scope(() => loaded.run({}).w.tolist())).toEqual(bytes);
      loaded.dispose();
    },
  );
});

test('all that is unsupported is reported at once', async () => {
  const branch = { nodes: [['Hidden', 'x', 'r']], outputs: ['r'] };
  const nodes = [
    ['RegexFullMatch', 'text', 'a'],
    ['com.example.Magic', 'x', 'b'],
    ['If', 'a', 'y', { then_branch: branch }],
  ];
  const model = buildModel({
    inputs: { text: 'string', x: 'int4' },
    weights: { w: noise(100) },
    nodes,
    outputs: ['y'],
  });
  const listed = /'Hidden', 'RegexFullMatch', 'com.example.Magic', the element type int4$/;
  await expect(loadOnnx(model)).rejects.toEqual(error('UNSUPPORTED', listed));
  await expect(loadOnnx(buildModel({ ...adder, opset: 30 }))).rejects.toEqual(error('UNSUPPORTED', /opset 30/));
});

test("an unknown attribute is refused, unless it is a tool's own note", async () => {
  const relu = (attributes) =>
    buildModel({ inputs: { x: 'float32' }, nodes: [['Relu', 'x', 'y', attributes]], outputs: ['y'] });
  await expect(loadOnnx(relu({ alpha: 0.5 }))).rejects.toEqual(error('UNSUPPORTED', /the attribute 'alpha' of Relu$/));
  (await loadOnnx(relu({ __origin: 'layer 1' }))).dispose();
});

function disposed(tensor) {
  tensor.dispose();
  return tensor;
}

test.each([
  [() => ({}), 'INVALID_ARGUMENT', /'x' must be a float32 tensor of shape \[batch, 2\], but is missing/],
  [() => ({ x: [[1, 2]] }), 'INVALID_ARGUMENT', /'x' must be .* tw.tensor/],
  [() => ({ x: tw.ones(1, 3) }), 'SHAPE_MISMATCH', /'x' must be .*\[batch, 2\], but has shape \[1, 3\]/],
  [() => ({ x: tw.ones(2) }), 'SHAPE_MISMATCH', /has shape \[2\]/],
  [
    () => ({ x: tw.ones(1, 2).long() }),
    'INVALID_DTYPE',
    /'x' must be .* but is int64; convert it with to\('float32'\)/,
  ],
  [() => ({ x: tw.ones(1, 2).toSparse() }), 'INVALID_LAYOUT', /'x' must be .* but is sparse_coo; .*toDense/],
  [() => ({ x: disposed(tw.ones(1, 2)) }), 'DISPOSED', /'x' must be .* but was disposed/],
  [() => ({ X: tw.ones(1, 2) }), 'INVALID_ARGUMENT', /no input 'X'; there are 'x'/],
  [() => tw.ones(1, 2), 'INVALID_ARGUMENT', /an object with a tensor for each input \('x'\)/],
])('a wrong feed is explained: %#', async (feeds, code, text) => {
  const model = await loadOnnx(buildModel(adder));
  expect(() => tw.scope(() => model.run(feeds()))).toThrow(error(code, text));
  model.dispose();
});

test('a node that fails is named, with what it was given', async () => {
  const model = await loadOnnx(buildModel({ ...adder, inputs: { x: 'float32' } }));
  const text = /^run: Add of float32 \[3\], float32 \[2\]: /;
  for (let run = 0; run < 3; run++)
    expect(() => tw.scope(() => model.run({ x: tw.ones(3) }))).toThrow(error('SHAPE_MISMATCH', text));
  model.dispose();
});

test('a missing device is reported before any file is read', async () => {
  const problem = /^loadOnnx: the 'webgl' device/;
  await expect(loadOnnx('missing.onnx', { device: 'webgl' })).rejects.toEqual(error('DEVICE_UNAVAILABLE', problem));
});

test.each([
  [{ devise: 'cpu' }, /devise/],
  [{ precision: 'half' }, /precision is 'half'/],
  [{ precision: 'float16' }, /is for device 'webgl'/],
])('the options %j are refused', async (options, problem) => {
  await expect(loadOnnx(buildModel(adder), options)).rejects.toEqual(error('INVALID_ARGUMENT', problem));
});
