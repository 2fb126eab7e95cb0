// Loads a model from the disk.
import { existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hubFile } from '../lib/hub.js';
import { buildModel } from './checkpoint.js';
import { DEFAULT_MODEL } from './default-model.js';
import { readFolder } from './folder.js';
import { readGguf } from './gguf.js';

/** The folder of the default model, which is downloaded on first use. */
export async function downloadDefaultModel() {
  const paths = [];
  for (const name of DEFAULT_MODEL.files) paths.push(await hubFile(DEFAULT_MODEL.repository, name));
  return dirname(paths[0]);
}

/**
 * @param {string} path
 * @returns {import('./folder.js').Folder}
 */
const folderAt = (path) => ({
  find: (name) => (existsSync(join(path, name)) ? join(path, name) : undefined),
  read: (name) => readFile(join(path, name)),
});

/**
 * @param {string} path A folder, or a GGUF file.
 * @param {import('./precision.js').Precision} precision
 * @param {(fraction: number) => void} [onProgress]
 */
export async function loadModel(path, precision, onProgress = () => {}) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There is no folder or file at ${path}.`);
  try {
    const reading = stats.isDirectory()
      ? readFolder(folderAt(path), precision, onProgress)
      : readGguf(path, precision, onProgress);
    return await buildModel(await reading);
  } catch (cause) {
    throw new Error(`Could not load ${path}. ${/** @type {Error} */ (cause).message}`, { cause });
  }
}
