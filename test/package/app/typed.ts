import * as tw from 'tensorweft';
import { loadGguf, loadSafetensors } from 'tensorweft/io';
import { loadOnnx } from 'tensorweft/onnx';
import * as ort from 'tensorweft/ort';

export async function main(): Promise<number[]> {
  await tw.init({ threads: 1 });
  const layer = new tw.nn.Linear(2, 3);
  layer.loadStateDict(await loadSafetensors('weights.safetensors'));
  const weight: tw.nn.Parameter = layer.weight;
  const table = tw.nn.quantize(tw.nn.utils.skipInit(tw.nn.Embedding, 2, 32, { dtype: 'bfloat16' }), { bits: 8 });
  table.loadStateDict((await loadGguf('weights.gguf')).tensors, { assign: true });
  if (table.weight instanceof tw.QuantizedTensor) table.weight.dequantize().add(weight);
  const y: tw.Tensor = layer.forward(tw.ones(4, 2)).sum(1, { keepdim: true });
  // @ts-expect-error The name is keepdim.
  y.sum({ keepDims: true });
  // @ts-expect-error keepdim is a boolean.
  y.sum(1, 'yes');
  const [values, inverse] = y.unique(true, true);
  values.indexSelect(0, inverse).unique(true).neg();
  using model = await loadOnnx('model.onnx');
  return model.run({ y }).logits.shape;
}

export async function asOnnxRuntime(options: ort.InferenceSession.SessionOptions): Promise<readonly number[]> {
  ort.env.wasm.numThreads = 1;
  const session: ort.InferenceSession = await ort.InferenceSession.create('model.onnx', options);
  const x: ort.TypedTensor<'float32'> = new ort.Tensor('float32', [1, 2]);
  // @ts-expect-error Only the type of this function is exported.
  ort.registerBackend('mine', null as never, 0);
  return (await session.run({ x })).y.dims;
}

export async function transforms(x: tw.Tensor, model: tw.nn.Linear): Promise<unknown> {
  const doubled: number[] = x.tolist<number[]>().map((value) => 2 * value);
  const floats: Float32Array = x.toTypedArray<Float32Array>().map(Math.abs);
  const bytes: Uint8Array = (await x.view('uint8').read<Uint8Array>()).map((value) => value + 1);
  const rows: tw.Tensor[] = [...x];

  const untracked = <T>(body: () => T): T => tw.noGrad(body);
  // @ts-expect-error The mode would end at the first await.
  tw.noGrad(async () => x);
  // @ts-expect-error The same.
  tw.inferenceMode(async () => x);

  const { func } = tw;
  const loss = (weights: Record<string, tw.Tensor>, row: tw.Tensor) => func.functionalCall(model, weights, row).sum();
  const perSample: Record<string, tw.Tensor> = tw.vmap(func.grad(loss), [null, 0])(model.stateDict(), x);
  const product = (a: tw.Tensor, b: { scale: tw.Tensor }) => a.mul(b.scale).sum();
  const [forA, { scale }] = func.grad(product, [0, 1])(x, { scale: x });
  const [gradient, { label }] = func.grad((a: tw.Tensor) => [a.sum(), { label: 'sum' }], { hasAux: true })(x);
  const [value, pullBack] = func.vjp((a) => a.sin(), x);
  const [, , count] = func.vjp((a) => [a.sin(), 1], x, { hasAux: true });
  const [, tangent] = func.jvp((a) => a.sin(), [x], [pullBack(value)[0]]);
  const curvature: tw.Tensor = func.hessian(product, 1)(x, { scale: x }).scale.scale;
  const saved = tw.utils.checkpoint.checkpoint((a, b) => a.add(b), x, x, { useReentrant: false });
  const sum = tw.stack([forA, scale, gradient, tangent, curvature, saved, func.jacrev((a: tw.Tensor) => a.sin())(x)]);
  x.registerHook((each) => rows.push(each)).remove();
  tw.autograd.gradcheck((a, b) => a.mul(b), [x, tw.randn(2, { generator: tw.manualSeed(1) }).random_(5)]);
  return [doubled, floats, bytes, untracked(() => sum), perSample, label.length + count];
}
