import { buildModel } from './onnx-builder.js';

/**
 * Given a device's `run`, a function that runs `body(tw, model, device)` there on a loaded model, and checks that
 * disposing of the model frees everything. A synchronous body runs in a scope.
 */
export const modelRunner =
  (run) =>
  async (model, body, options = {}) => {
    const harness = `async (tw, device, { bytes, options }) => {
      const before = tw.memory();
      const model = await (await import('tensorweft/onnx')).loadOnnx(Uint8Array.from(bytes), { device, ...options });
      const body = ${body};
      const result = body.constructor === Function ? tw.scope(() => body(tw, model, device)) : await body(tw, model, device);
      model.dispose();
      return { result, before, after: tw.memory() };
    }`;
    const argument = { bytes: [...buildModel(model)], options };
    const { result, before, after } = await run(new Function(`return ${harness}`)(), argument);
    expect(after).toEqual(before);
    return result;
  };
