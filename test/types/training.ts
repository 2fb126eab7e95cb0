// Everyday code about modules and training, which must compile with no cast.
import * as tw from 'tensorweft';
import { loadTorch } from 'tensorweft/io';

const { nn, optim } = tw;
const { DataLoader, Dataset, IterableDataset, randomSplit, TensorDataset } = tw.utils.data;
declare const x: tw.Tensor;

/** Compiles only if `value` is a `Wanted`, and is not `any`. */
declare function is<Wanted>(): <Found extends Wanted>(
  value: Found,
  ...notAny: 0 extends 1 & Found ? [never] : []
) => void;

export const apply = (m: tw.nn.Module): tw.Tensor => m.forward(x);
const layers: tw.nn.Module[] = [new nn.Linear(1, 1), new nn.ReLU()];
const net = new nn.Sequential(...layers, new nn.Tanh()).to(tw.devices().at(-1));
for (const layer of new nn.ModuleList(layers)) layer.forward(x).relu();

const parts = new nn.ModuleDict({ wte: new nn.Embedding(2, 2), drop: new nn.Dropout() });
is<tw.nn.Embedding>()(parts.wte);
is<tw.nn.Linear>()(new nn.ModuleDict(new Map([['a', new nn.Linear(1, 1)]])).get('a'));
is<tw.nn.Linear[]>()(new nn.ModuleDict<tw.nn.Linear>().values());
is<tw.nn.ModuleDict>()(parts);
is<tw.nn.Parameter>()(new nn.ParameterDict({ scale: x }).scale);
is<tw.nn.Parameter>()(new nn.ParameterList([x])[0]);
export class Heads extends nn.ModuleDict<tw.nn.Linear> {}

is<tw.nn.Sequential>()(nn.utils.deepCopy(net));
is<tw.nn.Linear>()(nn.utils.spectralNorm(new nn.Linear(1, 1), { nPowerIterations: 2 }));
is<tw.Tensor>()(new optim.swaUtils.AveragedModel(net).forward(x));
net.getSubmodule('0').registerForwardHook((_module, [input], output) => output.add(input));
new nn.GRU(1, 1).registerForwardHook((_module, _args, [, hidden]: [tw.Tensor, tw.Tensor]) => void hidden.neg());

export const timed = <T>(body: () => T): T => tw.scope(() => tw.noGrad(body));
export const asValue: <T>(body: () => T) => T = tw.scope;
is<[tw.Tensor, number]>()(tw.scope((): [tw.Tensor, number] => [x, 1]));
is<{ u: tw.Tensor }>()(tw.carry({ u: x }, ({ u }) => ({ u: u.neg() })));
tw.scope(() => apply(net)).neg();

export class Lion extends optim.Optimizer<{ lr: number; betas: number[] }, { exp_avg?: tw.Tensor }> {
  constructor(params: tw.Tensor[], { lr = 1e-4, betas = [0.9, 0.99] } = {}) {
    super(params, { lr, betas });
  }

  step() {
    for (const group of this.paramGroups) {
      const { lr, betas } = this.tensorOptions(group);
      for (const p of group.params) p.sub_(lr.mul(betas[1]).mul(this.state.get(p).exp_avg ?? group.lr));
    }
  }
}

class Warmup extends optim.lrScheduler.LRScheduler {
  constructor(
    optimizer: tw.optim.Optimizer,
    readonly steps: number,
  ) {
    super(optimizer);
  }

  getLr() {
    return this.baseLrs.map((lr) => lr * Math.min(1, this.lastEpoch / this.steps));
  }
}

const lbfgs = new optim.LBFGS(net.parameters());
is<tw.Tensor>()(lbfgs.step(() => x));
const schedules: tw.optim.lrScheduler.LRScheduler[] = [new Warmup(lbfgs, 2), new Warmup(new Lion([x]), 2)];
for (const schedule of schedules) schedule.step();
new optim.lrScheduler.ReduceLROnPlateau(lbfgs, { patience: 1 }).step(x);

class Photos extends Dataset {
  length = 3;

  async at(index: number) {
    return { image: x, label: index, name: 'cat' };
  }
}

class Stream extends IterableDataset {
  async *[Symbol.asyncIterator]() {
    yield [x, 1] as const;
  }
}

export async function loaders() {
  const pairs = new DataLoader(new TensorDataset(x, x), 2, true);
  for (const batch of pairs) is<[tw.Tensor, tw.Tensor]>()(batch);
  is<[tw.Tensor, tw.Tensor]>()(pairs.dataset.tensors);
  const [training, validation] = randomSplit(new TensorDataset(x, x), [0.5, 0.5]);
  const plain: tw.utils.data.DataLoader[] = [pairs, new DataLoader(training), new DataLoader(validation)];
  for (const [inputs] of plain[0]) is<tw.Tensor>()(inputs);
  is<tw.utils.data.DataLoader<[tw.Tensor]>>()(new DataLoader<[tw.Tensor]>(new TensorDataset(x)));

  for await (const batch of new DataLoader(new Photos()))
    is<{ image: tw.Tensor; label: tw.Tensor; name: string[] }>()(batch);
  for await (const [, labels] of new DataLoader(new Stream())) is<tw.Tensor>()(labels);
  for (const batch of new DataLoader([x], {
    collateFn: (examples) => ({ padded: nn.utils.rnn.padSequence(examples) }),
  }))
    is<tw.Tensor>()(batch.padded);

  net.loadStateDict(await loadTorch('model.pt'));
  const checkpoint = await loadTorch<{ optimizer: tw.optim.TorchOptimizerState }>('checkpoint.pt');
  lbfgs.loadStateDict(checkpoint.optimizer);
}
