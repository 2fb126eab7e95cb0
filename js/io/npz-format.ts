// A .npz file is a zip archive of .npy files.
import { zipSync } from 'fflate';
import { describe } from '../errors.js';
import { checkTotal, sumOf } from './elements.js';
import { beginningOf, failAsLookalike, PICKLE } from './lookalikes.js';
import { type ByteReader, concatenate, fail } from './source.js';
import { readZip, unpack, withoutAppleDoubles } from './zip.js';

const SUFFIX = '.npy';

/** The .npy files in an archive, by their arrays' names; only those `wanted`, if that is given. Others are skipped. */
export async function readArchive(
  reader: ByteReader,
  wanted: readonly string[] | null = null,
): Promise<Map<string, Uint8Array>> {
  const { reading } = reader;
  const beginning = await beginningOf(reader);
  if (!beginning.startsWith('PK'))
    failAsLookalike(reader, beginning, 'this is not a .npz file; write one with numpy.savez');

  const listed = await readZip(reader);
  const files = withoutAppleDoubles(listed).filter(({ name }) => name.endsWith(SUFFIX));
  if (files.length === 0 && listed.some(({ name }) => name.endsWith('data.pkl'))) fail(reading, PICKLE);
  const other = listed.find(({ name }) => !name.endsWith('/'));
  if (other && files.length === 0)
    fail(reading, `the archive holds ${describe(other.name)}, and no .npy file; write it with numpy.savez`);
  const arrays = new Map(files.map((file) => [file.name.slice(0, -SUFFIX.length), file]));
  if (arrays.size < files.length) fail(reading, 'two arrays have the same name; download or save the file again');
  const missing = wanted?.find((name) => !arrays.has(name));
  if (missing !== undefined)
    fail(
      reading,
      `there is no array ${describe(missing)}; there are ${[...arrays.keys()].join(', ')}`,
      'INVALID_ARGUMENT',
    );

  const names = new Set(wanted ?? arrays.keys());
  const chosen = [...arrays].filter(([name]) => names.has(name));
  checkTotal(
    reading,
    sumOf(chosen, ([, { size, packed }]) => Math.max(size, packed.length)),
  );
  return new Map(chosen.map(([name, file]) => [name, unpack(reading, file)]));
}

/** An archive of .npy files, which are given in parts. */
export function encodeArchive(arrays: [name: string, parts: Uint8Array[]][], compressed: boolean): Uint8Array[] {
  const files = Object.fromEntries(arrays.map(([name, parts]) => [name + SUFFIX, concatenate(parts)]));
  return [zipSync(files, { level: compressed ? 6 : 0 })];
}
