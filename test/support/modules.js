// Replays the records of test/oracle/modules.py. It runs in Node.js and in a page.

/** A recorded argument: a module, a tensor, a number that JSON lacks, or an array of these. */
export function decode(tw, device, value) {
  if (Array.isArray(value)) return value.map((item) => decode(tw, device, item));
  if (value?.module) return new tw.nn[value.module](...decodeCall(tw, device, value)).to(device);
  if (value?.data) return tw.tensor(decode(tw, device, value.data), { shape: value.shape, dtype: value.dtype, device });
  return value?.number ? Number(value.number) : value;
}

export const decodeAll = (tw, device, named) =>
  Object.fromEntries(Object.entries(named).map(([key, value]) => [key, decode(tw, device, value)]));

function decodeCall(tw, device, { args, named }) {
  return [...decode(tw, device, args), ...(Object.keys(named).length > 0 ? [decodeAll(tw, device, named)] : [])];
}

const encode = (tensor) => ({ shape: tensor.shape, data: tensor.flatten().tolist() });
const tensorsOf = (result) => [result].flat(2).filter(Boolean);
export const probe = (tw, like) =>
  tw.arange(like.numel()).mul(7).remainder(5).sub(1.5).div(2).view(like.shape).to(like);

export function runModule(tw, device, record) {
  return tw.scope(() => {
    const module = decode(tw, device, record);
    module.loadStateDict(decodeAll(tw, 'cpu', record.state));
    const args = decodeCall(tw, device, record.call);
    if (record.repeatsInput) args.fill(args[0], 0, 3);
    args[0].requiresGrad = args[0].dtype === 'float32';

    const outputs = tensorsOf(module.forward(...args));
    const leaves = [args[0], ...module.parameters()].filter((each) => each.requiresGrad);
    const tracked = outputs.filter((each) => each.requiresGrad);
    const gradOutputs = tracked.map((each) => probe(tw, each));
    const gradients = tw.autograd.grad(tracked, leaves, { gradOutputs, allowUnused: true });
    const result = {
      keys: Object.keys(module.stateDict()),
      outputs: outputs.map(encode),
      gradients: gradients.map((each, index) => encode(each ?? tw.zerosLike(leaves[index]))),
      buffers: module.buffers().map(encode),
      evaluated: encode(tensorsOf(module.eval().forward(...args))[0]),
    };
    module.dispose();
    return result;
  });
}

/** The sorted starting values of each member of a module, or of what an initialiser fills. */
export function startingValues(tw, device, record) {
  return tw.scope(() => {
    const state = record.init
      ? { tensor: tw.nn.init[record.init](tw.empty(30, 50, 4, { device }), record.named) }
      : decode(tw, device, record).stateDict();
    const quantiles = (sorted) =>
      [0.02, 0.25, 0.5, 0.75, 0.98].map((q) => Number(sorted[Math.round(q * (sorted.length - 1))]));
    return Object.entries(state).map(([key, tensor]) => [key, quantiles(tensor.toTypedArray().sort())]);
  });
}
