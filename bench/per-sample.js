import * as tw from 'tensorweft';
import { ours } from './contenders.js';
import { compare } from './harness.js';

const BATCH = 64;
const CLASSES = 10;

/** The gradients of a three-layer MLP for each example in a batch, by `vmap` and by a loop of backward passes. */
export async function* perSampleGradients() {
  const { func, nn } = tw;
  for (const [inputs, hidden] of [
    [16, 32],
    [64, 64],
    [784, 128],
  ]) {
    tw.manualSeed(0);
    const model = new nn.Sequential(
      new nn.Linear(inputs, hidden),
      new nn.ReLU(),
      new nn.Linear(hidden, hidden),
      new nn.ReLU(),
      new nn.Linear(hidden, CLASSES),
    );
    const [xs, labels] = [tw.randn(BATCH, inputs), tw.randint(CLASSES, [BATCH])];
    const [parameters, state] = [model.parameters(), model.stateDict()];

    /** @type {(weights: Record<string, tw.Tensor>, x: tw.Tensor, label: tw.Tensor) => tw.Tensor} */
    const loss = (weights, x, label) => nn.functional.crossEntropy(func.functionalCall(model, weights, x), label);
    const mapped = tw.vmap(func.grad(loss), [null, 0, 0]);
    const loop = () => {
      const rows = Array.from({ length: BATCH }, (_, i) =>
        tw.scope(() => tw.autograd.grad(nn.functional.crossEntropy(model.forward(xs.at(i)), labels.at(i)), parameters)),
      );
      return parameters.map((_, i) => tw.stack(rows.map((row) => row[i])));
    };

    /** @type {(name: string, compute: () => tw.Tensor[]) => import('./harness.js').Contender} */
    const contender = (name, compute) => ({
      ...ours(() => tw.scope(() => tw.cat(compute().map((each) => each.flatten()))), undefined, name),
      run: () => tw.scope(() => void compute()),
    });
    const baseline = contender('Our own loop', loop);
    const batched = contender('Tensorweft', () => Object.values(mapped(state, xs, labels)));
    yield compare(
      `Per-sample gradients of a ${inputs}-${hidden}-${hidden}-${CLASSES} MLP, batch ${BATCH}`,
      [batched, baseline],
      {
        reference: baseline.values,
        target: 5,
        warmUps: 20,
      },
    );
  }
}
