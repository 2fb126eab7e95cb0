import * as tw from 'tensorweft';
import { near } from '../support/devices.js';
import { withDistribution } from '../support/distribution-cases.js';
import { RECORDS } from '../support/distributions.js';

const D = tw.distributions;
const { Distribution, Normal, Independent, TransformedDistribution, klDivergence } = D;
const DISTRIBUTIONS = RECORDS.filter(([, { shapes }]) => shapes);
const live = () => tw.memory().cpu.tensors;
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

beforeAll(() => tw.init());

describe.each(DISTRIBUTIONS)('%s', (_, record) => {
  const [batchShape, eventShape, sampleShape] = record.shapes;
  const using = (body, dtype = 'float32') => withDistribution(tw, record, 'cpu', dtype, body);

  test("has PyTorch's shapes, and samples that lie in its support", () => {
    // Decompositions take no float16, as in PyTorch.
    const narrow = record.made[0].class === 'MultivariateNormal' ? [] : ['float16'];
    for (const dtype of [...narrow, 'float32', 'float64']) {
      using((made) => {
        tw.manualSeed(0);
        const sample = made.sample([4, 1]);
        expect([made.batchShape, made.eventShape, sample.shape]).toEqual([batchShape, eventShape, sampleShape]);
        expect([made.hasRsample, sample.requiresGrad]).toEqual([record.hasRsample, false]);
        expect(sample.dtype).toBe(made instanceof D.Categorical ? 'int64' : dtype);
        expect(made.support.check(sample).all().item()).toBeTruthy();
        expect(made.logProb(made.sample(0)).shape).toEqual([0, ...batchShape]);
      }, dtype);
    }
  });

  test('expands to a larger batch of the same distributions', () => {
    using((made) => {
      const larger = made.expand([3, ...batchShape]);
      const sample = larger.sample();
      expect([larger.constructor, sample.shape]).toEqual([made.constructor, [3, ...batchShape, ...eventShape]]);
      expect(larger.logProb(sample).tolist()).toEqual(near(made.logProb(sample).tolist()));
      larger.dispose();
      expect(made.sample().shape).toEqual(sampleShape.slice(2));
    });
  });

  test('gives exactly one new tensor from each member, which is the caller’s to dispose of', () => {
    using((made, tensors) => {
      const calls = { logProb: [tensors.at(-2)], cdf: [tensors.at(-2)], icdf: [tensors.at(-1)] };
      const names = 'mean mode variance stddev sample rsample entropy perplexity enumerateSupport logProb cdf icdf';
      for (const name of `${names} ${names}`.split(' ')) {
        const before = live();
        try {
          const found = made[name];
          (typeof found === 'function' ? made[name](...(calls[name] ?? [])) : found).dispose();
        } catch (error) {
          expect([name, error.code, record.members[name] ?? null]).toEqual([name, 'UNSUPPORTED', null]);
        }
        expect([name, live()]).toEqual([name, before]);
      }
    });
  });
});

describe('rsample', () => {
  const COUNT = 20_000;
  const covariance = (a, b) => tw.stack([a, a.mul(0).add(0.25), a.mul(0).add(0.25), b], -1).unflatten(-1, [2, 2]);

  test.each([
    ['Normal', (a, b) => new Normal(a, b)],
    ['Laplace', (a, b) => new D.Laplace(a, b)],
    ['Gumbel', (a, b) => new D.Gumbel(a, b)],
    ['Uniform', (a, b) => new D.Uniform(a, b)],
    ['HalfNormal', (a, b) => new D.HalfNormal(a.mul(b))],
    ['Exponential', (a, b) => new D.Exponential(a.mul(b))],
    ['LogNormal', (a, b) => new D.LogNormal(a, b.div(8))],
    ['Gamma', (a, b) => new D.Gamma(a, b)],
    ['Chi2', (a, b) => new D.Chi2(a.mul(b))],
    ['Beta', (a, b) => new D.Beta(a, b)],
    ['Beta that underflows', (a, b) => new D.Beta(a.div(100), b.div(100))],
    ['StudentT', (a, b) => new D.StudentT(a.mul(12), 1, b)],
    ['Dirichlet', (a, b) => new D.Dirichlet(tw.stack([a, b, a.mul(b)], -1))],
    ['MultivariateNormal', (a, b) => new D.MultivariateNormal(tw.stack([a, b], -1), covariance(a, b))],
  ])('of %s gives an unbiased gradient of the second moment', (_, make) => {
    tw.scope(() => {
      tw.manualSeed(5);
      const parameters = [0.75, 2].map((value) => tw.full([COUNT], value, { requiresGrad: true }));
      const gradientsOf = (moment) => tw.stack(tw.autograd.grad(moment(make(...parameters)).sum(), parameters));
      const exact = gradientsOf(({ mean, variance }) => variance.add(mean.square())).mean(1);
      const [deviation, mean] = tw.stdMean(
        gradientsOf((made) => made.rsample().square()),
        1,
      );
      const standardErrors = mean
        .sub(exact)
        .abs()
        .div(deviation.div(Math.sqrt(COUNT)));
      expect(standardErrors.max().item()).toBeLessThan(4);
    });
  });

  test('of a Dirichlet with tiny concentrations is near a vertex, in their proportions', () => {
    tw.manualSeed(5);
    const mean = tw.scope(() => new D.Dirichlet(tw.tensor([1e-4, 3e-4])).rsample([COUNT]).mean(0).tolist());
    expect(Math.abs(mean[0] - 0.25) + Math.abs(mean[1] - 0.75)).toBeLessThan(0.03);
  });
});

test('certain outcomes always come', () => {
  tw.scope(() => {
    const extremes = (made) =>
      tw
        .stack(made.sample([1000]).aminmax(0), -1)
        .tolist()
        .map(String);
    expect(extremes(new D.Binomial(tw.tensor([50, 50, 0]), tw.tensor([0, 1, 0.5])))).toEqual(['0,0', '50,50', '0,0']);
    expect(extremes(new D.Bernoulli(tw.tensor([0, 1])))).toEqual(['0,0', '1,1']);
    expect(extremes(new D.Geometric(tw.tensor([1])))).toEqual(['0,0']);
    expect(extremes(new D.Multinomial(0, tw.ones(2)))).toEqual(['0,0', '0,0']);
  });
});

describe('lifetimes', () => {
  const nested = () => {
    const base = new Normal(tw.zeros(2), 1);
    return new TransformedDistribution(base, [new D.AffineTransform(tw.ones(3, 2), tw.full([2], 2), 1)]);
  };

  test('a distribution that a scope returns keeps its tensors, and no others', () => {
    tw.scope(() => {
      const before = live();
      const made = tw.scope(nested);
      expect(live() - before).toBe(4);
      expect(made.logProb(tw.ones(2)).tolist()).toEqual(near(Array(3).fill(-Math.log(8 * Math.PI))));
    });
  });

  test('one that it does not return cannot be used', () => {
    let made;
    tw.scope(() => {
      made = nested();
    });
    expect(() => made.sample()).toThrow(failure('DISPOSED', 'the scope that made it'));
  });

  test('dispose releases what a distribution made, and spares what it was given', () => {
    tw.scope(() => {
      const loc = tw.zeros(2);
      const given = new Normal(loc, 1);
      const before = live();
      for (const made of [
        new D.Chi2(loc.numel()),
        new D.LogNormal(loc, 1),
        new D.Categorical({ logits: loc }),
        new Independent(given, 1),
        given.expand([3, 2]),
      ]) {
        made.dispose();
      }
      loc.dispose();
      expect(live()).toBe(before - 1);
      expect(given.mean.tolist()).toEqual([0, 0]);
    });
  });

  test('a distribution follows a parameter that an optimiser updates', () => {
    tw.scope(() => {
      const loc = tw.zeros(1, { requiresGrad: true });
      const made = new Normal(loc, tw.ones(2));
      const optimizer = new tw.optim.SGD([loc], { lr: 0.25 });
      for (let step = 0; step < 20; step++) {
        optimizer.zeroGrad();
        tw.scope(() =>
          made
            .logProb(tw.tensor([2, 4]))
            .sum()
            .neg()
            .backward(),
        );
        optimizer.step();
      }
      expect(made.mean.tolist()).toEqual(near([3, 3]));
    });
  });

  test('a compiled function takes and gives distributions, and draws afresh in each call', () => {
    tw.scope(() => {
      let traces = 0;
      const narrow = tw.compile((prior) => {
        traces++;
        return new D.Gamma(prior.rsample().add(1), prior.rate);
      });
      const shapes = [1, 2, 3]
        .map((rate) => narrow(new D.Gamma(tw.ones(1), rate)))
        .map((made) => {
          expect(made.mean.item()).toBeCloseTo(made.concentration.item() / made.rate.item());
          return (made.concentration.item() - 1) * made.rate.item();
        });
      expect([traces, new Set(shapes.map((each) => each.toFixed(3))).size]).toEqual([1, 3]);
      narrow.dispose();
    });
  });

  test('vmap maps over parameters', () => {
    tw.scope(() => {
      const logProb = (shape) => new D.Gamma(shape, 2).logProb(tw.tensor(1.5));
      const shapes = tw.tensor([0.5, 3]);
      expect(tw.vmap(logProb)(shapes).tolist()).toEqual(near(logProb(shapes).tolist()));
    });
  });
});

describe('a transform with a cache', () => {
  test('gives the density of a sample that tanh has rounded to 1', () => {
    tw.scope(() => {
      const loc = tw.tensor([20], { requiresGrad: true });
      const transforms = [new D.TanhTransform({ cacheSize: 1 }), new D.AffineTransform(0, 2, { cacheSize: 1 })];
      const policy = new TransformedDistribution(new Normal(loc, 1), transforms);
      const before = live();
      for (let step = 0; step < 3; step++) {
        tw.manualSeed(step);
        const noise = tw.scope(() => tw.randn(1).item());
        tw.manualSeed(step);
        const action = policy.rsample();
        const logProb = policy.logProb(action);
        expect(action.item()).toBe(2);
        expect(logProb.item()).toBeCloseTo(2 * (20 + noise) - (noise ** 2 + Math.log(128 * Math.PI)) / 2, 3);
        expect(tw.scope(() => tw.autograd.grad(logProb.sum(), [loc])[0].item())).toBeCloseTo(2);
        for (const each of [action, logProb]) each.dispose();
      }
      for (const each of transforms) each.dispose();
      expect(live()).toBe(before);
    });
  });

  test('computes again once a scope has disposed of the cache', () => {
    tw.scope(() => {
      const transform = new D.ExpTransform(1);
      const y = tw.scope(() => transform.forward(tw.tensor(2)));
      expect(transform.inv.forward(y).item()).toBeCloseTo(2);
    });
  });
});

describe("users' classes", () => {
  class Rayleigh extends Distribution {
    constructor(scale) {
      super(scale.shape);
      this.scale = scale;
      this.validateParameters();
    }
    get argConstraints() {
      return { scale: D.constraints.positive };
    }
    rsample(sampleShape = []) {
      return tw.empty(this.extendedShape(sampleShape)).exponential_(0.5).sqrt().mul(this.scale);
    }
  }

  test('a distribution gets sample, expand and argument checks', () => {
    tw.scope(() => {
      expect(new Rayleigh(tw.ones(2)).expand([3, 2]).sample(4).shape).toEqual([4, 3, 2]);
      expect(() => new Rayleigh(tw.zeros(2))).toThrow(failure('INVALID_ARGUMENT', 'Rayleigh: scale must be greater'));
      expect(() => new Rayleigh(tw.ones(2)).entropy()).toThrow(failure('UNSUPPORTED', 'Rayleigh.entropy'));
    });
  });

  test('klDivergence takes the rule for the nearest classes', () => {
    class Prior extends Normal {}
    tw.scope(() => {
      const [normal, prior, rayleigh] = [new Normal(1, 1), new Prior(0, 1), new Rayleigh(tw.ones([]))];
      expect(klDivergence(normal, prior).item()).toBe(0.5);
      expect(() => klDivergence(rayleigh, prior)).toThrow(failure('UNSUPPORTED', 'Rayleigh and Prior'));
      D.registerKl(Normal, Prior, (p) => p.mean.add(6));
      D.registerKl(Rayleigh, Distribution, (p) => p.scale.mul(2));
      const pairs = [
        [normal, prior],
        [prior, normal],
        [rayleigh, prior],
      ];
      expect(pairs.map((pair) => klDivergence(...pair).item())).toEqual([7, 0.5, 2]);
    });
  });
});

describe('bad input', () => {
  const [ARGUMENT, SHAPE] = ['INVALID_ARGUMENT', 'SHAPE_MISMATCH'];
  let [pair, matrix, normal, categorical] = [];
  beforeAll(() => {
    [pair, matrix] = [
      tw.tensor([0.5, -1]),
      tw.tensor([
        [1, 2],
        [0, 1],
      ]),
    ];
    [normal, categorical] = [new Normal(pair, 1), new D.Categorical({ logits: pair })];
  });

  test.each([
    [() => new Normal(0), ARGUMENT, 'Normal: scale is missing'],
    [() => new Normal([0], 1), ARGUMENT, 'loc is \\[0\\], but must be a real tensor or a number'],
    [() => new Normal(Number.NaN, 1), ARGUMENT, 'loc must be a number'],
    [() => new Normal(0, 1, 'yes'), ARGUMENT, 'validateArgs'],
    [() => new D.Uniform(1, pair), ARGUMENT, 'low must be less than its upper bound'],
    [() => new D.LogNormal(0, pair), ARGUMENT, 'scale must be greater than 0'],
    [() => new D.Chi2(pair), ARGUMENT, 'Chi2: .* must be greater than 0'],
    [() => new D.Bernoulli(), ARGUMENT, 'exactly one of probs, logits'],
    [() => new D.Bernoulli(0.5, 0), ARGUMENT, 'exactly one of probs, logits'],
    [() => new D.Bernoulli(pair), ARGUMENT, 'probs must be from 0 to 1'],
    [() => new D.Geometric(0), ARGUMENT, 'probs must be greater than 0'],
    [() => new D.Binomial(2.5, 0.5), ARGUMENT, 'totalCount must be a whole number'],
    [() => new D.Multinomial(-1, pair), ARGUMENT, 'totalCount is -1'],
    [() => new D.Categorical(pair), ARGUMENT, 'probs must be probabilities'],
    [() => new D.Categorical(0.5), ARGUMENT, 'probs is 0.5, but must be a tensor'],
    [() => new D.Dirichlet(pair), ARGUMENT, 'concentration must be greater than 0'],
    [() => new D.MultivariateNormal(pair, matrix), ARGUMENT, 'covarianceMatrix must be symmetric'],
    [() => new D.MultivariateNormal(pair, { scaleTril: matrix }), ARGUMENT, 'scaleTril must be lower triangular'],
    [() => new D.MultivariateNormal(pair, pair), SHAPE, 'must end in \\[2, 2\\]'],
    [() => new Independent(normal, 2), ARGUMENT, 'must be from 0 to 1'],
    [() => new Independent(pair, 1), ARGUMENT, 'must be a distribution'],
    [() => new D.MixtureSameFamily(normal, normal), ARGUMENT, 'must be a Categorical'],
    [() => new TransformedDistribution(normal, [Math.exp]), ARGUMENT, 'expected a list of transforms'],
    [() => new TransformedDistribution(normal, new D.AffineTransform(0, 1, 2)), SHAPE, 'need 2 dimensions'],
    [() => new D.TanhTransform(2), ARGUMENT, 'cacheSize is 2'],
    [() => normal.expand([3]), SHAPE, 'do not broadcast'],
    [() => normal.expand([]), SHAPE, 'cannot expand'],
    [() => normal.sample([-1]), ARGUMENT, 'sampleShape is \\[-1\\]'],
    [() => normal.logProb(1), ARGUMENT, 'value is 1, but must be a tensor'],
    [() => categorical.logProb(pair), ARGUMENT, 'value must be a whole number from 0 to 1'],
    [() => categorical.rsample(), 'UNSUPPORTED', 'Categorical.rsample'],
    [() => klDivergence(normal, pair), ARGUMENT, 'q is a Tensor'],
    [() => D.registerKl(Normal, Map, () => pair), ARGUMENT, 'expected a class of distributions'],
    [() => tw.polygamma(-1, pair), ARGUMENT, 'n must be from 0'],
    [() => tw.mvlgamma(pair, 0), ARGUMENT, 'p must be at least 1'],
  ])('%s is refused, and leaves nothing behind', (call, code, message) => {
    const before = live();
    expect(call).toThrow(failure(code, message));
    expect(live()).toBe(before);
  });

  test('validateArgs turns the checks off, for one distribution or for all', () => {
    tw.scope(() => {
      expect(new D.HalfNormal(1, { validateArgs: false }).logProb(pair).tolist()[1]).toBe(Number.NEGATIVE_INFINITY);
      Distribution.setDefaultValidateArgs(false);
      const unchecked = new Normal(0, -1);
      Distribution.setDefaultValidateArgs(true);
      expect(unchecked.entropy().item()).toBeNaN();
    });
  });
});
