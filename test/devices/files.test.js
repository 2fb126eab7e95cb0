import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('each format is saved from the device and loaded to it', async () => {
    const found = await run(async (tw, device) => {
      const io = await import('tensorweft/io');
      const matrix = tw.tensor(
        [
          [1.5, 0],
          [-2, 0],
        ],
        { device },
      );
      const state = { transposed: matrix.t(), half: matrix.half(), count: matrix.long(), mask: matrix.bool() };
      const through = async (format, value) =>
        io[`load${format}`](new Blob([await io[`save${format}`](value)]), { device });
      const loaded = [
        ...Object.values(await through('Safetensors', state)),
        (await through('Npz', state)).half,
        await through('Npy', state.transposed),
        (await through('SparseNpz', matrix.toSparseCsr())).toDense(),
      ];
      return loaded.map((each) => [each.device, each.dtype, ...each.flatten().tolist()]);
    });
    expect(found).toEqual([
      [device, 'float32', 1.5, -2, 0, 0],
      [device, 'float16', 1.5, 0, -2, 0],
      [device, 'int64', 1, 0, -2, 0],
      [device, 'bool', 1, 0, 1, 0],
      [device, 'float16', 1.5, 0, -2, 0],
      [device, 'float32', 1.5, -2, 0, 0],
      [device, 'float32', 1.5, 0, -2, 0],
    ]);
  });

  if (device !== 'webgl') return;

  test('a page is told how to save, and which tensor the GPU cannot hold', async () => {
    const messages = await run(async (tw, device) => {
      const { loadSafetensors, saveSafetensors } = await import('tensorweft/io');
      const file = await saveSafetensors({ fine: tw.ones(1), wide: tw.ones(1).double() });
      const attempts = [saveSafetensors({}, 'model.safetensors'), loadSafetensors(file, { device })];
      return (await Promise.allSettled(attempts)).map(({ reason }) => reason.message);
    });
    expect(messages).toEqual([expect.stringMatching(/leave out the path/), expect.stringMatching(/'wide'.*float32/)]);
  });
});
