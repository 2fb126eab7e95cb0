import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('toAsync gives the elements at the call, converted, and outlives the scope', async () => {
    const found = await run(async (tw, device) => {
      const x = tw.tensor(
        [
          [1, 2],
          [3, 4],
        ],
        { device },
      );
      const { moving } = tw.scope(() => ({ moving: x.t().toAsync('cpu', 'float64') }));
      x.zero_();
      const others = [tw.zeros(0, 2, { device }).toAsync('cpu'), tw.ones(1).toAsync(device)];
      return (await Promise.all([moving, ...others])).map((each) => [each.device, each.dtype, each.tolist()]);
    });
    expect(found).toEqual([
      [
        'cpu',
        'float64',
        [
          [1, 3],
          [2, 4],
        ],
      ],
      ['cpu', 'float32', []],
      [device, 'float32', [1]],
    ]);
  });

  test('toAsync passes gradients back, by the grad mode at the call', async () => {
    const found = await run(async (tw, device) => {
      const x = tw.tensor([1, 2], { device }).requiresGrad_();
      (await x.mul(3).toAsync('cpu', 'float64')).sum().backward();
      const { moving } = tw.noGrad(() => ({ moving: x.toAsync('cpu', 'float64') }));
      return [x.grad.device, x.grad.tolist(), (await moving).requiresGrad];
    });
    expect(found).toEqual([device, [3, 3], false]);
  });

  test('toAsync keeps a sparse layout, and rejects what `to` refuses', async () => {
    const found = await run(async (tw, device) => {
      const sparse = await tw.eye(2).toSparse().to(device).toAsync('cpu');
      return [sparse.layout, sparse.toDense().tolist(), await sparse.toAsync('cuda').catch(({ code }) => code)];
    });
    expect(found).toEqual([
      'sparse_coo',
      [
        [1, 0],
        [0, 1],
      ],
      'INVALID_ARGUMENT',
    ]);
  });
});
