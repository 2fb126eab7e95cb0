// The two devices against each other, on seeded random shapes and strides large enough for threads and tiles.
import { usePage } from '../support/browser.js';

const inPage = usePage({ init: { threads: 3 } });

/** Each takes two [n, 3, h, w] tensors, and is smooth or has no ties at random values. */
const PROGRAMS = {
  elementwise: (_, a, b) => a.mul(b).tanh().add(b.exp(), { alpha: 0.5 }),
  reductions: (_, a, b) =>
    a
      .sum([0, 2])
      .add(b.var([0, 2]))
      .add(a.logsumexp([0, 2])),
  softmax: (_, a, b) => a.softmax(-1).add(b.logSoftmax(2)),
  matmul: (_, a, b) => a.matmul(b.transpose(-1, -2)),
  convolution: (F, a, b) => F.conv2d(a, b.at(':', ':', ':3', ':2'), { padding: 1, stride: [1, 2] }),
  pooling: (F, a, b) => F.avgPool2d(a, 3, 2, 1).add(F.maxPool2d(b, 3, 2, 1)),
  resizing: (F, a) => F.interpolate(F.pad(a, [2, 1, 1, 0], 'reflect'), { scaleFactor: 1.5, mode: 'bicubic' }),
  normalisation: (F, a, b) => F.groupNorm(a, 1).add(F.batchNorm(b, null, null, { training: true })),
  order: (_, a, b) => a.sort(-1).values.add(b.cumsum(2)).gather(3, b.argmax(3, true)),
};

function largestErrors(tw, source) {
  const program = new Function(`return ${source}`)();
  const between = (low, high) => tw.randint(low, high + 1, []).item();
  /** A random way to hold a shape: the dimensions in any order, sliced from a larger tensor, one perhaps broadcast. */
  const randomLayout = (shape) => {
    const [order, start, repeated] = [tw.randperm(4).tolist(), between(0, 2), between(0, 3) === 0];
    const stored = shape.map((size, dim) => (dim === 1 && repeated ? 1 : size + (dim === 3 ? start : 0)));
    const values = tw.randn(order.map((dim) => stored[dim]));
    return { values, arrange: (x) => x.movedim([0, 1, 2, 3], order).narrow(3, start, shape[3]).expand(shape) };
  };
  return [1, 2, 3].flatMap((seed) =>
    tw.scope(() => {
      tw.manualSeed(seed);
      const shape = [between(1, 3), 3, between(5, 40 * seed), between(5, 40 * seed)];
      const layouts = [randomLayout(shape), randomLayout(shape)];
      const [cpu, gpu] = ['cpu', 'webgl'].map((device) => {
        const leaves = layouts.map(({ values }) => values.to(device).detach().requiresGrad_());
        const out = program(tw.nn.functional, ...leaves.map((leaf, i) => layouts[i].arrange(leaf)));
        // Both devices start from the same gradient, so that one result's rounding is not magnified in the next.
        const seed = tw.arange(out.numel()).sin().view(out.shape).to(out.device);
        const gradients = tw.autograd.grad(out, leaves, { gradOutputs: [seed], allowUnused: true });
        return [out, ...gradients.filter(Boolean)].map((each) => each.to('cpu'));
      });
      // A small element is held to its own size plus a typical one's, for the terms that cancel in it.
      const sizes = (x) => x.abs().add(x.abs().mean()).mul(4).minimum(x.abs().max());
      return cpu.map((expected, i) => expected.sub(gpu[i]).abs().div(sizes(expected)).max().item());
    }),
  );
}

test.each(Object.entries(PROGRAMS))('%s agrees on both devices, with its gradients', async (_, program) => {
  const errors = await inPage(largestErrors, String(program));
  expect(errors).toEqual(errors.map(() => expect.closeTo(0, 4)));
  expect(errors.length).toBeGreaterThanOrEqual(6);
});
