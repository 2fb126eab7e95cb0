// ONNX Runtime's JavaScript interface. `Tensor` and `env` are those of onnxruntime-common, which is bundled.
import type * as ort from 'onnxruntime-common';
import { Session } from './session.js';

export { env, Tensor } from 'onnxruntime-common';

export const InferenceSession: ort.InferenceSessionFactory = Session;
