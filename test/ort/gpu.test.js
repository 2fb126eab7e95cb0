import { usePage } from '../support/browser.js';
import { buildModel } from '../support/onnx-builder.js';

const inPage = usePage({ webgpu: true });

const decoder = (type) => [
  ...buildModel({
    inputs: { token: [type, 1, 2], past: [type, 'length', 2] },
    nodes: [
      ['Concat', 'past token', 'present', { axis: 0 }],
      ['Add', 'present present', 'doubled'],
    ],
    outputs: ['doubled', 'present'],
  }),
];

describe.each(['webgl', 'webgpu'])("the provider '%s'", (provider) => {
  test.each(['float32', 'float16'])('keeps a cache of %s on the GPU until it is disposed of', async (type) => {
    const decode = async (tw, { provider, type, model }) => {
      const { InferenceSession, Tensor } = await import('tensorweft/ort');
      const options = { executionProviders: [provider, 'wasm'], preferredOutputLocation: { present: 'gpu-buffer' } };
      const session = await InferenceSession.create(Uint8Array.from(model), options);
      let [past, doubled] = [new Tensor(type, [], [0, 2])];
      const before = tw.memory()[provider].tensors;
      for (const value of [1, 2, 3]) {
        const results = await session.run({ past, token: new Tensor(type, [value, -value], [1, 2]) });
        past.dispose();
        [past, doubled] = [results.present, results.doubled];
      }
      const onGpu = [past.location, doubled.location, tw.memory()[provider].tensors > before];
      const cache = [...(await past.getData(true))];
      await session.release();
      return { onGpu, cache, doubled: [...doubled.data], left: tw.memory()[provider].tensors - before };
    };
    expect(await inPage(decode, { provider, type, model: decoder(type) })).toEqual({
      onGpu: ['gpu-buffer', 'cpu', true],
      cache: [1, -1, 2, -2, 3, -3],
      doubled: [2, -2, 4, -4, 6, -6],
      left: 0,
    });
  });
});
