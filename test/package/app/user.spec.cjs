const tw = require('tensorweft');

beforeAll(() => tw.init());

test('tensors work in the realm that Jest makes', async () => {
  const x = tw.tensor(new Float32Array([1, 2]), { requiresGrad: true });
  x.square().sum().backward();
  expect(x.grad.tolist()).toEqual([2, 4]);
  expect(await x.read()).toEqual(new Float32Array([1, 2]));
  expect(() => x.view(3)).toThrow(tw.TensorweftError);
  expect(tw.devices()).toEqual(['cpu']);
  const { loadSafetensors, saveSafetensors } = require('tensorweft/io');
  expect((await loadSafetensors(await saveSafetensors({ x }))).x.tolist()).toEqual([1, 2]);
  const { loadOnnx } = require('tensorweft/onnx');
  expect((await loadOnnx('negate.onnx')).run({ x }).y.tolist()).toEqual([-1, -2]);
});
