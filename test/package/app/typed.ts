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
