// A run with every optimiser and schedule, whose state after three steps is test/fixtures/checkpoint-0.1.0.safetensors.
import * as tw from 'tensorweft';

const { SGD, Adam, AdamW, RMSprop, lrScheduler } = tw.optim;

/** If `configured` is false, whatever a checkpoint should restore starts out wrong. */
export function newRun(configured) {
  const net = new tw.nn.Linear(2, 2);
  tw.nn.init.constant_(net.bias, configured ? 0.5 : 9);
  tw.nn.init.eye_(net.weight);
  const given = (options) => (configured ? options : {});
  const groups = () => [{ params: [net.weight] }, { params: [net.bias], ...given({ lr: 0.02 }) }];
  const optimizers = {
    sgd: new SGD(groups(), given({ lr: 0.05, momentum: 0.9, nesterov: true })),
    adam: new Adam(groups(), given({ betas: [0.8, 0.9], amsgrad: true })),
    adamw: new AdamW(groups(), given({ weightDecay: 0.3, maximize: true })),
    rmsprop: new RMSprop(groups(), given({ momentum: 0.5, centered: true, eps: 0.1 })),
  };
  const schedules = {
    step: new lrScheduler.StepLR(optimizers.sgd, { stepSize: 9, ...given({ stepSize: 2, gamma: 0.5 }) }),
    cosine: new lrScheduler.CosineAnnealingLR(optimizers.adam, { tMax: 99, ...given({ tMax: 8, etaMin: 1e-4 }) }),
    lambda: new lrScheduler.LambdaLR(optimizers.rmsprop, (epoch) => 1 / (epoch + 1)),
  };
  const { DataLoader, TensorDataset } = tw.utils.data;
  const loader = new DataLoader(new TensorDataset(tw.linspace(-1, 1, 24).view(12, 2)), 2, { shuffle: true });
  return {
    parts: Object.entries({ net, ...optimizers, ...schedules, loader }),
    /** Goes through the epoch, and gives the weights and the next random number. */
    finish(afterStep = () => {}) {
      for (const [x] of loader) {
        net.zeroGrad();
        net.forward(x).sin().sum().backward();
        for (const each of [...Object.values(optimizers), ...Object.values(schedules)]) each.step();
        afterStep();
      }
      return [net.weight.tolist(), net.bias.tolist(), tw.rand(1).item()];
    },
  };
}

export function resumeCheckpoint(checkpoint) {
  const run = newRun(false);
  for (const [name, part] of run.parts) part.loadStateDict(checkpoint, { prefix: `${name}.` });
  tw.setRngState(checkpoint.rng);
  const resumed = run.finish();
  tw.manualSeed(7);
  return { resumed, unbroken: newRun(true).finish() };
}
