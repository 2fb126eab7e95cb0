const tw = require('tensorweft');

beforeAll(() => tw.init());

test('tensors work in the realm that Jest makes', async () => {
  const x = tw.tensor(new Float32Array([1, 2]), { requiresGrad: true });
  x.square().sum().backward();
  expect(x.grad.tolist()).toEqual([2, 4]);
  expect(await x.read()).toEqual(new Float32Array([1, 2]));
  expect(() => x.view(3)).toThrow(tw.TensorweftError);
  expect(tw.devices()).toEqual(['cpu']);
  expect(require('tensorweft/io').loadSafetensors).toBeInstanceOf(Function);
  expect(require('tensorweft/onnx')).toBeDefined();
});
