// The script of every panel's worker. One script is one download, and each worker uses only its own panel's part.
import { expose } from 'comlink';
import * as tw from 'tensorweft';
import * as chat from './chat.js';
import * as check from './check.js';
import * as digits from './digits.js';
import * as onnx from './onnx.js';
import * as photo from './photo.js';
import * as playground from './playground.js';

// The page replaces a worker that reports an error, and loads what it held again.
tw.events.addEventListener('contextlost', (event) => {
  const { device } = event as Event & { device: tw.Device };
  if (tw.memory()[device].tensors > 0) reportError(new Error(`The browser took the '${device}' device away.`));
});

const engines = { chat, check, digits, onnx, photo, playground };
export type Engines = typeof engines;
expose(engines);
