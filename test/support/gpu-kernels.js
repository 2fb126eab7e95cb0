// For a page: small programs that between them run every WebGL kernel. Their values are whole numbers, so both devices
// must agree exactly, and many are too large for 16 bits.

/** Each is a function of `tw` and some tensors, and then those tensors' shapes. */
export const PRODUCTS = {
  'rows by columns': [(_, a, b) => a.matmul(b), [13, 8], [8, 12]],
  'both transposed': [(_, a, b) => a.t().matmul(b.t()), [7, 20], [5, 7]],
  'batched, of odd sizes': [(_, a, b) => a.matmul(b), [3, 11, 5], [3, 5, 7]],
  'split along the depth': [(_, a, b) => a.matmul(b), [3, 256], [256, 4]],
  'shared taps': [(tw, x, w, b) => tw.nn.functional.conv2d(x, w, b, { padding: 1 }), [2, 4, 3, 15], [5, 4, 3, 3], [5]],
  'strided convolution': [(tw, x, w) => tw.nn.functional.conv2d(x, w, { stride: 2 }), [1, 3, 7, 9], [2, 3, 3, 2]],
  'depthwise convolution': [(tw, x, w) => tw.nn.functional.conv2d(x, w, { groups: 5 }), [1, 5, 4, 6], [5, 1, 3, 3]],
  "a convolution's gradients": [
    (tw, ...inputs) => {
      const leaves = inputs.map((each) => each.detach().requiresGrad_());
      return tw.cat(tw.autograd.grad(tw.nn.functional.conv2d(...leaves).sum(), leaves).map((each) => each.flatten()));
    },
    [2, 4, 5, 6],
    [3, 4, 2, 2],
  ],
};

export const OTHER_KERNELS = {
  'a broadcast map': [(_, a, b) => a.permute(2, 0, 1).mul(b).int().add(-70_001), [3, 2, 5], [3, 1]],
  'a reduction': [(_, a) => a.sum(1), [3, 70, 2]],
  moments: [(_, a) => a.remainder(8).var(1, { correction: 0 }).mul(4).round(), [3, 2]],
  'a running product': [(_, a) => a.remainder(3).add(1).cumprod(1), [2, 10]],
  'a sort': [(_, a) => a.sort(1).values, [2, 2]],
  'a gather': [(_, a, i) => a.gather(1, i.remainder(5).long()), [3, 5], [3, 2]],
  'a scatter': [(_, a, i) => a.scatterAdd(1, i.remainder(5).long(), a), [3, 5], [3, 2]],
  'a pool': [(tw, a) => tw.nn.functional.maxPool1d(a, 2), [1, 3, 6]],
};

/** Seeded inputs on the CPU. */
export function inputsOf(tw, shapes) {
  tw.manualSeed(1);
  return shapes.map((shape, i) => (i === 0 ? tw.randint(2049, 4099, shape) : tw.randint(1, 8, shape)).float());
}

/** The names of the programs whose result on 'webgl' is not the CPU's, after each has run there `times` times. */
export function mismatchesOf(tw, programs, times = 1) {
  const differs = ([, [program, ...shapes]]) =>
    tw.scope(() => {
      const inputs = inputsOf(tw, shapes);
      const onGpu = inputs.map((input) => input.to('webgl'));
      for (let i = 1; i < times; i++) program(tw, ...onGpu);
      return !program(tw, ...onGpu)
        .to('cpu')
        .equal(program(tw, ...inputs));
    });
  return Object.entries(programs)
    .filter(differs)
    .map(([name]) => name);
}
