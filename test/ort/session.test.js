// The interface of tensorweft/ort. Where ONNX Runtime Web can be asked, it gives the expected value.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Tensor as ForeignTensor } from 'onnxruntime-common';
import * as tw from 'tensorweft';
import { env, InferenceSession, Tensor } from 'tensorweft/ort';
import { serve } from '../../scripts/lib/server.js';
import { oldestNode, recentNode } from '../../scripts/lib/toolchain.js';
import { buildModel, floats, values } from '../support/onnx-builder.js';

const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
afterAll(() => rmSync(folder, { recursive: true }));

const GRAPH = {
  inputs: { x: ['float32', 'batch', 2] },
  nodes: [
    ['MatMul', 'x w', 'y'],
    ['Neg', 'y', 'z'],
  ],
  outputs: { y: ['float32', 'batch', 2], z: ['float32', 'batch', 2] },
};
const WEIGHT = floats([1, 2, 3, 4], [2, 2]);
const MODEL = buildModel({ ...GRAPH, weights: { w: WEIGHT } });
const feeds = () => ({ x: new Tensor('float32', [1, 1], [1, 2]) });

const plain = ({ type, dims, data, location }) => ({ type, dims: [...dims], data: [...data], location });
const Y = { type: 'float32', dims: [1, 2], data: [4, 6], location: 'cpu' };
const yOf = async (session) => plain((await (await session).run(feeds())).y);
const failure = (code, message) => ({ code, message: expect.stringMatching(message) });
const liveTensors = () => tw.memory().cpu.tensors;

test('the first session starts the library, with the threads that env asks for', async () => {
  env.wasm.numThreads = 1;
  env.wasm.wasmPaths = 'https://example.invalid/onnxruntime/';
  expect(await yOf(InferenceSession.create(MODEL))).toEqual(Y);
  expect(tw.info()).toMatchObject({ threads: 1, threadsLimitedBy: null });
  // With this set, transformers.js would download ONNX Runtime's wasm.
  expect(env.versions.web).toBeUndefined();
});

describe('creating a session', () => {
  const path = join(folder, 'model.onnx');
  beforeAll(() => writeFileSync(path, MODEL));
  const padded = Uint8Array.of(9, 9, 9, ...MODEL, 9).buffer;

  test.each([
    ['an ArrayBuffer', [MODEL.slice().buffer]],
    ['a Buffer', [Buffer.from(MODEL), {}]],
    ['part of a buffer', [padded, 3, MODEL.length, { executionProviders: ['cpu'] }]],
    ['the end of a buffer', [padded.slice(0, -1), 3]],
    ['a path', [path]],
    ['a file URL', [pathToFileURL(path).href]],
  ])('from %s', async (_name, args) => {
    expect(await yOf(InferenceSession.create(...args))).toEqual(Y);
  });

  test('from a URL', async () => {
    const { url, close } = await serve({ files: { '/model.onnx': path } });
    expect(await yOf(InferenceSession.create(`${url}model.onnx`).finally(close))).toEqual(Y);
  });

  test('with external data as bytes, a Blob, a path, or a file beside the model', async () => {
    const w = { dtype: 'float32', shape: [2, 2], external: { location: 'weights.bin' } };
    const [model, bytes] = [buildModel({ ...GRAPH, weights: { w } }), Float32Array.from(WEIGHT.data).buffer];
    writeFileSync(join(folder, 'weights.bin'), new Uint8Array(bytes));
    for (const data of [bytes, new Uint8Array(bytes), new Blob([bytes]), join(folder, 'weights.bin')]) {
      expect(await yOf(InferenceSession.create(model, { externalData: [{ path: './weights.bin', data }] }))).toEqual(Y);
    }
    writeFileSync(join(folder, 'external.onnx'), model);
    expect(await yOf(InferenceSession.create(join(folder, 'external.onnx')))).toEqual(Y);
  });

  test('falls back through the execution providers in order', async () => {
    const executionProviders = ['cuda', { name: 'webnn', deviceType: 'gpu' }, 'webgl', { name: 'wasm' }];
    expect(await yOf(InferenceSession.create(MODEL, { executionProviders }))).toEqual(Y);
  });

  test('accepts options that only tune ONNX Runtime', async () => {
    const options = {
      graphOptimizationLevel: 'disabled',
      enableCpuMemArena: false,
      executionMode: 'parallel',
      logSeverityLevel: 3,
      enableGraphCapture: true,
      preferredOutputLocation: { y: 'gpu-buffer' },
      extra: { session: { disable_prepacking: '1', set_denormal_as_zero: '0' } },
    };
    expect(await yOf(InferenceSession.create(MODEL, options))).toEqual(Y);
  });

  test.each([
    [[MODEL, { executionProviders: ['cuda', 'webgl'] }], 'DEVICE_UNAVAILABLE', /'cuda': .*'webgl': .*add 'wasm'/],
    [[MODEL, { executionProviders: 'wasm' }], 'INVALID_ARGUMENT', /must be an array/],
    [[MODEL, { extra: { optimization: { enable_gelu_approximation: '1' } } }], 'UNSUPPORTED', /change the results/],
    [[MODEL, { extra: { 'session.set_denormal_as_zero': true } }], 'UNSUPPORTED', /change the results/],
    [[MODEL, { optimizedModelFilePath: 'out.onnx' }], 'UNSUPPORTED', /never saved/],
    [[MODEL, { preferredOutputLocation: 'ml-tensor' }], 'UNSUPPORTED', /must be 'cpu' or 'gpu-buffer'/],
    [[MODEL, { freeDimensionOverrides: { batch: -1 } }], 'INVALID_ARGUMENT', /'batch' is -1/],
    [[MODEL, { externalData: [{ path: 'w' }] }], 'INVALID_ARGUMENT', /\{ path, data \}/],
    [[MODEL, 'wasm'], 'INVALID_ARGUMENT', /options is 'wasm'/],
    [[padded, 3, 1000], 'INVALID_ARGUMENT', /do not hold 1000/],
    [[join(folder, 'absent.onnx')], 'LOAD_FAILED', /absent.onnx/],
    [[Buffer.from('\x14\0\0\0ORTM\0\0\0\0\0\0\0\0')], 'INVALID_FILE', /\.ort format/],
    [[buildModel({ ...GRAPH, nodes: [['Unheard', 'x', 'y z']] })], 'UNSUPPORTED', /Unheard/],
  ])('refuses bad arguments, case %#', async (args, code, message) => {
    const before = liveTensors();
    await expect(InferenceSession.create(...args)).rejects.toMatchObject(failure(code, message));
    expect(liveTensors()).toBeLessThanOrEqual(before);
  });
});

describe('metadata', () => {
  const model = buildModel({
    inputs: { x: ['float32', 'batch', 'width', 3], scalar: ['int64'], any: 'bool', w: ['float32', 1] },
    weights: { w: floats([2]) },
    nodes: [
      ['Mul', 'x w', 'y'],
      ['SequenceConstruct', 'scalar scalar', 'list'],
      ['Not', 'any', 'none'],
    ],
    outputs: { y: ['float32', 'batch', 'width', 3], list: { sequence: 'int64' }, none: 'bool' },
  });
  const described = ({ inputNames, outputNames, inputMetadata, outputMetadata }) =>
    JSON.parse(JSON.stringify({ inputNames, outputNames, inputMetadata, outputMetadata }));

  test.each([[{}], [{ freeDimensionOverrides: { batch: 4, unused: 1 } }]])(
    "is ONNX Runtime's, with %j",
    async (options) => {
      const source = `const { InferenceSession } = require('onnxruntime-web');
        InferenceSession.create(fs.readFileSync(0), ${JSON.stringify({ ...options, logSeverityLevel: 3 })})
          .then((session) => { console.log(JSON.stringify((${described})(session))); process.exit(); })`;
      const expected = JSON.parse(execFileSync(process.execPath, ['--eval', source], { input: model }));
      expect(described(await InferenceSession.create(model, options))).toEqual(expected);
    },
  );

  test('an overridden dimension is checked in the feeds', async () => {
    const session = await InferenceSession.create(MODEL, { freeDimensionOverrides: { batch: 4 } });
    await expect(session.run(feeds())).rejects.toMatchObject(failure('SHAPE_MISMATCH', /must have \[4, 2\]/));
  });

  test('an initializer can be overridden, a scalar may have the shape [1], and a sequence is an array', async () => {
    const { y, list } = await (await InferenceSession.create(model)).run({
      x: new Tensor('float32', [1, 2, 3], [1, 1, 3]),
      scalar: new Tensor('int64', [7n]),
      any: new Tensor([true]),
      w: new Tensor('float32', [10]),
    });
    expect([...y.data]).toEqual([10, 20, 30]);
    expect(list.map(({ data }) => data[0])).toEqual([7n, 7n]);
  });
});

describe('running', () => {
  let session;
  beforeAll(async () => {
    session = await InferenceSession.create(MODEL);
  });

  test("takes another copy's tensors, ignores spare feeds, and gives its own tensors", async () => {
    const { y } = await session.run({ x: new ForeignTensor('float32', [1, 1], [1, 2]), spare: feeds().x });
    expect(y).toBeInstanceOf(Tensor);
    expect(plain(y)).toEqual(Y);
    expect([...y.cpuData]).toEqual(Y.data);
  });

  test('copies the feeds when it is called', async () => {
    const { x } = feeds();
    const running = [session.run({ x }), x.data.fill(2) && session.run({ x })];
    expect((await Promise.all(running)).map(({ y }) => y.data[0])).toEqual([4, 8]);
  });

  test('gives only what is fetched, and fills a tensor that is given for it', async () => {
    expect(Object.keys(await session.run(feeds(), ['z'], { tag: 'a' }))).toEqual(['z']);
    expect(Object.keys(await session.run(feeds(), { tag: 'a' }))).toEqual(['y', 'z']);
    const y = new ForeignTensor('float32', [0, 0], [1, 2]);
    const results = await session.run(feeds(), { y, z: null });
    expect(results.y).toBe(y);
    expect([plain(y), [...results.z.data]]).toEqual([Y, [-4, -6]]);
  });

  test.each([
    ['bool', [1, 0]],
    ['uint8', [255, 1]],
    ['int8', [-128, 1]],
    ['uint16', [65535, 1]],
    ['int32', [-(2 ** 31), 1]],
    ['int64', [2n ** 62n + 1n, -1n]],
    ['float64', [0.1, Number.NaN]],
  ])('carries %s exactly', async (type, data) => {
    const model = buildModel({ inputs: { x: [type, 2] }, nodes: [['Identity', 'x', 'y']], outputs: ['y'] });
    const { y } = await (await InferenceSession.create(model)).run({ x: new Tensor(type, data) });
    expect(plain(y)).toEqual({ type, dims: [2], data, location: 'cpu' });
  });

  test('carries strings', async () => {
    const encoder = ['ai.onnx.ml.LabelEncoder', 'x', 'y', { keys_strings: ['a', 'b'], values_strings: ['é', '<b>'] }];
    const model = buildModel({ inputs: { x: ['string', 'n', 1] }, nodes: [encoder], outputs: { y: 'string' } });
    const labeller = await InferenceSession.create(model);
    expect(labeller.inputMetadata).toEqual([{ name: 'x', isTensor: true, type: 'string', shape: ['n', 1] }]);
    const { y } = await labeller.run({ x: new Tensor(['b', 'a'], [2, 1]) });
    expect(plain(y)).toEqual({ type: 'string', dims: [2, 1], data: ['<b>', 'é'], location: 'cpu' });
  });

  const disposed = feeds().x;
  disposed.dispose();
  test.each([
    [[{}], 'INVALID_ARGUMENT', /the input 'x': it is missing/],
    [[feeds().x], 'INVALID_ARGUMENT', /an object with a Tensor for each input/],
    [[{ x: [1, 1] }], 'INVALID_ARGUMENT', /must be a Tensor/],
    [[{ x: new Tensor('int32', [1, 1], [1, 2]) }], 'INVALID_DTYPE', /is int32, but must be float32/],
    [[{ x: new Tensor('float32', [1, 1, 1], [1, 3]) }], 'SHAPE_MISMATCH', /has shape \[1, 3\]/],
    [[{ x: Object.assign(feeds().x, { dims: [5, 2] }) }], 'SHAPE_MISMATCH', /does not hold 2 elements/],
    [[{ x: disposed }], 'DISPOSED', /the input 'x'/],
    [[feeds(), ['w']], 'INVALID_ARGUMENT', /no output 'w'; there are 'y', 'z'/],
    [[feeds(), []], 'INVALID_ARGUMENT', /fetches is empty/],
    [[feeds(), { y: new Tensor('float32', [0]) }], 'SHAPE_MISMATCH', /its fetch is float32 \[1\]/],
    [[feeds(), { activeLoraAdapters: [{}] }], 'UNSUPPORTED', /activeLoraAdapters/],
  ])('refuses bad arguments, case %#', async (args, code, message) => {
    await yOf(session);
    await yOf(session);
    const before = liveTensors();
    await expect(session.run(...args)).rejects.toMatchObject(failure(code, message));
    expect(liveTensors()).toBeLessThanOrEqual(before);
  });
});

describe('terminate', () => {
  const endless = buildModel({
    inputs: { x: ['float32', 1], steps: ['int64'] },
    weights: { yes: values('bool', 1) },
    nodes: [
      [
        'Loop',
        'steps yes x',
        'y',
        {
          body: {
            inputs: { i: ['int64'], going: ['bool'], a: ['float32', 1] },
            nodes: [['Neg', 'a', 'b']],
            outputs: ['going', 'b'],
          },
        },
      ],
    ],
    outputs: ['y'],
  });
  const forSteps = (steps) => ({ x: new Tensor('float32', [1]), steps: new Tensor('int64', [steps], []) });

  test('stops a run before it starts or while it goes on, and leaves the session usable', async () => {
    const session = await InferenceSession.create(endless);
    await expect(session.run(forSteps(1), { terminate: true })).rejects.toMatchObject({ name: 'AbortError' });
    const options = {};
    setTimeout(() => Object.assign(options, { terminate: true }), 30);
    await expect(session.run(forSteps(2 ** 40), options)).rejects.toMatchObject({ name: 'AbortError' });
    expect([...(await session.run(forSteps(3))).y.data]).toEqual([-1]);
  });

  test('release waits for a run, frees the model, and refuses later runs', async () => {
    const before = liveTensors();
    const session = await InferenceSession.create(endless);
    const running = session.run(forSteps(5001));
    await session.release();
    expect([...(await running).y.data]).toEqual([-1]);
    expect(liveTensors()).toBeLessThanOrEqual(before);
    await expect(session.run(forSteps(1))).rejects.toMatchObject(failure('DISPOSED', /released/));
    await session.release();
  });
});

describe('float16', () => {
  const model = buildModel({ inputs: { x: ['float16', 2] }, nodes: [['Add', 'x x', 'y']], outputs: ['y'] });
  const run = async (node, data) => {
    const source = `const { InferenceSession, Tensor } = require('tensorweft/ort');
      InferenceSession.create(fs.readFileSync(0))
        .then((session) => session.run({ x: { type: 'float16', dims: [2], data: ${data} } }))
        .then(({ y }) => console.log(JSON.stringify([y.data.constructor.name, ...y.data])))`;
    return JSON.parse(execFileSync(await node(), ['--eval', source], { input: model }));
  };

  test('is bits where there is no Float16Array', async () => {
    expect(await run(oldestNode, 'Uint16Array.of(0x3e00, 0xc000)')).toEqual(['Uint16Array', 0x4200, 0xc400]);
  });

  test.each(['Float16Array.of(1.5, -2)', 'Uint16Array.of(0x3e00, 0xc000)'])('takes %s elsewhere', async (data) => {
    expect(await run(recentNode, data)).toEqual(['Float16Array', 3, -4]);
  });
});
