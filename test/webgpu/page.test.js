// The 'webgpu' device in Chromium, where synchronous reads go through a canvas and the GPUDevice may be the caller's.
import { usePage } from '../support/browser.js';

describe("with the caller's device", () => {
  const inPage = usePage({
    webgpu: true,
    init: async (tw) => {
      const { faultyDevice, outcome } = await import('/test/support/faulty-webgpu.js');
      Object.assign(globalThis, { gpu: await faultyDevice(), faultyDevice, outcome, warnings: [], device: 'webgpu' });
      await tw.init({ threads: 1, onWarning: (message) => warnings.push(message) });
      globalThis.before = [tw.devices().includes('webgpu'), Object.keys(tw.memory())];
      await tw.init({ webgpu: gpu.device });
    },
  });
  afterEach(async () => expect(await inPage(() => gpu.uncaptured)).toEqual([]));

  test('it is listed only once it has been asked for', async () => {
    const found = await inPage((tw) => [before, [tw.devices().at(-1), Object.keys(tw.memory())]]);
    expect(found).toEqual([
      [false, ['cpu', 'webgl']],
      ['webgpu', ['cpu', 'webgl', 'webgpu']],
    ]);
  });

  test('both kinds of read give every byte, at any offset and across canvases', async () => {
    const same = await inPage(async (tw) => {
      const results = [];
      for (const count of [1, 6139, 6145, 200_001, 3_200_003]) {
        const bytes = Uint8Array.from({ length: count + 3 }, (_, i) => Math.imul(i, 2654435761) >>> 13);
        const part = tw.tensor(bytes, { device }).narrow(0, 3, count);
        for (const read of [part.toTypedArray(), await part.read()]) {
          results.push(read.length === count && read.every((byte, i) => byte === bytes[i + 3]));
        }
      }
      return results;
    });
    expect(same).toEqual(Array(10).fill(true));
  });

  test('a tensor moves between the two GPU devices', async () => {
    const moved = await inPage(async (tw) => {
      const x = tw.tensor([1, 2], { device: 'webgl' }).to(device);
      return [x, x.to('webgl'), await x.toAsync('webgl')].map((each) => [each.device, each.tolist()]);
    });
    expect(moved).toEqual(['webgpu', 'webgl', 'webgl'].map((name) => [name, [1, 2]]));
  });

  test('buffers are copied in and out, in order with the work on them', async () => {
    const found = await inPage(async (tw) => {
      const buffer = gpu.device.createBuffer({ size: 16, usage: GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST });
      gpu.device.queue.writeBuffer(buffer, 0, Float32Array.of(1, 2, 3, 4));
      const x = tw.fromGpuBuffer(buffer, { shape: [2, 2] });
      gpu.device.queue.writeBuffer(buffer, 0, Uint8Array.of(0, 7, 0, 9));
      const flags = tw.fromGpuBuffer(buffer, { shape: [4], dtype: 'bool' });
      const out = x.t().toGpuBuffer();
      x.zero_();
      const odd = tw.tensor([1, 2, 3, 4], { dtype: 'uint8', device }).narrow(0, 1, 3).toGpuBuffer();
      const copies = [tw.fromGpuBuffer(out, [4]), flags, tw.fromGpuBuffer(odd, [3], 'uint8')];
      return [out.size, ...copies.map((each) => each.tolist())];
    });
    expect(found).toEqual([16, [1, 3, 2, 4], [0, 1, 0, 1], [2, 3, 4]]);
  });

  test('a buffer or a tensor that will not do is refused', async () => {
    const codes = await inPage(async (tw) => {
      const [good, sealed] = [GPUBufferUsage.COPY_SRC, GPUBufferUsage.STORAGE].map((usage) =>
        gpu.device.createBuffer({ size: 16, usage }),
      );
      const other = await faultyDevice();
      const attempts = [
        () => tw.fromGpuBuffer(good, [5]),
        () => tw.fromGpuBuffer(sealed, [4]),
        () => tw.fromGpuBuffer(new ArrayBuffer(16), [4]),
        () => tw.fromGpuBuffer(good, [2], 'int64'),
        () => tw.ones(1).toGpuBuffer(),
        () => tw.empty(2 ** 25 + 1, { device }),
        () => tw.init({ webgpu: other.device }),
      ];
      return Promise.all(attempts.map(outcome));
    });
    expect(codes).toEqual([
      'SHAPE_MISMATCH',
      'INVALID_ARGUMENT',
      'INVALID_ARGUMENT',
      'INVALID_DTYPE',
      'DEVICE_MISMATCH',
      'LIMIT_EXCEEDED',
      'INVALID_ARGUMENT',
    ]);
  });

  test('a picture goes to the GPU without passing through JavaScript, and comes back the same', async () => {
    const found = await inPage(async (tw) => {
      const data = Uint8ClampedArray.from({ length: 4 * 70 * 3 }, (_, i) => (i % 4 === 3 ? 255 : (7 * i) % 256));
      const bitmap = await createImageBitmap(new ImageData(data, 70, 3));
      const { prototype } = OffscreenCanvasRenderingContext2D;
      const { getImageData } = prototype;
      prototype.getImageData = null;
      const image = tw.fromPixels(bitmap, { device });
      prototype.getImageData = getImageData;
      return [image.shape, `${(await tw.toPixels(image)).data}` === `${data}`];
    });
    expect(found).toEqual([[3, 3, 70], true]);
  });

  test.each(['read', 'tolist'])('a failed allocation fails %s, and spares what came before', async (method) => {
    const found = await inPage(async (tw, method) => {
      const older = tw.tensor([1, 2], { device });
      await null; // The batch is submitted.
      gpu.refusedSize = method === 'read' ? 5 << 16 : 7 << 16;
      const large = tw.ones(gpu.refusedSize / 4, { device });
      const sum = large.sum();
      const first = await outcome(() => sum[method]());
      gpu.refusedSize = 0;
      const again = await outcome(() => sum.item());
      return [first, again, older.tolist(), large.fill_(2).mean().item()];
    }, method);
    expect(found).toEqual(['OUT_OF_MEMORY', 'OUT_OF_MEMORY', [1, 2], 2]);
  });

  test("a shader that does not compile fails the read, with the compiler's words", async () => {
    const found = await inPage(async (tw) => {
      const x = tw.tensor([0], { device });
      await null; // The batch is submitted.
      gpu.spoilsShaders = true;
      const { code, message } = await x
        .cos()
        .read()
        .catch((error) => error);
      warnings.length = 0;
      const blocking = await outcome(() => x.exp().item());
      gpu.spoilsShaders = false;
      return { code, message, blocking, later: [...(await x.cos().add(x.exp()).read())], warnings };
    });
    const nonsense = expect.stringContaining('nonsense');
    // A synchronous read cannot wait for the reason, which comes as a warning.
    expect(found).toEqual({
      code: 'INTERNAL',
      message: nonsense,
      blocking: 'OUT_OF_MEMORY',
      later: [2],
      warnings: [nonsense],
    });
  });

  test('a lost device fails every read, and a new one takes its place', async () => {
    const found = await inPage(async (tw) => {
      const seen = [];
      const next = (type) => new Promise((resolve) => tw.events.addEventListener(type, resolve, { once: true }));
      const [lost, restored] = [next('contextlost'), next('contextrestored')];
      const x = tw.tensor([1, 2], { device });
      gpu.device.destroy();
      seen.push(...(await Promise.all([outcome(() => x.tolist()), outcome(() => x.read())])));
      seen.push((await lost).device, tw.devices().includes(device), await outcome(() => tw.ones(1, { device })));
      globalThis.gpu = await faultyDevice();
      await tw.init({ webgpu: gpu.device });
      seen.push((await restored).device, await outcome(() => x.add(1).tolist()));
      return [...seen, x.copy_(tw.tensor([3, 4])).tolist()];
    });
    const gone = 'DEVICE_UNAVAILABLE';
    expect(found).toEqual([gone, gone, 'webgpu', false, gone, 'webgpu', gone, [3, 4]]);
  });
});

describe("with the library's own device", () => {
  const inPage = usePage({
    webgpu: true,
    init: async (tw) => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (descriptor) {
        globalThis.latest = await requestDevice.call(this, descriptor);
        return latest;
      };
      await tw.init({ threads: 1, webgpu: true });
    },
  });

  test('a worker reads synchronously', async () => {
    const values = await inPage(() => {
      const source = `import * as tw from '${location.origin}/dist/browser/index.js';
        await tw.init({ threads: 1, webgpu: true });
        postMessage(tw.tensor([1, 2], { device: 'webgpu' }).mul(3).tolist());`;
      const worker = new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })), {
        type: 'module',
      });
      return new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => reject(new Error(message));
      });
    });
    expect(values).toEqual([3, 6]);
  });

  test('a lost device is replaced, and a canvas that alters pixels is not trusted', async () => {
    const found = await inPage(async (tw) => {
      const { prototype } = OffscreenCanvasRenderingContext2D;
      const { getImageData } = prototype;
      prototype.getImageData = function (...area) {
        const image = getImageData.apply(this, area);
        image.data[5000] ^= 1;
        return image;
      };
      latest.destroy();
      await new Promise((resolve) => tw.events.addEventListener('contextrestored', resolve));
      const x = tw.tensor([1, 2], { device: 'webgpu' });
      const refusal = await Promise.try(() => x.tolist()).catch(({ code, message }) => [code, message]);
      return [refusal, [...(await x.read())]];
    });
    expect(found).toEqual([
      ['UNSUPPORTED', expect.stringContaining('read()')],
      [1, 2],
    ]);
  });
});

describe('with no adapter', () => {
  const inPage = usePage({ init: () => {} });

  test('there is one warning, and no device', async () => {
    const found = await inPage(async (tw) => {
      Object.defineProperty(navigator, 'gpu', { value: { requestAdapter: async () => null } });
      const warnings = [];
      await tw.init({ threads: 1, webgpu: true, onWarning: (message) => warnings.push(message) });
      await tw.init({ webgpu: true });
      const code = await Promise.try(() => tw.ones(1).to('webgpu')).catch((error) => error.code);
      return [warnings, tw.devices().includes('webgpu'), code];
    });
    expect(found).toEqual([[expect.stringContaining('no adapter')], false, 'DEVICE_UNAVAILABLE']);
  });
});
