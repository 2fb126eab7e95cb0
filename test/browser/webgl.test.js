import { usePage } from '../support/browser.js';

const inPage = usePage();

test('the device is listed, and ops on it draw without reading back', async () => {
  const [devices, draws, readBacks] = await inPage((tw) => {
    const x = tw.ones(8, 8, { device: 'webgl' });
    const before = tw.stats();
    x.matmul(x);
    return [tw.devices(), tw.stats().draws - before.draws, tw.stats().readBacks - before.readBacks];
  });
  expect([devices, draws, readBacks]).toEqual([['cpu', 'webgl'], 2, 0]);
});

test('new shapes and numbers compile nothing, and a hot shape compiles once', async () => {
  const counts = await inPage(async (tw) => {
    const compilations = async (sizes) => {
      const before = tw.stats().shaderCompilations;
      for (const size of sizes)
        await tw
          .tensor(new Float32Array(size), { device: 'webgl' })
          .mul(size + 0.5)
          .read();
      return tw.stats().shaderCompilations - before;
    };
    return [await compilations([5]), await compilations([6, 7, 100, 1001]), await compilations(Array(80).fill(9))];
  });
  expect(counts).toEqual([1, 0, 1]);
});

test('read() lets the page run while it waits', async () => {
  const order = await inPage(async (tw) => {
    const events = [];
    const x = tw.ones(300, 300, { device: 'webgl' });
    setTimeout(() => events.push('timer'));
    events.push((await x.matmul(x).read())[0]);
    return events;
  });
  expect(order).toEqual(['timer', 300]);
});

test('what the GPU cannot hold is refused, with the way out', async () => {
  const messages = await inPage(async (tw) => {
    const gpu = (data, dtype) => tw.tensor(data, { device: 'webgl', dtype });
    const attempts = [
      () => gpu([1], 'float64'),
      () => gpu([2 ** 31], 'int64'),
      () => gpu([1], 'int64').lt(2 ** 40),
      () => tw.zeros(2 ** 31 - 1, { device: 'webgl' }),
      () => gpu([1]).add(tw.ones(1)),
      () => gpu([1]).matmul(tw.ones(1)),
      () =>
        gpu([1])
          .indexSelect(0, gpu([1n]))
          .tolist(),
      () =>
        gpu([1])
          .indexSelect(0, gpu([-1n]))
          .read(),
      () => gpu([1]).add(tw.tensor(2)).item(),
    ];
    const results = [];
    for (const attempt of attempts)
      results.push(await Promise.try(attempt).catch(({ code, message }) => `${code} ${message}`));
    return results;
  });
  const patterns = [
    /^INVALID_DTYPE .*float32/,
    /^LIMIT_EXCEEDED .*int64 in 32 bits/,
    /^LIMIT_EXCEEDED .*int64 in 32 bits/,
    /^LIMIT_EXCEEDED .*hold at most \d+/,
    /^DEVICE_MISMATCH add: .*to\(\)/,
    /^DEVICE_MISMATCH matmul: /,
    /^INDEX_OUT_OF_RANGE /,
    /^INDEX_OUT_OF_RANGE /,
  ];
  expect(messages).toEqual([...patterns.map((pattern) => expect.stringMatching(pattern)), 3]);
});

test('a canvas, a bitmap and a video frame give the same pixels on both devices', async () => {
  const [expected, ...images] = await inPage(async (tw) => {
    const canvas = new OffscreenCanvas(1, 1);
    const image = tw.randint(256, [3, 2, 5], { dtype: 'uint8' });
    await tw.toPixels(image, canvas);
    const sources = [canvas, await createImageBitmap(canvas), new VideoFrame(canvas, { timestamp: 0 })];
    return [image, ...sources.flatMap((source) => tw.devices().map((device) => tw.fromPixels(source, { device })))].map(
      (each) => each.tolist(),
    );
  });
  expect(images).toEqual(Array(6).fill(expected));
});

test('a picture that is displayed at another size than it is stored gives the whole image', async () => {
  const results = await inPage(async (tw) => {
    const canvas = new OffscreenCanvas(16, 16);
    const context = canvas.getContext('2d');
    const quarters = Object.entries({ '#f00': [0, 0], '#0f0': [8, 0], '#00f': [0, 8], '#fff': [8, 8] });
    for (const [fillStyle, corner] of quarters) Object.assign(context, { fillStyle }).fillRect(...corner, 8, 8);
    const rectangles = quarters.map(
      ([fill, [x, y]]) => `<rect x="${x}" y="${y}" width="8" height="8" fill="${fill}"/>`,
    );
    const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">${rectangles.join('')}</svg>`;
    const [png, svg] = [await canvas.convertToBlob(), new Blob([drawing], { type: 'image/svg+xml' })].map((blob) =>
      URL.createObjectURL(blob),
    );
    const load = async (html) => {
      const image = Object.assign(document.createElement('div'), { innerHTML: html }).querySelector('img');
      await new Promise((resolve) => image.addEventListener('load', resolve));
      return image;
    };
    const frame = (options) => new VideoFrame(canvas, { timestamp: 0, ...options });
    const filmed = Object.assign(document.createElement('canvas'), { width: 16, height: 16 });
    const video = Object.assign(document.createElement('video'), { muted: true, srcObject: filmed.captureStream() });
    filmed.getContext('2d').drawImage(canvas, 0, 0);
    await video.play();
    const sources = {
      'a video': video,
      'a density of 2': await load(`<img srcset="${png} 2x">`),
      'a width descriptor': await load(`<img srcset="${png} 16w" sizes="32px">`),
      'a picture element': await load(`<picture><source srcset="${png} 2x"><img></picture>`),
      'a resized PNG': await load(`<img src="${png}" width="4">`),
      'an enlarged SVG': await load(`<img src="${svg}" width="32" height="32">`),
      'a reduced SVG': await load(`<img src="${svg}" width="8" height="8">`),
      'a reduced frame': frame({ displayWidth: 8, displayHeight: 8 }),
      'a stretched frame': frame({ displayWidth: 32, displayHeight: 16 }),
      'a cropped frame': frame({ visibleRect: { x: 4, y: 4, width: 8, height: 8 } }),
    };
    return Object.entries(sources).map(([name, source]) => {
      const [cpu, gpu] = ['cpu', 'webgl'].map((device) => tw.fromPixels(source, { device }).to('cpu'));
      const corners = [0, -1].flatMap((y) => [0, -1].map((x) => gpu.at(':', y, x).div(255).round().tolist()));
      return { name, corners: String(corners), same: gpu.equal(cpu) };
    });
  });
  const corners = '1,0,0,0,1,0,0,0,1,1,1,1';
  expect(results).toEqual(results.map(({ name }) => ({ name, corners, same: true })));
});

test('a ResNet-18 gives the same logits on both devices', async () => {
  const [error, largest] = await inPage(async (tw) => {
    const { ResNet18 } = await import('/examples/classify/resnet.js');
    const [net, image] = [new ResNet18(), tw.randn(2, 3, 40, 40)];
    const [cpu, gpu] = tw.noGrad(() =>
      ['cpu', 'webgl'].map((device) => net.to(device).forward(image.to(device)).to('cpu')),
    );
    return [cpu.sub(gpu).abs().amax().item(), cpu.abs().amax().item()];
  });
  expect(largest).toBeGreaterThan(0.5);
  expect(error).toBeLessThan(1e-3);
});
