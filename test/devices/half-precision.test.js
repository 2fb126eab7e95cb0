// bfloat16, and weights that stay in 16 bits.
import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('bfloat16 rounds to nearest, ties to even, and promotes as in PyTorch', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const values = [1 + 2 ** -8, 1 + 3 * 2 ** -8, 1 + 2 ** -8 + 2 ** -20, -0.1, 3.3e38, 3.4e38, -Infinity, NaN];
        const x = tw.tensor(values, { device }).bfloat16();
        return {
          values: Array.from(x.toTypedArray(), String),
          largest: x.nanToNum().at(5).item(),
          dtypes: [
            x.mul(2.5),
            x.add(x.half()),
            x.add(x.float()),
            x.add(tw.ones([8], { dtype: 'int64', device })),
            x.sum(),
          ].map(({ dtype }) => dtype),
        };
      }),
    );
    expect(result).toEqual({
      values: [
        '1',
        '1.015625',
        '1.0078125',
        '-0.10009765625',
        String(1.9375 * 2 ** 127),
        'Infinity',
        '-Infinity',
        'NaN',
      ],
      largest: (2 - 2 ** -7) * 2 ** 127,
      dtypes: ['bfloat16', 'float32', 'float32', 'bfloat16', 'bfloat16'],
    });
  });

  describe.each(['float16', 'bfloat16'])('a %s weight', (dtype) => {
    test('gives the results and gradients of its float32 copy', async () => {
      const failures = await run(
        (tw, device, dtype) =>
          tw.scope(() => {
            const F = tw.nn.functional;
            const cases = {
              'one row': [[1, 70], [37, 70], (x, w) => F.linear(x, w, w.at(':', 0))],
              'one row, row-major': [[1, 70], [70, 37], tw.matmul],
              rows: [[2, 9, 70], [37, 70], F.linear],
              'rows, row-major': [[300, 30], [30, 21], tw.matmul],
              strided: [[6, 10], [20, 14], (x, w) => x.matmul(w.at('::2', '::2'))],
              convolution: [[2, 5, 9, 9], [6, 5, 3, 3], (x, w) => F.conv2d(x, w, { stride: 2 })],
              depthwise: [[1, 8, 7, 7], [8, 1, 3, 3], (x, w) => F.conv2d(x, w, { groups: 8 })],
              transposed: [[1, 4, 5, 5], [4, 3, 2, 2], F.convTranspose2d],
            };
            // Small integers, so that sums are exact in any order.
            const integers = (shape) => tw.randn(shape, { device }).round();
            return Object.keys(cases).filter((name) => {
              const [inputShape, weightShape, op] = cases[name];
              const [x, weight] = [integers(inputShape).requiresGrad_(), integers(weightShape)];
              const [got, wanted] = [weight.to(dtype), weight].map((w) => {
                const out = op(x, w.requiresGrad_());
                const [forInput, forWeight] = tw.autograd.grad(out.sum(), [x, w]);
                return [out, forInput, forWeight.to(dtype)];
              });
              return got.some((each, i) => each.dtype !== wanted[i].dtype || !tw.equal(each, wanted[i]));
            });
          }),
        dtype,
      );
      expect(failures).toEqual([]);
    });

    test('is widened exactly, whatever its value', async () => {
      const matches = await run(
        (tw, device, dtype) =>
          tw.scope(() => {
            const values = [0, 2 ** -24, -(2 ** -15), 2 ** -14, 65280, -1 / 3, Infinity, -Infinity, NaN];
            const weight = tw.tensor(values, { device }).to(dtype).unsqueeze(0);
            return [1, 6].map((rows) => {
              const out = tw.ones([rows, 1], { device }).matmul(weight);
              return tw.allclose(out, weight.float().expand(rows, -1), 0, 0, true);
            });
          }),
        dtype,
      );
      expect(matches).toEqual([true, true]);
    });

    test('has no float32 copy after a compiled model has run', async () => {
      const { growth, weightBytes } = await run(
        (tw, device, dtype) =>
          tw.scope(() => {
            const [matrix, filters] = [
              [512, 512],
              [64, 64, 3, 3],
            ].map((shape) => tw.randn(shape, { device }).to(dtype));
            const F = tw.nn.functional;
            const model = tw.compile((x, images) => [
              F.linear(x, matrix),
              matrix.matmul(x.t()),
              F.conv2d(images, filters),
            ]);
            const inputs = [
              [6, 512],
              [1, 64, 16, 16],
            ].map((shape) => tw.randn(shape, { device }).to(dtype));
            const held = () => {
              const { bytes, packedBytes } = tw.memory({ detailed: true })[device];
              return bytes + packedBytes;
            };
            const before = held();
            for (let i = 0; i < 3; i++) tw.scope(() => void model(...inputs));
            const growth = held() - before;
            model.dispose();
            return { growth, weightBytes: filters.numel() * 2 };
          }),
        dtype,
      );
      // A GPU keeps a convolution's filters in a second layout, still in 16 bits.
      expect(growth).toBe(device === 'cpu' ? 0 : weightBytes);
    });
  });
});
