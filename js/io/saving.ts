import { disk } from '#platform';
import { describe, TensorweftError } from '../errors.js';
import { ruled } from '../nn/options.js';
import { type Arguments, kind, type Parameters, refuse, type Values } from '../ops/parameters.js';
import { concatenate, locationOf } from './source.js';

/** Where to save a file in Node.js: its path, or a `file:` URL. */
export type Path = string | URL;

export const path = ruled(kind<Path>(), 'a path', (value) => Boolean(locationOf(value)))('path', null);

/** A function that saves `Value`. With a path it writes a file, and without one it gives the file's bytes. */
export interface Saver<Value, Options extends Parameters> {
  (value: Value, path: Path, ...options: Arguments<Options>): Promise<void>;
  (value: Value, options: { path: Path } & { [Name in keyof Values<Options>]?: Values<Options>[Name] }): Promise<void>;
  (
    value: Value,
    options?: { [Name in keyof Values<Options>]?: Values<Options>[Name] },
  ): Promise<Uint8Array<ArrayBuffer>>;
}

/** @internal Calls `write` with the disk and the path that `destination` means, and explains a failure. */
export async function onDisk(
  caller: string,
  destination: Path,
  write: (files: NonNullable<typeof disk>, path: string) => Promise<void>,
): Promise<void> {
  const path = disk?.pathOf(String(destination));
  if (!disk || !path) {
    refuse(
      caller,
      `${describe(String(destination))} cannot be written from here; leave out the path to get the file's bytes`,
    );
  }
  await write(disk, path).catch((cause) => {
    throw new TensorweftError('SAVE_FAILED', `${caller}: could not write ${path}: ${cause.message}`, { cause });
  });
}

/** Writes a file's parts to `destination`, or if there is none, joins them. */
export async function writeOrJoin(caller: string, parts: Uint8Array[], destination: Path | null) {
  return destination === null
    ? concatenate(parts)
    : onDisk(caller, destination, (files, path) => files.writeAtomically(path, parts));
}
