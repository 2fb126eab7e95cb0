// The training runs of test/oracle/training.py, and others. It runs in Node.js and in a page.
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { decode, decodeAll } from './modules.js';

function newNetwork({ nn }, network, dropout = 0) {
  class Tagger extends nn.Module {
    constructor(body) {
      super();
      Object.assign(this, { embedding: new nn.Embedding(5, 6), body, head: new nn.Linear(6, 3) });
    }

    forward(tokens) {
      const hidden = this.body.forward(this.embedding.forward(tokens));
      return this.head.forward(Array.isArray(hidden) ? hidden[0].at(':', -1) : hidden.at(':', 0));
    }
  }
  if (network === 'LSTM') return new Tagger(new nn.LSTM(6, 6, { batchFirst: true }));
  if (network === 'transformer') {
    const layer = new nn.TransformerEncoderLayer(6, 2, 8, dropout, 'gelu', { batchFirst: true });
    const encoder = new nn.TransformerEncoder(layer, 1);
    layer.dispose();
    return new Tagger(encoder);
  }
  const convolution = new nn.Conv2d(1, 3, 3, { padding: 1, bias: false });
  const features = [convolution, new nn.BatchNorm2d(3), new nn.ReLU(), new nn.MaxPool2d(2), new nn.Flatten()];
  return new nn.Sequential(...features, new nn.Linear(12, 3), new nn.Dropout(dropout));
}

function step(tw, net, optimizer, inputs, labels) {
  return tw.scope(() => {
    const loss = tw.nn.functional.crossEntropy(net.forward(inputs), labels);
    optimizer.zeroGrad();
    loss.backward();
    tw.nn.utils.clipGradNorm_(net.parameters(), 1);
    optimizer.step();
    return loss.detach();
  });
}

/** The losses of a recorded run. */
export function follow(tw, device, { network, state, inputs, labels, optimizer: name, options, losses }) {
  return tw.scope(() => {
    const net = newNetwork(tw, network);
    const optimizer = new tw.optim[name](net.parameters(), options);
    net.to(device).loadStateDict(decodeAll(tw, 'cpu', state));
    const [x, y] = decode(tw, device, [inputs, labels]);
    const found = tw.stack(losses.map((_, i) => step(tw, net, optimizer, x.at(i % 4), y.at(i % 4)))).tolist();
    for (const owner of [net, optimizer]) owner.dispose();
    return found;
  });
}

/** All that a training script holds: dropout, shuffling and a schedule each have state of their own. */
export function newSession(tw, device, { network, inputs, labels, optimizer: name, options }) {
  const net = newNetwork(tw, network, 0.2).to(device);
  const optimizer = new tw.optim[name](net.parameters(), options);
  const schedule = new tw.optim.lrScheduler.CosineAnnealingLR(optimizer, 30);
  const data = tw.keep(tw.scope(() => decode(tw, device, [inputs, labels]).map((each) => each.flatten(0, 1))));
  const loader = new tw.utils.data.DataLoader(new tw.utils.data.TensorDataset(...data), 6, true);
  const parts = Object.entries({ net, optimizer, schedule, loader });
  return {
    train(steps) {
      for (let done = 0; done < steps; ) {
        for (const [x, y] of loader) {
          step(tw, net, optimizer, x, y).dispose();
          schedule.step();
          if (++done === steps) return [x, y].map((each) => each.dispose());
        }
      }
    },
    state: () => Object.assign({ rng: tw.getRngState() }, ...parts.map(([name, part]) => part.stateDict(`${name}.`))),
    async load(source) {
      const state = await loadSafetensors(source);
      for (const [name, part] of parts) part.loadStateDict(state, { prefix: `${name}.` });
      tw.setRngState(state.rng);
    },
  };
}

export const listed = (state) => Object.entries(state).map(([key, tensor]) => [key, tensor.flatten().tolist()]);

/** The whole state after 11 steps: taken in one go, and with a stop after 6, in the middle of an epoch. */
export async function resume(tw, device, record) {
  tw.manualSeed(1);
  const first = newSession(tw, device, record);
  first.train(6);
  const saving = saveSafetensors(first.state());
  tw.manualSeed(1);
  const unbroken = newSession(tw, device, record);
  unbroken.train(11);
  const expected = listed(unbroken.state());

  const second = newSession(tw, device, record);
  await second.load(await saving);
  second.train(5);
  return { expected, resumed: listed(second.state()) };
}

/** The losses and the final state of a run whose step is compiled or not, and how often the step's function ran. */
export function wholeSteps(tw, device, { network, inputs, labels, optimizer: name, options, compiled }) {
  return tw.scope(() => {
    tw.manualSeed(1);
    const net = newNetwork(tw, network, 0.2).to(device);
    const optimizer = new tw.optim[name](net.parameters(), options);
    const schedule = new tw.optim.lrScheduler.CosineAnnealingLR(optimizer, 30);
    const [x, y] = decode(tw, device, [inputs, labels]);
    const tracedAt = [];
    const changes = {
      6: () => net.eval(),
      9: () => net.train(),
      12: () => Object.assign(optimizer.paramGroups[0], { weightDecay: options.weightDecay ? 0 : 0.5 }),
      15: () => net.apply((module) => module instanceof tw.nn.Dropout && Object.assign(module, { p: 0.4 })),
      18: () => optimizer.loadStateDict(optimizer.stateDict()),
    };
    const losses = [];
    const body = (images, classes) => tracedAt.push(losses.length) && step(tw, net, optimizer, images, classes);
    const train = compiled ? tw.compile(body) : body;
    for (let i = 0; i < 21; i++) {
      changes[i]?.();
      losses.push(train(x.at(i % 4).clone(), y.at(i % 4).clone()).item());
      schedule.step();
    }
    const state = Object.values({ ...net.stateDict(), ...optimizer.stateDict() });
    return { tracedAt, values: [losses, ...state.map((tensor) => tensor.flatten().tolist())] };
  });
}

/** What is live after a few steps, and after `steps` more. Nothing is awaited, so the collector cannot help. */
export function memoryOver(tw, device, record) {
  const session = newSession(tw, device, record);
  return [8, record.steps].map((steps) => {
    session.train(steps);
    return tw.memory();
  });
}
