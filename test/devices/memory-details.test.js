import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('detailed memory reports packed weights, arenas and reserved bytes, and the plain report does not', async () => {
    const { before, during, after, plain } = await run((tw, device) => {
      const report = () => tw.memory({ detailed: true })[device];
      const before = report();
      const during = tw.scope(() => {
        const weight = tw.randn([16, 16, 3, 3], { device });
        const convolve = (x) => tw.nn.functional.conv2d(x, weight, { padding: 1 });
        const compiled = tw.compile((x) => convolve(convolve(x)));
        const images = tw.randn([1, 16, 32, 32], { device });
        for (let i = 0; i < 3; i++) compiled(images);
        const during = report();
        compiled.dispose();
        return during;
      });
      return { before, during, after: report(), plain: tw.memory()[device] };
    });
    const [weightBytes, imageBytes] = [16 * 16 * 9 * 4, 16 * 32 * 32 * 4];
    expect(during.packedBytes - before.packedBytes).toBe(weightBytes);
    expect(Math.floor(during.arenaBytes / imageBytes)).toBe(device === 'cpu' ? 1 : 0);
    expect(during.reservedBytes).toBeGreaterThanOrEqual(during.bytes + during.packedBytes + during.arenaBytes);
    expect(after).toEqual({ ...before, reservedBytes: after.reservedBytes });
    expect(Object.keys(plain)).toEqual(['tensors', 'bytes']);
  });
});
