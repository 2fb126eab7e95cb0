// ONNX Runtime's JavaScript interface. `Tensor` and `env` are those of onnxruntime-common, which is bundled.
import type * as ort from 'onnxruntime-common';
import { defineDeviceSetting } from './providers.js';
import { Session } from './session.js';

export { env, Tensor } from 'onnxruntime-common';

defineDeviceSetting();

export const InferenceSession: ort.InferenceSessionFactory = Session;
