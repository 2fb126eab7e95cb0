import * as cpu from 'tensorweft';
import { onEachDevice } from '../support/devices.js';

const COUNT = 20_000;
/** A right sampler exceeds this Kolmogorov-Smirnov distance for one seed in a thousand, or fewer if it is discrete. */
const CRITICAL_DISTANCE = 1.95 / Math.sqrt(COUNT);

function sample(tw, device, [name, count, parameter]) {
  const blank = (dtype) => tw.empty(count, { device, dtype });
  const generator = new tw.Generator().manualSeed(7);
  const samplers = {
    exponential: () => blank().exponential_(2, { generator }),
    logNormal: () => blank().logNormal_(0.5, 0.25, { generator }),
    cauchy: () => blank().cauchy_(1, 3, { generator }),
    geometric: () => blank('int32').geometric_(0.2, { generator }),
    random: () => blank('int16').random_(-3, 9, { generator }),
    randomBytes: () => blank('uint8').random_({ generator }),
    randomWords: () => blank('uint32').random_({ generator }),
    randintLike: () => tw.randintLike(blank(), 5, { generator }),
    normal: () => tw.normal(2, 3, [count], { device, generator }),
    normalAround: () => tw.normal(blank().fill_(2), tw.tensor(3), { generator }),
    poisson: () => tw.poisson(blank().fill_(parameter), { generator }),
  };
  return tw.scope(() => samplers[name]().tolist());
}

/** By its Taylor series about 0, whose terms all have one sign. */
function normalCdf(z) {
  let sum = 0;
  for (let n = 3, term = z; sum + term !== sum; term *= (z * z) / n, n += 2) sum += term;
  return 0.5 + (sum * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

function poissonCdf(rate) {
  const sums = [];
  for (let k = 0, logTerm = -rate; k < rate + 10 * Math.sqrt(rate) + 20; logTerm += Math.log(rate / ++k))
    sums.push((sums.at(-1) ?? 0) + Math.exp(logTerm));
  return (k) => (k < 0 ? 0 : sums[k]);
}

/** The name, whether the values are whole numbers, the cumulative distribution, and a parameter. */
const CASES = [
  ['exponential', false, (x) => 1 - Math.exp(-2 * x), null],
  ['logNormal', false, (x) => normalCdf((Math.log(x) - 0.5) / 0.25), null],
  ['cauchy', false, (x) => 0.5 + Math.atan((x - 1) / 3) / Math.PI, null],
  ['geometric', true, (k) => 1 - 0.8 ** k, null],
  ['random', true, (k) => (k + 4) / 12, null],
  ['randomBytes', true, (k) => (k + 1) / 256, null],
  ['randomWords', true, (k) => (k + 1) / 2 ** 32, null],
  ['randintLike', true, (k) => (k + 1) / 5, null],
  ['normal', false, (x) => normalCdf((x - 2) / 3), null],
  ['normalAround', false, (x) => normalCdf((x - 2) / 3), null],
  ...[0, 0.3, 9.9, 10, 47.5, 1e6].map((rate) => ['poisson', true, poissonCdf(rate), rate]),
];

function distance(values, isDiscrete, cdf) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted.reduce((largest, value, i) => {
    const above = value === sorted[i + 1] ? 0 : (i + 1) / COUNT - cdf(value);
    const below = value === sorted[i - 1] ? 0 : cdf(isDiscrete ? value - 1 : value) - i / COUNT;
    return Math.max(largest, Math.abs(above), Math.abs(below));
  }, 0);
}

beforeAll(() => cpu.init());

onEachDevice((run, device) => {
  test.each(CASES)(
    "%s (case %#) fits its distribution, with the CPU's numbers",
    async (name, isDiscrete, cdf, parameter) => {
      const values = await run(sample, [name, COUNT, parameter]);
      expect(distance(values, isDiscrete, cdf)).toBeLessThan(CRITICAL_DISTANCE);
      // A device's own rounding may, rarely, tip a whole number over to the next.
      const reference = sample(cpu, 'cpu', [name, COUNT, parameter]);
      const different = values.filter(
        (value, i) => Math.abs(value - reference[i]) > (isDiscrete ? 0 : 1e-4 * (1 + Math.abs(value))),
      );
      expect(different.length).toBeLessThanOrEqual(isDiscrete ? COUNT / 1000 : 0);
    },
  );

  test('a generator has a stream of its own, which can be saved', async () => {
    const [shared, own, again, seeds] = await run((tw, device) => {
      const draw = (generator) => {
        const weights = tw.nn.init.uniform_(tw.empty(4, { device }), { generator });
        return [weights, tw.randperm(5, { device, generator }), weights.multinomial(2, { generator })].map((each) =>
          each.tolist(),
        );
      };
      const generator = new tw.Generator().manualSeed(2n ** 60n + 1n);
      const state = generator.getState();
      const global = tw.manualSeed(2n ** 60n + 1n);
      const own = draw(generator);
      return [
        draw(global),
        own,
        draw(generator.setState(state)),
        [tw.initialSeed(), new tw.Generator().initialSeed()].map(String),
      ];
    });
    expect([own, again]).toEqual([shared, shared]);
    expect(seeds).toEqual(['1152921504606846977', '67280421310721']);
  });

  test('a compiled function draws afresh from a generator in every call', async () => {
    const [compiled, eager] = await run((tw, device) =>
      [tw.compile, (each) => each].map((wrap) => {
        const generator = new tw.Generator();
        const draw = wrap(() => tw.rand(2, { device, generator }));
        return [0, 1, 2].map(() => draw().tolist());
      }),
    );
    expect(compiled).toEqual(eager);
  });

  test('the default device reaches factories and modules, but not saved state', async () => {
    const devices = await run((tw, device) => {
      tw.setDefaultDevice(device);
      try {
        const layer = new tw.nn.Linear(2, 2);
        const optimizer = new tw.optim.Adam(layer.parameters());
        layer
          .forward(tw.tensor([1, 2]))
          .sum()
          .backward();
        optimizer.step();
        return [
          layer.weight,
          tw.randn(1),
          tw.arange(2),
          tw.getRngState(),
          tw.zerosLike(tw.ones(1, { device: 'cpu' })),
        ].map((each) => each.device);
      } finally {
        tw.setDefaultDevice(null);
      }
    });
    expect(devices).toEqual([device, device, device, 'cpu', 'cpu']);
  });
});
