// A physics-informed network for u'' = -π² sin(πx), trained with L-BFGS, as in test/oracle/ports.py.
import * as tw from 'tensorweft';

const { nn } = tw;

export function main(device: tw.Device, { state, dtype }: { state: tw.nn.StateDict; dtype: tw.DType }) {
  const layers: tw.nn.Module[] = [
    new nn.Linear(1, 8),
    new nn.Tanh(),
    new nn.Linear(8, 8),
    new nn.Tanh(),
    new nn.Linear(8, 1),
  ];
  const net = new nn.Sequential(...layers).to(device, dtype);
  net.loadStateDict(state);
  const points = tw.linspace(0, 1, 12, { dtype, device }).view(-1, 1).requiresGrad_();
  const optimizer = new tw.optim.LBFGS(net.parameters(), {
    maxIter: 20,
    historySize: 10,
    lineSearchFn: 'strong_wolfe',
  });
  const losses: number[] = [];

  const closure = () => {
    optimizer.zeroGrad();
    const u = net.forward(points);
    const [uX] = tw.autograd.grad(u, points, tw.onesLike(u), { createGraph: true });
    const [uXx] = tw.autograd.grad(uX, points, tw.onesLike(uX), { createGraph: true });
    const residual = uXx.add(tw.sin(points.mul(Math.PI)).mul(Math.PI ** 2));
    const loss = residual
      .square()
      .mean()
      .add(u.at([0, -1]).square().mean().mul(10));
    loss.backward();
    losses.push(loss.item());
    return loss;
  };

  for (let step = 0; step < 2; step++) optimizer.step(closure);
  return { losses, solution: net.forward(points).flatten().tolist() };
}
