import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cache } from '../../scripts/lib/shell.js';
import { withProgressBar } from './progress.js';

/**
 * @param {Response} response
 * @param {string} path
 * @param {(fraction: number) => void} onProgress
 */
function save({ body, headers }, path, onProgress) {
  const size = Number(headers.get('content-length') ?? Infinity);
  /** @param {AsyncIterable<Uint8Array>} chunks */
  async function* counted(chunks) {
    let received = 0;
    for await (const chunk of chunks) {
      received += chunk.length;
      onProgress(received / size);
      yield chunk;
    }
  }
  return pipeline(/** @type {any} */ (body), counted, createWriteStream(path));
}

/**
 * The path of a file from Hugging Face, downloaded on first use.
 * @param {string} repository
 * @param {string} name
 */
export async function hubFile(repository, name) {
  const path = join(cache, 'models', repository, name);
  if (existsSync(path)) return path;
  const url = `https://huggingface.co/${repository}/resolve/main/${name}`;
  console.error(`Downloading ${url}`);
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    await mkdir(dirname(path), { recursive: true });
    // Renamed only when whole, so that an interrupted download is not mistaken for the file.
    await withProgressBar(name, (onProgress) => save(response, `${path}.partial`, onProgress));
    await rename(`${path}.partial`, path);
  } catch (cause) {
    throw new Error(`Could not download ${url}: ${/** @type {Error} */ (cause).message}`, { cause });
  }
  return path;
}
