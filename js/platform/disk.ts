// The files of Node.js, for tensorweft/io.
import { randomUUID } from 'node:crypto';
import { open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export { basename } from 'node:path';

const CHUNK_BYTES = 1 << 20;

/** The path that a location means, or null if it is to be fetched. */
export function pathOf(location: string): string | null {
  if (/^(https?|data|blob):/i.test(location)) return null;
  return location.startsWith('file:') ? fileURLToPath(location) : location;
}

/** The path of `name` in the folder that `path` is in. */
export const sibling = (path: string, name: string): string => join(dirname(path), name);

/** Reads a file in chunks that share one buffer, so that none of it waits for the garbage collector. */
export async function openChunks(path: string) {
  const stats = await stat(path);
  const file = await open(path);
  const buffer = new Uint8Array(CHUNK_BYTES);
  // A pipe has no positions.
  let position = stats.isFile() ? 0 : null;
  const seek = (to: number) => {
    position = to;
  };
  return {
    size: stats.isFile() ? stats.size : null,
    ...(stats.isFile() && { seek }),
    async next(): Promise<Uint8Array | undefined> {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
      if (position !== null) position += bytesRead;
      return bytesRead > 0 ? buffer.subarray(0, bytesRead) : undefined;
    },
    close: () => file.close(),
  };
}

export const remove = (path: string): Promise<void> => rm(path, { force: true });

/** Whatever happens meanwhile, `path` holds either what it held or all of `parts`. Links and permissions are kept. */
export async function writeAtomically(path: string, parts: Uint8Array[]): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const previous = await stat(target).catch(() => null);
  if (previous && !previous.isFile()) throw new Error('it is not a regular file');
  const partial = sibling(target, `.${randomUUID()}.partial`);
  const file = await open(partial, 'wx');
  try {
    if (previous) await file.chmod(previous.mode);
    await writeFile(file, parts);
    await file.sync();
    await file.close();
    await rename(partial, target);
  } catch (error) {
    await file.close();
    await remove(partial);
    throw error;
  }
}
