// With no bundler, in a page or in a worker.
import * as tw from './node_modules/tensorweft/dist/browser/index.js';
import * as io from './node_modules/tensorweft/dist/browser/io.js';
import { smoke } from './smoke.js';

globalThis.outcome = smoke(tw, io);
if (!globalThis.document) outcome.then(postMessage, (error) => postMessage(String(error)));
