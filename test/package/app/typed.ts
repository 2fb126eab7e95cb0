import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import * as onnx from 'tensorweft/onnx';

export async function main(): Promise<[number[], object]> {
  await tw.init({ threads: 1 });
  const layer = new tw.nn.Linear(2, 3);
  layer.loadStateDict(await loadSafetensors('weights.safetensors'));
  const y: tw.Tensor = layer.forward(tw.ones(4, 2)).sum(1, { keepdim: true });
  // @ts-expect-error The name is keepdim.
  y.sum({ keepDims: true });
  return [y.shape, onnx];
}
