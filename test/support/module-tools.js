// The programs of test/oracle/module_tools.py. It runs in Node.js and in a page.
import { decode, decodeAll, probe } from './modules.js';

const flat = (tensors) => tensors.map((each) => each?.flatten().tolist() ?? null);
const flatState = (module) =>
  Object.fromEntries(Object.entries(module.stateDict()).map(([key, each]) => [key, flat([each])[0]]));
const gradientsOf = (module) => flat(module.parameters().map(({ grad }) => grad));

function norm(tw, { tool, options, inputs, state, plain }, module) {
  module.loadStateDict(plain);
  tw.nn.utils[tool](module, options);
  if (String(Object.keys(module.stateDict())) !== String(Object.keys(state)))
    throw new Error("The keys are not PyTorch's.");
  // weightNorm finds its own starting values, but spectralNorm's are random.
  if (tool === 'spectralNorm') module.loadStateDict(state);
  const run = () => [module.forward(inputs)].flat()[0];
  const outputs = [run(), run()];
  outputs[0].mul(outputs[1]).mul(probe(tw, outputs[0])).sum().backward();
  const gradients = gradientsOf(module);
  module.eval();
  outputs.push(run());
  tw.nn.utils[tool === 'weightNorm' ? 'removeWeightNorm' : 'removeSpectralNorm'](module, options.name);
  return { outputs: flat(outputs), gradients, removed: flatState(module) };
}

function hooks(tw, { inputs, state }, net) {
  net.loadStateDict(state);
  const calls = [];
  const scaled = (tensors, factor) => tensors.map((each) => each?.mul(factor) ?? null);
  const logged =
    (label, result) =>
    (_module, ...given) => {
      calls.push([label, ...given.map((each) => flat([each].flat()))]);
      return result(...given);
    };
  for (const [name, module] of net.namedChildren()) {
    module.registerForwardPreHook(logged(`before ${name}`, ([input]) => input.add(0.5)));
    module.registerForwardHook(logged(`after ${name}`, (_args, output) => output.mul(2)));
    module.registerForwardHook(
      logged(`first after ${name}`, () => {}),
      { prepend: true },
    );
    module.registerFullBackwardPreHook(logged(`into ${name}`, (outputs) => scaled(outputs, 3)));
    module.registerFullBackwardHook(logged(`out of ${name}`, (gradInput) => scaled(gradInput, -1)));
  }
  const output = net.forward(inputs);
  output.mul(probe(tw, output)).sum().backward();
  return { calls, gradients: gradientsOf(net) };
}

/** The update is part of a compiled step, which must follow the count without being traced again. */
function average(tw, { kind, inputs, state }, net) {
  net.loadStateDict(state);
  const { AveragedModel, getEmaAvgFn, getEmaMultiAvgFn } = tw.optim.swaUtils;
  const options = {
    equal: {},
    avgFn: { avgFn: getEmaAvgFn(0.75) },
    multiAvgFn: { multiAvgFn: getEmaMultiAvgFn(0.75), useBuffers: true },
  };
  const [averaged, optimizer] = [new AveragedModel(net, options[kind]), new tw.optim.SGD(net.parameters(), 0.1)];
  let traces = 0;
  const step = tw.compile(() => {
    if (++traces > 2) throw new Error('The step was traced again.');
    optimizer.zeroGrad();
    net.forward(inputs).sub(inputs).square().mean().backward();
    optimizer.step();
    averaged.updateParameters(net);
  });
  for (let i = 0; i < 6; i++) step();
  const found = { state: flatState(averaged), output: flat([averaged.eval().forward(inputs)]) };
  for (const owner of [averaged, optimizer, step]) owner.dispose();
  return found;
}

function padSequence(tw, { options, inputs }) {
  const padded = tw.nn.utils.rnn.padSequence(
    inputs.map((each) => each.requiresGrad_()),
    options,
  );
  return {
    shape: padded.shape,
    values: flat([padded]),
    gradients: flat(tw.autograd.grad(padded, inputs, probe(tw, padded))),
  };
}

const PROGRAMS = { weightNorm: norm, spectralNorm: norm, hooks, AveragedModel: average, padSequence };

export function replay(tw, device, record) {
  const before = tw.memory()[device].tensors;
  const found = tw.scope(() => {
    const [module, inputs] = decode(tw, device, [record.layer, record.inputs]);
    const [state, plain] = [record.state, record.plain].map((each) => decodeAll(tw, 'cpu', each ?? {}));
    const result = PROGRAMS[record.tool](tw, { ...record, inputs, state, plain }, module);
    module?.dispose();
    return result;
  });
  return { ...found, leaked: tw.memory()[device].tensors - before };
}
