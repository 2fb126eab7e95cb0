// Expected values are PyTorch's for the same programs. The op table and the conformance run cover each op's values.
import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('a complex tensor is made from numbers, parts or interleaved floats, and is read back', async () => {
    const result = await run(async (tw, device) => {
      const z = tw.tensor([new tw.Complex(1, 2), 3], { device });
      const options = { dtype: 'complex64', device };
      const made = [
        z,
        tw.tensor(z.toTypedArray(), { shape: [2], ...options }),
        tw.tensor(Float32Array.of(1, 2), options),
        tw.full([2], new tw.Complex(0, -1), { device }),
        tw.onesLike(z),
        tw.eye(1, 2, options),
        tw.tensor([true, false], { device }).to('complex64'),
        await z.toAsync('cpu', 'complex128'),
      ];
      return [made.map((each) => [each.dtype, ...each.toTypedArray()]), [...(await z.read())], z.at(0).complexItem()];
    });
    expect(result).toEqual([
      [
        ['complex64', 1, 2, 3, 0],
        ['complex64', 1, 2, 3, 0],
        ['complex64', 1, 0, 2, 0],
        ['complex64', 0, -1, 0, -1],
        ['complex64', 1, 0, 1, 0],
        ['complex64', 1, 0, 0, 0],
        ['complex64', 1, 0, 0, 0],
        ['complex128', 1, 2, 3, 0],
      ],
      [1, 2, 3, 0],
      { real: 1, imag: 2 },
    ]);
  });

  test('parts, slices and real views share their elements', async () => {
    const result = await run((tw, device) => {
      const pairs = tw.zeros(2, 2, 2, { device });
      const z = tw.viewAsComplex(pairs);
      z.real.fill_(1);
      z.T.at(1).imag.fill_(2);
      z.setAt([1, 0], new tw.Complex(5, 6));
      z.at(0).mul_(new tw.Complex(0, 1));
      z.setAt([[1], [1]], 7);
      return [pairs.flatten().tolist(), z.T.stride(), z.at(1).storageOffset(), z.imag.stride()];
    });
    expect(result).toEqual([[0, 1, -2, 1, 5, 6, 7, 0], [1, 2], 2, [4, 2]]);
  });

  test('a real loss gives conjugate gradients, through writes in place, and real ones to real leaves', async () => {
    const grads = await run((tw, device) => {
      const z = tw.tensor([new tw.Complex(1, 2), new tw.Complex(3, -1)], { device, requiresGrad: true });
      const scale = tw.tensor(2, { requiresGrad: true });
      const y = z.mul(scale);
      y.mul_(y);
      y.at(1).imag.mul_(3);
      y.sum().imag.backward();
      return [z.grad.dtype, [...z.grad.toTypedArray()], scale.grad.item()];
    });
    expect(grads).toEqual(['complex64', [16, 8, -24, 72], -56]);
  });

  test('a compiled training step fits a complex weight', async () => {
    const [weight, traces] = await run((tw, device) => {
      const x = tw.tensor([new tw.Complex(1, 1), new tw.Complex(0, -1)], { device });
      const target = x.mul(new tw.Complex(2, -3));
      const w = tw.zeros([], { dtype: 'complex64', device, requiresGrad: true });
      const optimizer = new tw.optim.SGD([w], { lr: 0.125 });
      let traces = 0;
      const step = tw.compile((input, wanted) => {
        traces++;
        optimizer.zeroGrad();
        const error = input.mul(w).sub(wanted);
        error.vdot(error).real.backward();
        optimizer.step();
        return w.detach().clone();
      });
      const results = Array.from({ length: 12 }, () => step(x, target));
      return [[...results.at(-1).toTypedArray(), results.at(-1).dtype], traces];
    });
    expect(weight).toEqual([...near([2, -3]), 'complex64']);
    expect(traces).toBeLessThanOrEqual(3);
  });

  test('a 0-d complex tensor on the CPU mixes with any device, also when compiled', async () => {
    const result = await run((tw, device) => {
      const x = tw.tensor([1, 2], { device });
      const turn = tw.compile((factor) => x.mul(factor).add(new tw.Complex(0, 10)));
      const factors = [new tw.Complex(0, 1), new tw.Complex(2, 3)].map((each) => tw.tensor(each));
      return factors.map((factor) => turn(factor)).map((each) => [each.device === device, ...each.toTypedArray()]);
    });
    expect(result).toEqual([
      [true, 0, 11, 0, 12],
      [true, 2, 13, 4, 16],
    ]);
  });
});
