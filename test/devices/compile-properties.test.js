// Compiled against eager, on seeded random programs over images.
import { onEachDevice } from '../support/devices.js';

function largestErrors(tw, device, { seeds, channels, side }) {
  const F = tw.nn.functional;
  const shape = [2, channels, side, side + 1];
  const random = (...sizes) => tw.randn(sizes, { device });

  /** Each makes a step from a source of choices. A step takes two tensors of `shape`, and gives another. */
  const STEPS = [
    () => (a, b) => a.add(b),
    () => (a, b) => a.mul(b.sigmoid()),
    () => (a, b) => tw.where(a.gt(b), a.neg(), b).sub(0.5),
    () => (a) => a.relu_(),
    () => (a, b) => a.add_(b, { alpha: 0.5 }),
    () => (a, b) => a.setAt([0, '1:'], b.at(1, ':-1')),
    () => (a) => F.relu6(a.mul(3)),
    () => (a) => F.gelu(a),
    () => (a) => a.half().float().sub(a).mul(0.01).add(a),
    () => (a) => a.transpose(1, 3).contiguous().tanh().transpose(1, 3),
    () => (a) => a.reshape(2, -1).softmax(1).reshape(shape).add(a),
    () => (a, b) => tw.cat([a, b], 1).at(':', '::2'),
    () => (a) => F.maxPool2d(a, 3, 1, 1),
    () => (a) => F.interpolate(F.avgPool2d(a, 2), { size: shape.slice(2) }),
    () => (a, b) => b.mul(a.mean([2, 3], true).tanh()),
    () => (a) => F.layerNorm(a, [side + 1], { eps: 0.1 }),
    () => (a) => F.dropout(a, 0.2),
    () => {
      const [mean, variance, weight] = [random(channels), random(channels).abs().add(1), random(channels)];
      return (a) => F.batchNorm(a, mean, variance, weight, mean);
    },
    () => {
      const [weight, bias] = [random(side + 1, side + 1).div(side), random(side + 1)];
      return (a) => bias.sub(F.linear(a, weight.mul(2), bias).div(3));
    },
    ...[
      [1, 3],
      [1, 3],
      [1, 3],
      [1, 1],
      [2, 3],
      [channels, 3],
      [channels, 5],
    ].map(([groups, size]) => (choose) => {
      const weight = random(channels, channels / groups, size, size).div(size * Math.sqrt(channels / groups));
      const bias = choose(2) ? random(channels) : null;
      return (a) => F.conv2d(a, weight, bias, { padding: 'same', groups });
    }),
  ];

  return seeds.map((seed) =>
    tw.scope(() => {
      tw.manualSeed(seed);
      const choose = (count) => tw.randint(0, count, []).item();
      const plan = Array.from({ length: 10 }, (_, i) => ({
        step: STEPS[choose(STEPS.length)](choose),
        first: choose(4) ? i + 1 : choose(i + 2),
        second: choose(i + 2),
      }));
      const extra = choose(plan.length);
      const program = (...values) => {
        for (const { step, first, second } of plan) values.push(step(values[first], values[second]));
        return [values.at(-1), values[extra].sum(1)];
      };
      const [eager, compiled] = [program, tw.compile(program)].map((fn) => {
        tw.manualSeed(seed);
        return [0, 1].flatMap(() => {
          const inputs = [random(...shape), random(...shape)];
          return [...fn(...inputs), ...inputs];
        });
      });
      return Math.max(...eager.map((each, i) => each.sub(compiled[i]).abs().max().div(each.abs().max().add(1)).item()));
    }),
  );
}

const range = (count) => Array.from({ length: count }, (_, i) => i);

onEachDevice((run, device) => {
  test.each([
    { channels: 4, side: 5, count: device === 'cpu' ? 400 : 8 },
    { channels: 6, side: 9, count: device === 'cpu' ? 200 : 3 },
    { channels: 28, side: 17, count: device === 'cpu' ? 100 : 1 },
  ])('random programs with $channels channels agree', async ({ count, ...sizes }) => {
    const errors = await run(largestErrors, { seeds: range(count), ...sizes });
    expect(errors).toEqual(range(count).map(() => expect.closeTo(0, 4)));
  });
});
