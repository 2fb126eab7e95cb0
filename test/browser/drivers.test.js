// Products, convolutions and the self-test, on simulations of phones' GPUs and of faulty drivers.
import { openPage } from '../../scripts/lib/browser.js';

let opened;
beforeAll(async () => {
  opened = await openPage();
});
afterAll(() => opened.close());

/** Runs `body` in a newly loaded page, whose library uses a GPU with these faults. */
async function onGpu(faults, body, argument) {
  const start = async (faults) => {
    const tw = await import('tensorweft');
    const { weakGpu, outcome } = await import('/test/support/weak-gpu.js');
    const [gpu, warnings] = [weakGpu({ drawBuffers: 8, ...faults }), []];
    await tw.init({ threads: 1, gl: gpu.gl, onWarning: (message) => warnings.push(message) });
    return { tw, gpu, warnings, outcome, ...(await import('/test/support/gpu-kernels.js')) };
  };
  await opened.page.reload();
  const call = `(${start})(${JSON.stringify(faults)}).then((page) => (${body})(page, ${JSON.stringify(argument)}))`;
  return JSON.parse(await opened.page.evaluate(`${call}.then(JSON.stringify)`));
}

/** Runs every product once, and one until it is hot. */
function runProducts({ tw, gpu, warnings, mismatchesOf, PRODUCTS }, asksForDevices) {
  const devices = asksForDevices ? tw.devices() : ['cpu', 'webgl'];
  gpu.drawnWith.length = 0;
  const mismatches = [...mismatchesOf(tw, PRODUCTS), ...mismatchesOf(tw, { hot: PRODUCTS['shared taps'] }, 40)];
  const products = gpu.drawnWith.filter(({ productTargets }) => productTargets > 0);
  const distinct = (name) => [...new Set(products.map((traits) => traits[name]))];
  return { devices, warnings, mismatches, targets: distinct('productTargets'), tiers: distinct('tier') };
}

const BOTH_TIERS = ['generic', 'specialised'];
const working = (targets, tiers) => ({
  devices: ['cpu', 'webgl'],
  warnings: [],
  mismatches: [],
  targets: [targets],
  tiers,
});

describe("asking for 'webgl' by name gives right products", () => {
  test.each([
    ['512 bits a pixel', { maxColorBits: 512 }, 4, BOTH_TIERS],
    ['256 bits a pixel', { maxColorBits: 256 }, 2, BOTH_TIERS],
    ['128 bits a pixel, which it does not admit', { maxColorBits: 128, hidesCap: true }, 1, BOTH_TIERS],
    ['no products with 8 targets', { refuses: { productTargets: 8 } }, 4, BOTH_TIERS],
    ['no specialised shaders', { refuses: { tier: 'specialised' } }, 8, ['generic']],
    ['no generic shaders', { refuses: { tier: 'generic' }, maxColorBits: 256 }, 2, ['specialised']],
  ])('where the driver allows %s', async (_, faults, targets, tiers) => {
    expect(await onGpu(faults, runProducts, false)).toEqual(working(targets, tiers));
  });
});

describe('the self-test', () => {
  const miscompiles = '11-bit mantissas';

  test.each([
    ['products with 8 targets', { miscompiles, affects: { productTargets: 8 } }, 4, BOTH_TIERS],
    ['specialised shaders', { miscompiles, affects: { tier: 'specialised' }, maxColorBits: 256 }, 2, ['generic']],
    ['generic shaders', { miscompiles, affects: { tier: 'generic' }, maxColorBits: 128 }, 1, ['specialised']],
  ])('finds a fallback where the driver miscompiles %s', async (_, faults, targets, tiers) => {
    expect(await onGpu(faults, runProducts, true)).toEqual(working(targets, tiers));
  });

  test.each([
    ['32-bit integers', { miscompiles: '16-bit integers' }, [3]],
    ['float32 precision', { miscompiles }, [3]],
    ['NaN and infinity', { miscompiles: 'fast math' }, [3]],
    ['32-bit integers.*failed to compile.*too complex', { refuses: {} }, 'INTERNAL'],
  ])('leaves the device out, with one warning, if it fails the check of %s', async (check, faults, byName) => {
    const result = await onGpu(faults, async ({ tw, warnings, outcome }) => ({
      devices: [tw.devices(), tw.devices()],
      byName: await outcome(() => tw.tensor([1], { device: 'webgl' }).add(2).tolist()),
      warnings,
    }));
    const warning = expect.stringMatching(`SwiftShader.* failed the check of ${check}`);
    expect(result).toEqual({ devices: [['cpu'], ['cpu']], byName, warnings: [warning] });
  });

  test('chooses its fallbacks again for a restored context', async () => {
    const faults = { miscompiles, affects: { productTargets: 2 }, maxColorBits: 256 };
    const result = await onGpu(faults, async ({ tw, gpu, mismatchesOf, PRODUCTS }) => {
      const event = (name) => new Promise((resolve) => tw.events.addEventListener(name, resolve));
      tw.devices();
      gpu.loss.loseContext();
      await event('contextlost');
      await new Promise((resolve) => setTimeout(resolve));
      gpu.loss.restoreContext();
      await event('contextrestored');
      return [mismatchesOf(tw, { product: PRODUCTS['rows by columns'] }), tw.devices()];
    });
    expect(result).toEqual([[], ['cpu', 'webgl']]);
  });

  test('runs once, only for devices(), and unseen by counters, traces and deferred errors', async () => {
    const result = await onGpu({}, async ({ tw, gpu, outcome }) => {
      tw.ones(3).sum().item();
      const drawsForCpu = gpu.drawnWith.length;
      const x = tw.ones(2, { device: 'webgl' });
      x.indexSelect(0, tw.tensor([5n], { device: 'webgl' }));
      const counters = () => JSON.stringify([tw.stats(), tw.memory()]);
      const draws = [];
      let sameCounters = true;
      const listDevices = () => {
        const [before, drawsBefore] = [counters(), gpu.drawnWith.length];
        const devices = tw.devices();
        draws.push(gpu.drawnWith.length > drawsBefore);
        sameCounters &&= counters() === before;
        return devices;
      };
      const compiled = tw.compile((y) => y.mul(listDevices().length));
      const doubled = [1, 2, 3].map((value) => compiled(tw.tensor([value])).item());
      listDevices();
      return { drawsForCpu, draws, sameCounters, doubled, deferred: await outcome(() => x.tolist()) };
    });
    expect(result).toEqual({
      drawsForCpu: 0,
      draws: [true, false],
      sameCounters: true,
      doubled: [2, 4, 6],
      deferred: 'INDEX_OUT_OF_RANGE',
    });
  });
});

test('a prepared shader that fails to link is replaced by the generic one', async () => {
  const result = await onGpu({ refuses: { tier: 'prepared' } }, async ({ tw }) => {
    const x = tw.tensor([1, 2], { device: 'webgl' });
    const compiled = tw.compile((y) => y.mul(3));
    await compiled.warmup(x);
    return compiled(x).tolist();
  });
  expect(result).toEqual([3, 6]);
});

test("a texture past the browser's cap is refused at once, without advice to free memory", async () => {
  const result = await onGpu({ maxTextureBytes: 2 ** 25 }, async ({ tw }) => {
    const small = tw.ones(2, { device: 'webgl' });
    const refusal = await Promise.try(() => tw.ones(2 ** 24, { device: 'webgl' })).catch((error) => error);
    return [refusal.code, refusal.message, small.tolist()];
  });
  expect(result).toEqual(['OUT_OF_MEMORY', expect.stringMatching('refuses a texture of 67108864 bytes'), [1, 1]]);
});

test("a caller's context works whatever state it was left in", async () => {
  const { expected, actual } = await onGpu({}, async ({ tw, gpu: { gl } }) => {
    for (const name of ['BLEND', 'CULL_FACE', 'DEPTH_TEST', 'RASTERIZER_DISCARD', 'SCISSOR_TEST', 'STENCIL_TEST'])
      gl.enable(gl[name]);
    gl.cullFace(gl.FRONT_AND_BACK);
    gl.colorMask(true, false, true, false);
    for (const name of ['FLIP_Y_WEBGL', 'PREMULTIPLY_ALPHA_WEBGL']) gl.pixelStorei(gl[`UNPACK_${name}`], true);
    for (const direction of ['PACK', 'UNPACK']) {
      for (const [name, value] of Object.entries({ ALIGNMENT: 8, ROW_LENGTH: 99, SKIP_PIXELS: 1, SKIP_ROWS: 2 }))
        gl.pixelStorei(gl[`${direction}_${name}`], value);
      gl.bindBuffer(gl[`PIXEL_${direction}_BUFFER`], gl.createBuffer());
    }
    gl.unpackColorSpace = 'display-p3';
    for (let unit = 0; unit < 16; unit++) gl.bindSampler(unit, gl.createSampler());
    gl.activeTexture(gl.TEXTURE5);
    gl.enableVertexAttribArray(0);
    const polygons = gl.getExtension('WEBGL_polygon_mode');
    polygons?.polygonModeWEBGL(gl.FRONT_AND_BACK, polygons.LINE_WEBGL);
    gl.enable(0); // Leaves an error pending.

    const canvas = new OffscreenCanvas(1, 1);
    await tw.toPixels(tw.randint(256, [3, 4, 5], { dtype: 'uint8' }), canvas);
    const [expected, actual] = await Promise.all(
      ['cpu', 'webgl'].map(async (device) => {
        const x = tw.arange(100, { dtype: 'float32' }).view(10, 10).to(device);
        return [x.matmul(x).tolist(), [...(await x.neg().read())], tw.fromPixels(canvas, { device }).tolist()];
      }),
    );
    return { expected, actual };
  });
  expect(actual).toEqual(expected);
});
