// A Gaussian process fitted through its marginal likelihood, as in test/oracle/gaussian_process.py.
import * as tw from 'tensorweft';

export function main(device: tw.Device, given: { x: tw.Tensor; y: tw.Tensor; dtype: tw.DType }) {
  const { dtype } = given;
  const [x, y] = [given.x.to(dtype), given.y.to(dtype)];
  const queries = tw.linspace(0, 8, 5, { dtype, device }).view(-1, 1);
  const parameter = () => tw.zeros([], { dtype, device, requiresGrad: true });
  const [logLength, logScale, logNoise] = [parameter(), parameter(), parameter()];

  const kernel = (a: tw.Tensor, b: tw.Tensor) =>
    logScale.exp().mul(a.sub(b.T).div(logLength.exp()).square().mul(-0.5).exp());
  const factor = () => tw.linalg.cholesky(kernel(x, x).add(logNoise.exp().mul(tw.eye(x.size(0), { dtype, device }))));

  const optimizer = new tw.optim.Adam([logLength, logScale, logNoise], { lr: 0.2 });
  const losses: number[] = [];
  for (let step = 0; step < 30; step++) {
    tw.scope(() => {
      const L = factor();
      const fit = y.mul(tw.choleskySolve(y, L)).sum().mul(0.5);
      const loss = fit.add(L.diagonal().log().sum()).add(0.5 * x.size(0) * Math.log(2 * Math.PI));
      optimizer.zeroGrad();
      loss.backward();
      optimizer.step();
      losses.push(loss.item());
    });
  }

  const [L, across] = [factor(), kernel(x, queries)];
  const mean = across.T.matmul(tw.choleskySolve(y, L));
  const variance = logScale.exp().sub(tw.linalg.solveTriangular(L, across, { upper: false }).square().sum(0));
  return { losses, mean: mean.flatten().tolist(), variance: variance.tolist() };
}
