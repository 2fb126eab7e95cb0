// A short benchmark of the kinds of work that models are made of.
import * as tw from 'tensorweft';

const F = tw.nn.functional;

/** Long enough that the wait for a GPU's result is a small part of the time. */
const MIN_BATCH_MS = 100;

/** Each workload's operands, and the work on them. */
export const WORKLOADS: Record<string, (device: tw.Device) => () => tw.Tensor> = {
  'matmul, 512 × 512'(device) {
    const [a, b] = [tw.rand(512, 512, { device }), tw.rand(512, 512, { device })];
    return () => a.matmul(b);
  },
  'conv2d, 64 × 56 × 56'(device) {
    const [image, weight] = [tw.rand(1, 64, 56, 56, { device }), tw.rand(64, 64, 3, 3, { device })];
    return () => F.conv2d(image, weight, null, { padding: 1 });
  },
  '4-bit linear, 2048 × 2048'(device) {
    const [row, weight] = [tw.rand(1, 2048, { device }), tw.quantize(tw.rand(2048, 2048), { bits: 4 }).to(device)];
    return () => F.linear(row, weight);
  },
  'softmax, 512 × 1024'(device) {
    const logits = tw.rand(512, 1024, { device });
    return () => logits.softmax(1);
  },
};

/** The time of one call, in a batch of `count` that ends when the last result's first element has been read. */
async function msPerCall(work: () => tw.Tensor, count: number): Promise<number> {
  const began = performance.now();
  for (let call = 1; call < count; call++) work().dispose();
  const element = tw.scope(() => work().flatten().at(0));
  await element.read().finally(() => element.dispose());
  return (performance.now() - began) / count;
}

/** The time of one call of a workload, in milliseconds. Its operands last as long as the worker. */
export async function time(name: string, device: tw.Device): Promise<number> {
  const work = WORKLOADS[name](device);
  await msPerCall(work, 1); // This compiles the shaders.
  for (let count = 1; ; count *= 2) {
    const ms = await msPerCall(work, count);
    if (ms * count >= MIN_BATCH_MS) return ms;
  }
}
