// Runs one program at the request of whoever drives the page.
import * as programs from './programs.js';

const host = {
  model: (name) => name,
  read: async (path) => (await fetch(`/app/${path}`)).arrayBuffer(),
  // vad-web leaves it to the program to serve ONNX Runtime's wasm.
  findOrtFiles({ env }) {
    env.wasm.wasmPaths = '/app/node_modules/onnxruntime-web/dist/';
  },
};

let run;
globalThis.requests = {
  async load({ program, ...options }) {
    run = await programs[program](host, options);
  },
  run: () => run(),
  time: async () => void (await run()),
};
