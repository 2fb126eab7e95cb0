import * as library from 'tensorweft';
import { near, onEachDevice } from '../support/devices.js';
import { quantizedFailures } from '../support/quantized-cases.js';

onEachDevice((run, device) => {
  test('products and dequantising match plain loops exactly', async () => {
    const inPage = async (tw, device) =>
      (await import('/test/support/quantized-cases.js')).quantizedFailures(tw, device);
    expect(device === 'cpu' ? quantizedFailures(library, device) : await run(inPage)).toEqual([]);
  });

  test("quantize packs the lowest code first, between each group's minimum and maximum", async () => {
    const parts = await run((tw, device) =>
      tw.scope(() => {
        const weight = tw.tensor([[-2, -1.4, 0, 1, 2, 3, 4.1, 5.5, 7, 7, 7, 7, 7, 7, 7, 7]], { device });
        const { codes, scales, offsets, shape, bits, groupSize } = tw.quantize(weight, { groupSize: 8 });
        return { codes: codes.tolist(), scales: scales.tolist(), offsets: offsets.tolist(), shape, bits, groupSize };
      }),
    );
    expect(parts).toEqual({
      codes: [[0xfca86410, 0]],
      scales: near([[0.5, 0]], 6),
      offsets: [[-2, 7]],
      shape: [1, 16],
      bits: 4,
      groupSize: 8,
    });
  });

  test.each([
    [2, 'float32'],
    [4, 'float32'],
    [8, 'float32'],
    [4, 'bfloat16'],
    [8, 'float16'],
  ])('%i bits of %s are within half a step', async (bits, dtype) => {
    const { steps, scaleType } = await run(
      (tw, device, { bits, dtype }) =>
        tw.scope(() => {
          tw.manualSeed(1);
          const weight = tw.randn([40, 128], { device }).to(dtype);
          const packed = tw.quantize(weight, { bits, groupSize: 64 });
          const error = packed.dequantize().sub(weight).abs().view(40, 2, 64).amax(2);
          return { steps: error.div(packed.scales).max().item(), scaleType: packed.scales.dtype };
        }),
      { bits, dtype },
    );
    expect(steps).toBeLessThan(0.5001);
    expect(steps).toBeGreaterThan(0.49);
    expect(scaleType).toBe(dtype);
  });

  test.each([
    { bits: 4, groupSize: 32 },
    { bits: 8, groupSize: 16 },
    { bits: 8, groupSize: 256 },
  ])('rounding the input for %j costs under a hundredth, and keeps NaN and infinity', async (format) => {
    const { errors, finiteRows } = await run(
      (tw, device, format) =>
        tw.scope(() => {
          tw.manualSeed(2);
          const { linear } = tw.nn.functional;
          const packed = tw.quantize(tw.randn([48, 256], { device }), format);
          const errors = [1, 20].flatMap((rows) =>
            [1e-20, 1, 1e15].map((size) => {
              const x = tw.randn([rows, 256], { device });
              const exact = linear(x, packed.dequantize());
              return tw.linalg
                .vectorNorm(linear(x.mul(size), packed).div(size).sub(exact))
                .div(tw.linalg.vectorNorm(exact))
                .item();
            }),
          );
          const x = tw.zeros([5, 256], { device }).setAt([1, 40], NaN).setAt([3, 255], Infinity);
          return { errors, finiteRows: linear(x, packed).isfinite().any(1).tolist() };
        }),
      format,
    );
    expect(Math.max(...errors)).toBeLessThan(0.01);
    expect(finiteRows).toEqual([1, 0, 1, 0, 1]);
  });

  test('gradients reach the input and the bias, embeddings pick rows, and an activation joins the product', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const F = tw.nn.functional;
        const packed = tw.quantize(tw.randn([24, 64], { device }));
        const [x, bias] = [[2, 3, 64], [24]].map((shape) => tw.randn(shape, { device, requiresGrad: true }));
        const seed = tw.randn([2, 3, 24], { device });
        const [got, wanted] = [packed, packed.dequantize()].map((weight) =>
          tw.autograd.grad(F.linear(x, weight, bias), [x, bias], { gradOutputs: [seed] }),
        );
        const ids = tw.tensor([[23, 0, 5]], { dtype: 'int64', device });
        const layer = (input) => tw.noGrad(() => F.linear(input, packed, bias).relu());
        const compiled = tw.compile(layer);
        for (let i = 0; i < 2; i++) compiled(x);
        const { result, commands } = tw.profile(() => compiled(x));
        compiled.dispose();
        return {
          gradients: got.map((each, i) => tw.allclose(each, wanted[i], 1e-5, 1e-5)),
          embedding: tw.equal(F.embedding(ids, packed), F.embedding(ids, packed.dequantize())),
          compiled: tw.equal(result, layer(x)),
          commands: commands.map(({ name }) => name),
        };
      }),
    );
    expect(result).toEqual({ gradients: [true, true], embedding: true, compiled: true, commands: ['QuantizedGemm'] });
  });

  test('it can be an argument and a result of a compiled function', async () => {
    const sums = await run((tw, device) =>
      tw.scope(() => {
        const requantize = tw.compile((packed) => tw.quantize(packed.dequantize().add(1), { bits: 8 }));
        const result = [1, 2, 3].map((value) => requantize(tw.quantize(tw.full([2, 32], value, { device }))));
        requantize.dispose();
        return result.map((packed) => packed.dequantize().sum().item());
      }),
    );
    expect(sums).toEqual([128, 192, 256]);
  });

  test('it leaves a scope, moves and is freed like a tensor', async () => {
    const result = await run((tw, device) => {
      const before = tw.memory();
      const moved = tw.scope(() => tw.quantize(tw.ones(4, 64)).to(device));
      const sum = tw.scope(() => moved.dequantize().sum().item());
      const held = tw.memory()[device].bytes - before[device].bytes;
      moved.dispose();
      return { sum, held, freed: JSON.stringify(tw.memory()) === JSON.stringify(before) };
    });
    expect(result).toEqual({ sum: 256, held: 4 * 32 + 2 * 4 * 2 * 4, freed: true });
  });

  test('floats become bytes by truncating and wrapping, at any length', async () => {
    const floats = [0.9, -0.9, 127.5, -128.5, 255.9, 256, -1, 70000.5, 3, 4, 5, 6, 7, 8, 9, 2 ** 23 + 1, 300.5];
    const found = await run(
      (tw, device, floats) =>
        tw.scope(() => ['uint8', 'int8'].map((to) => tw.tensor(floats, { device }).to(to).tolist())),
      floats,
    );
    expect(found).toEqual([[...Uint8Array.from(floats)], [...Int8Array.from(floats)]]);
  });

  test('bad input gets a clear error', async () => {
    const codes = await run((tw, device) =>
      tw.scope(() => {
        const F = tw.nn.functional;
        const weight = tw.ones([4, 64], { device });
        const packed = tw.quantize(weight);
        const ids = tw.tensor([4], { dtype: 'int64', device });
        return [
          () => tw.quantize(weight, { bits: 3 }),
          () => tw.quantize(weight, { groupSize: 4 }),
          () => tw.quantize(weight, { groupSize: 48 }),
          () => tw.quantize(weight.long()),
          () => tw.quantize(weight.flatten()),
          () => new tw.QuantizedTensor(),
          () => new tw.QuantizedTensor({ ...packed, codes: packed.codes.float() }),
          () => new tw.QuantizedTensor({ ...packed, offsets: packed.offsets.at(':', ':1') }),
          () => F.linear(weight.at(':', ':32'), packed),
          () => F.linear(weight.long(), packed),
          () => F.linear(weight, packed, weight.at(0)),
          () => F.embedding(ids, packed, { maxNorm: 1 }),
          () => F.embedding(ids, packed).tolist(),
        ].map((call) => {
          try {
            return call();
          } catch (error) {
            return error.code;
          }
        });
      }),
    );
    const [argument, shape, dtype] = ['INVALID_ARGUMENT', 'SHAPE_MISMATCH', 'INVALID_DTYPE'];
    expect(codes).toEqual([
      argument,
      argument,
      shape,
      dtype,
      shape,
      argument,
      dtype,
      shape,
      shape,
      dtype,
      shape,
      argument,
      'INDEX_OUT_OF_RANGE',
    ]);
  });
});
