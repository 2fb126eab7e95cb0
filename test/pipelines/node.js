// Runs one program at its parent's request: node node.js MODELS_FOLDER.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { requestsOn } from './programs.js';

const requests = requestsOn({
  model: (name) => join(process.argv[2], name),
  read: async (path) => new Uint8Array(await readFile(path)).buffer,
});

process.on('disconnect', () => process.exit());
process.on('message', async ([request, argument]) => {
  try {
    process.send({ result: await requests[request](argument) });
  } catch (error) {
    process.send({ error: error.stack ?? String(error) });
  }
});
