// Runs one program at the request of whoever drives the page.
import { requestsOn } from './programs.js';

globalThis.requests = requestsOn({
  model: (name) => name,
  read: async (path) => (await fetch(`/app/${path}`)).arrayBuffer(),
  // vad-web leaves it to the program to serve ONNX Runtime's wasm.
  findOrtFiles({ env }) {
    env.wasm.wasmPaths = '/app/node_modules/onnxruntime-web/dist/';
  },
});
