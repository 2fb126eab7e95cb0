// Expected values are PyTorch's for the same programs.
import { onEachDevice } from '../support/devices.js';

const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
};

onEachDevice((run, device) => {
  test('hooks see the whole gradient, in order, and can replace it or be removed', async () => {
    const results = await run((tw, device) => {
      const x = tw.tensor([1, 2], { device, requiresGrad: true });
      const y = x.mul(2);
      const seen = [];
      y.registerHook((gradient) => seen.push(gradient));
      const scaling = y.registerHook((gradient) => gradient.mul(10));
      const once = x.registerHook((gradient) => {
        once.remove();
        return gradient.add(1);
      });
      y.retainGrad();
      const loss = y.square().add(y).sum();
      loss.backward({ retainGraph: true });
      const first = [x.grad.tolist(), y.grad.tolist()];
      scaling.remove();
      scaling.remove();
      const [second] = tw.autograd.grad(loss, x);
      return [seen.map((each) => each.tolist()), first, second.tolist(), y.retainsGrad, x.retainsGrad];
    });
    expect(results).toEqual([
      [
        [5, 9],
        [5, 9],
      ],
      [
        [101, 181],
        [50, 90],
      ],
      [10, 18],
      true,
      false,
    ]);
  });

  test('retainGrad follows a write in place, and a hook stays with the old values', async () => {
    const results = await run((tw, device) => {
      const y = tw.ones(1, { device, requiresGrad: true }).clone();
      let hooked;
      y.retainGrad();
      y.registerHook((gradient) => {
        hooked = gradient.item();
      });
      y.mul_(3).mul(5).backward();
      return [y.grad.item(), hooked];
    });
    expect(results).toEqual([5, 15]);
  });

  test('setting data keeps a parameter, and brings its gradient along', async () => {
    const results = await run((tw, device) => {
      const weight = new tw.nn.Parameter(tw.ones(2));
      weight.sum().backward();
      const source = tw.tensor([3, 4], { device });
      weight.data = source;
      weight.data.mul_(2);
      weight.square().sum().backward();
      const moved = [
        source.tolist(),
        weight.grad.tolist(),
        weight.grad.device,
        weight.isLeaf,
        weight.data.requiresGrad,
      ];
      weight.data = tw.ones(3, { device });
      return [...moved, weight.grad];
    });
    expect(results).toEqual([[6, 8], [13, 17], device, true, false, null]);
  });

  test('the small members', async () => {
    const results = await run((tw, device) => {
      const x = tw.arange(6, { device, dtype: 'float16' }).view(1, 2, 3);
      const made = [
        x.newZeros(2),
        x.newOnes(1, 2),
        x.newFull([1], 7),
        x.newTensor([1n]),
        x.newEmpty([0], { dtype: 'int8' }),
      ];
      const tracked = tw.ones(1, { device, requiresGrad: true }).exp();
      return {
        shapes: [x.T, x.mT, x.viewAs(tw.ones(6)), x.mT.reshapeAs(tw.ones(6))].map((each) => each.shape),
        dtypes: [x.byte(), x.char(), x.short(), tw.ones(1).typeAs(x), ...made].map((each) => each.dtype).join(' '),
        devices: [x.cpu().device, ...new Set([tw.ones(1).typeAs(x), ...made].map((each) => each.device))],
        values: made.map((each) => each.tolist()),
        facts: [x.elementSize(), x.nbytes, x.isSparse, x.float().toSparse().isSparse, x.isFloatingPoint()],
        rows: Array.from(x.at(0), (row) => row.tolist()),
        detached: [tracked.detach_() === tracked, tracked.requiresGrad],
      };
    });
    expect(results).toEqual({
      shapes: [[3, 2, 1], [1, 3, 2], [6], [6]],
      dtypes: 'uint8 int8 int16 float16 float16 float16 float16 float16 int8',
      devices: ['cpu', device],
      values: [[0, 0], [[1, 1]], [7], [1], []],
      facts: [2, 12, false, true, true],
      rows: [
        [0, 1, 2],
        [3, 4, 5],
      ],
      detached: [true, false],
    });
  });

  test('view(dtype) gives the values that typed arrays find in the same bytes', async () => {
    // Each pair is an int64 that fits in 32 bits. As floats, the words include a subnormal and a NaN.
    const words = [0x3fc00080, 0, -0x3f00ff81, -1, 5, 0, 0x7f01, 0];
    const { buffer } = Int32Array.from(words);
    const dtypes = Object.keys(ARRAYS);
    const results = await run(
      (tw, device, [words, dtypes]) => {
        const source = tw.tensor(Int32Array.from(words), { device, shape: [2, 4] });
        return [...dtypes, 'float16', 'bfloat16'].map((from) =>
          dtypes.map((to) => Array.from(source.view(from).at('1:').view(to).toTypedArray(), String)),
        );
      },
      [words, dtypes],
    );
    const expected = dtypes.map((to) => Array.from(new ARRAYS[to](buffer, 16), String));
    expect(results).toEqual(Array(dtypes.length + 2).fill(expected));
    const roundTrips = await run(
      (tw, device, [words, dtypes]) =>
        dtypes.map((each) => tw.tensor(Int32Array.from(words), { device }).view(each).view('int32').tolist()),
      [words, [...dtypes, 'float16', 'bfloat16']],
    );
    expect(roundTrips).toEqual(Array(dtypes.length + 2).fill(words));
  });

  test('view(dtype) shares memory, with its version and its cached copies', async () => {
    const results = await run((tw, device) => {
      const weight = tw.ones(8, 8, { device });
      const bits = weight.view('int32');
      const linear = (x) =>
        tw.nn.functional.linear(x, weight.mul(1).add(weight)).add(tw.nn.functional.linear(x, weight));
      const compiled = tw.compile(linear);
      const x = tw.ones(8, 8, { device });
      const outputs = () => [linear, compiled, compiled].map((each) => each(x).at(0, 0).item());
      const before = outputs();
      const loss = weight.mul(tw.ones(1, { device, requiresGrad: true })).sum();
      bits.add_(1 << 23);
      const half = tw.tensor([1, -2], { device, dtype: 'bfloat16' });
      half.view('uint16').bitwiseXor_(0x8000);
      let message;
      try {
        loss.backward();
      } catch (error) {
        message = error.message;
      }
      return [before, outputs(), half.tolist(), message];
    });
    expect(results).toEqual([[24, 24, 24], [48, 48, 48], [-1, 2], expect.stringMatching(/changed in place/)]);
  });

  test('view(dtype) works under vmap and compile', async () => {
    const results = await run((tw, device) => {
      const negate = (x) => {
        const copy = x.clone();
        copy.view('int32').bitwiseXor_(-(2 ** 31));
        return copy;
      };
      const compiled = tw.compile(negate);
      return [compiled, compiled, tw.vmap(negate)].map((each, i) => each(tw.tensor([i + 1, -4], { device })).tolist());
    });
    expect(results).toEqual([
      [-1, 4],
      [-2, 4],
      [-3, 4],
    ]);
  });
});
