// Keeps the quantised chat model in the browser's cache storage. A browser may have none, refuse the space, or evict it.
import { DEFAULT_MODEL } from '../../chat/default-model.js';
import type { Files } from '../engine/chat.js';

const CACHE = `tensorweft: ${DEFAULT_MODEL.repository} in 4 bits`;
/** Keys are URLs. These are the same for every folder that the page is served from, and nothing is fetched from them. */
const keyOf = (name: string): string => `/${name}`;

/** The saved model, if all of it is there. */
export async function findSavedModel(): Promise<Files | undefined> {
  try {
    const files: Files = {};
    for (const name of DEFAULT_MODEL.files) {
      const response = await caches.match(keyOf(name), { cacheName: CACHE });
      if (!response) return undefined;
      files[name] = await response.blob();
    }
    return files;
  } catch {
    return undefined;
  }
}

/** Whether the last of the model's files is there, without reading it. */
export async function hasSavedModel(): Promise<boolean> {
  const key = keyOf(DEFAULT_MODEL.files[DEFAULT_MODEL.files.length - 1]);
  return Boolean(await globalThis.caches?.match(key, { cacheName: CACHE }).catch(() => false));
}

export async function deleteSavedModel(): Promise<void> {
  await globalThis.caches?.delete(CACHE).catch(() => {});
}

/** Gives whether the model could be saved. */
export async function saveModel(files: Files): Promise<boolean> {
  try {
    const cache = await caches.open(CACHE);
    for (const name of DEFAULT_MODEL.files) await cache.put(keyOf(name), new Response(files[name]));
    return true;
  } catch {
    await deleteSavedModel();
    return false;
  }
}
