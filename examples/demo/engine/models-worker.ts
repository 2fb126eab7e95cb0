// The thread that runs the models, so that the page stays responsive.
import { expose } from 'comlink';
import * as tw from 'tensorweft';
import { forgetDigits, readDigit, train } from './digits.js';
import { forgetOnnxModel, inspectOnnx, runOnnx } from './onnx.js';
import { classify, forgetPhotoModel } from './photo.js';

/** Starts the library, and reports how it is running in this browser. */
async function start() {
  await tw.init();
  return { ...tw.info(), devices: tw.devices() };
}

tw.events.addEventListener('contextlost', () => {
  for (const forget of [forgetDigits, forgetPhotoModel, forgetOnnxModel]) forget();
});

const models = { start, train, readDigit, classify, inspectOnnx, runOnnx };
export type Models = typeof models;
expose(models);
