import { near, onEachDevice } from '../support/devices.js';
import { distributionsFollowPyTorch, RECORDS } from '../support/distributions.js';
import { incompleteGamma, lgamma } from '../support/reference-special.js';

/** test/full runs the others on the GPUs. */
const ON_GPUS = RECORDS.filter(([title]) => ['Gamma(0.9, 2)', 'Normal(·, ·), Normal(0.25, ·)'].includes(title));

/** -(∂P/∂a) / (∂P/∂x), by a central difference of the smaller tail. */
function quantileSlope(a, x) {
  const [side, step] = [x < a ? 0 : 1, 1e-5 * Math.min(a, Math.sqrt(a))];
  const change = (incompleteGamma(a + step, x)[side] - incompleteGamma(a - step, x)[side]) / (2 * step);
  return (side === 0 ? -change : change) / Math.exp((a - 1) * Math.log(x) - x - lgamma(a));
}

onEachDevice((run, device) => {
  distributionsFollowPyTorch(run, device, device === 'cpu' ? RECORDS : ON_GPUS);

  test('each gamma sample has the gradient that keeps its quantile fixed', async () => {
    const shapes = [0.125, 0.75, 1, 3, 20, 49, 50, 300, 1e5].flatMap((shape) => Array(64).fill(shape));
    const [samples, gradients] = await run((tw, device, shapes) => {
      return tw.scope(() => {
        tw.manualSeed(1);
        const concentration = tw.tensor(shapes, { device, dtype: 'float32', requiresGrad: true });
        const samples = new tw.distributions.Gamma(concentration, 1).rsample();
        samples.sum().backward();
        return [samples.tolist(), concentration.grad.tolist()];
      });
    }, shapes);
    const errors = shapes.map((shape, i) => Math.abs(gradients[i] / quantileSlope(shape, samples[i]) - 1));
    expect(Math.max(...errors)).toBeLessThan(1e-5);
  });

  test('a bad parameter is an error that names it, by the next read at the latest', async () => {
    const [code, message, mean] = await run((tw, device) => {
      const meanOf = (scale) =>
        tw.scope(() => new tw.distributions.Normal(3, tw.tensor(scale, { device })).mean.tolist());
      try {
        return meanOf([1, -1]);
      } catch (error) {
        return [error.code, error.message, meanOf([1, 2])];
      }
    });
    expect({ code, mean }).toEqual({ code: 'INVALID_ARGUMENT', mean: near([3, 3]) });
    expect(message).toMatch('Normal: scale must be greater than 0');
  });
});
