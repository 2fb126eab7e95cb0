// What the op table's short rows leave out: long transforms, the compiler, vmap and errors.
import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  // One stage, several stages, an odd length, and Bluestein's algorithm within a real transform.
  test.each([400, 6000, 1001, 2018])('transforms of %i points agree with the sum that defines them', async (size) => {
    const errors = await run((tw, device, size) => {
      tw.manualSeed(size);
      const exact = { dtype: 'float64' };
      const pairs = tw.randn([2, size, 3, 2]);
      const bins = tw.tensor([0, 1, 77, size >> 1], { dtype: 'int64' });
      const turns = bins.outer(tw.arange(size)).remainder(size).to(exact.dtype);
      const angles = turns.mul((-2 * Math.PI) / size);
      const roots = tw.complex(angles.cos(), angles.sin());
      const error = (actual, expected) => actual.cpu().sub(expected).abs().max().item();

      return [tw.viewAsComplex(pairs), pairs.select(3, 0)].flatMap((signal) => {
        const [forward, back] = signal.isComplex() ? [tw.fft.fft, tw.fft.ifft] : [tw.fft.rfft, tw.fft.irfft];
        const expected = roots.matmul(signal.to('complex128')).div(Math.sqrt(size));
        const columns = forward(signal.to(device), size, 1, 'ortho');
        const line = forward(signal.at(1, ':', 2).to(device), { norm: 'ortho' });
        return [
          error(columns.cpu().indexSelect(1, bins), expected),
          error(line.cpu().indexSelect(0, bins), expected.at(1, ':', 2)),
          error(back(columns, size, 1, 'ortho'), signal),
          error(back(line, size, 0, 'ortho'), signal.at(1, ':', 2)),
        ];
      });
    }, size);
    expect(Math.max(...errors)).toBeLessThan(3e-6);
  });

  test("a real signal's constant and Nyquist bins are real, and a NaN stays in its own line", async () => {
    const found = await run((tw, device) =>
      [67, 134, 400].map((size) => {
        const x = tw.randn([3, size], { device }).setAt([1, 5], Number.NaN);
        const imaginary = tw.imag(tw.fft.fft(x));
        return [imaginary.at(0, size % 2 ? [0, 0] : [0, size / 2]).tolist(), imaginary.isnan().any(1).tolist()];
      }),
    );
    expect(found).toEqual(
      Array(3).fill([
        [0, 0],
        [0, 1, 0],
      ]),
    );
  });

  test('a spectral loss has the same gradient eagerly, compiled after a warm-up, and under vmap', async () => {
    const { errors, traces } = await run(async (tw, device) => {
      let calls = 0;
      const loss = (x) => {
        calls++;
        const window = tw.hannWindow(142, { device });
        const spectrum = tw.stft(x, 142, 50, { window, returnComplex: true });
        return tw.istft(spectrum.mul(spectrum.abs()), 142, 50, { window }).square().mean();
      };
      const gradient = tw.func.grad(loss);
      const signals = tw.randn([3, 500], { device });
      const compiled = tw.compile(gradient);
      await compiled.warmup(signals.at(0));
      const replayed = tw.stack(signals.unbind().map((x) => compiled(x)));
      const traces = calls;
      const eager = tw.stack(signals.unbind().map((x) => gradient(x)));
      const error = (actual) => actual.sub(eager).norm().div(eager.norm()).item();
      return { errors: [replayed, tw.vmap(gradient)(signals)].map(error), traces };
    });
    expect(traces).toBe(1);
    expect(Math.max(...errors)).toBeLessThan(1e-5);
  });

  test('istft refuses a window that leaves gaps', async () => {
    const message = await run((tw, device) => {
      const spectrum = tw.zeros([5, 4], { dtype: 'complex64', device });
      try {
        return tw.istft(spectrum, 8, 8, { window: tw.hannWindow(8, { device }) }).tolist();
      } catch (error) {
        return error.message;
      }
    });
    expect(message).toMatch('only where the windows are zero');
  });

  if (device !== 'cpu') return;
  test('tables are cached within a bound, and apart from live tensors', async () => {
    const { live, packed } = await run((tw) => {
      const measure = () => tw.memory({ detailed: true }).cpu;
      const before = measure();
      const packed = [1, 1000, 1].map((first) => {
        for (let size = first; size < first + 100; size++) tw.scope(() => void tw.fft.fft(tw.ones(size)));
        return measure().packedBytes;
      });
      return { live: measure().bytes - before.bytes, packed };
    });
    expect(live).toBe(0);
    expect(packed[1]).toBeGreaterThan(packed[0]);
    expect(packed[2]).toBe(packed[0]);
  });

  test.each([
    ['fft.fft(real, 0)', 'INVALID_ARGUMENT', 'n must be from 1'],
    ['fft.fft(tw.zeros(2, 0))', 'INVALID_ARGUMENT', 'at least one point'],
    ['fft.irfft(tw.zeros(1))', 'INVALID_ARGUMENT', 'at least one point'],
    ['fft.fftn(real, [2 ** 40])', 'LIMIT_EXCEEDED', 'elements'],
    ['fft.fft(tw.tensor(1))', 'SHAPE_MISMATCH', 'to transform'],
    ['fft.fft2(real)', 'SHAPE_MISMATCH', 'to transform'],
    ['fft.fft(real, 4, 1)', 'INDEX_OUT_OF_RANGE', 'dimension 1'],
    ['fft.fftn(spectrum, null, [0, -2])', 'INVALID_ARGUMENT', 'dimension'],
    ['fft.fftn(spectrum, [2], [0, 1])', 'INVALID_ARGUMENT', 'differ in length'],
    ['fft.rfftn(real, null, [])', 'INVALID_ARGUMENT', 'no dimension'],
    ["fft.fft(real, { norm: 'unit' })", 'INVALID_ARGUMENT', 'ortho'],
    ['fft.rfft(spectrum)', 'INVALID_DTYPE', 'must be real'],
    ['fft.fft(real.half())', 'INVALID_DTYPE', 'convert the input to float32'],
    ['fft.fftshift(tw.tensor(1))', 'INVALID_ARGUMENT', 'no dimension'],
    ['fft.rfftfreq(-1)', 'INVALID_ARGUMENT', 'negative'],
    ['hannWindow(-1)', 'INVALID_ARGUMENT', 'negative'],
    ["hannWindow(4, { dtype: 'int32' })", 'INVALID_DTYPE', 'floating-point'],
    ['stft(real, 4)', 'INVALID_ARGUMENT', 'returnComplex'],
    ['stft(real, 2, { returnComplex: true })', 'INVALID_ARGUMENT', 'hopLength'],
    ['stft(real, 4, 1, 5, { returnComplex: true })', 'INVALID_ARGUMENT', 'winLength'],
    ['stft(real, 4, { window: real, returnComplex: true })', 'SHAPE_MISMATCH', 'window'],
    ['stft(real, 16, { returnComplex: true })', 'SHAPE_MISMATCH', 'cannot be padded'],
    ['stft(real, 9, { center: false, returnComplex: true })', 'SHAPE_MISMATCH', 'does not fit'],
    ['stft(spectrum, 4, { onesided: true })', 'INVALID_ARGUMENT', 'one-sided'],
    ['istft(real, 4)', 'INVALID_DTYPE', 'must be complex'],
    ['istft(spectrum, 8)', 'SHAPE_MISMATCH', 'has 5 frequencies'],
    ['istft(spectrum, 4, 5)', 'INVALID_ARGUMENT', 'hopLength'],
    ['istft(spectrum, 4, { returnComplex: true })', 'INVALID_ARGUMENT', 'one-sided'],
  ])('tw.%s is refused', async (call, code, text) => {
    const error = await run((tw, _, call) => {
      const operands = [tw.zeros(8), tw.zeros([3, 4], { dtype: 'complex64' })];
      try {
        new Function('tw', 'real', 'spectrum', `tw.${call}`)(tw, ...operands);
        return null;
      } catch ({ code, message }) {
        return { code, message };
      }
    }, call);
    expect(error).toEqual({ code, message: expect.stringContaining(text) });
  });
});
