// SmolLM2 as PyTorch exports it, through enough steps to be compiled in parts.
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { loadOnnx } from 'tensorweft/onnx';
import { exportedModel } from '../support/onnx-models.js';

const largestError = (got, right) => got.sub(right).abs().amax().div(right.abs().amax()).item();

beforeAll(() => tw.init());

test.each([false, true])(
  "token by token, with shareOutputs %s, it gives PyTorch's logits and those of one run",
  async (shareOutputs) => {
    const folder = await exportedModel('smollm2');
    const model = await loadOnnx(`${folder}/model.onnx`, { shareOutputs });
    const [prompt, expected] = await Promise.all(
      ['inputs', 'outputs'].map((side) => loadSafetensors(`${folder}/${side}-1.safetensors`)),
    );
    const feedsFor = (ids, start, stop) => ({
      input_ids: ids.narrow(1, start, stop - start),
      attention_mask: tw.ones([1, stop], 'int64'),
      position_ids: tw.arange(start, stop).unsqueeze(0),
    });
    tw.scope(() => {
      const ids = prompt.input_ids.repeat(1, 8);
      const whole = model.run({ ...prompt, ...feedsFor(ids, 0, ids.size(1)) }).logits;
      expect(largestError(whole.narrow(1, 0, prompt.input_ids.size(1)), expected.logits)).toBeLessThan(1e-4);

      let past = prompt;
      for (let position = 0; position < ids.size(1); position++) {
        const { logits, ...present } = model.run({ ...past, ...feedsFor(ids, position, position + 1) });
        expect(largestError(logits, whole.narrow(1, position, 1))).toBeLessThan(1e-4);
        past = Object.fromEntries(
          Object.entries(present).map(([name, cache]) => [name.replace('present', 'past_key_values'), cache]),
        );
      }
    });
    model.dispose();
  },
  10 * 60_000,
);
