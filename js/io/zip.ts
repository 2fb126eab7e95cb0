// The zip archive around the arrays of a .npz file.
import { type UnzipFileInfo, unzipSync, ZipPassThrough, zipSync } from 'fflate';
import { describe } from '../errors.js';
import { checkTotal, MAX_BYTES } from './elements.js';
import { beginningOf, failAsLookalike, PICKLE } from './lookalikes.js';
import { type ByteReader, concatenate, fail, type Reading } from './source.js';

const SUFFIX = '.npy';
/** How a record in the directory starts, and where its fields are. */
const RECORD = { signature: 0x02014b50, checksum: 16, nameLength: 28, header: 42, name: 46 };
const HEADER_NAME = 30;
const IN_ZIP64 = 0xffffffff;

function checksumOf(bytes: Uint8Array): number {
  const stream = new ZipPassThrough('');
  stream.ondata = () => {};
  stream.push(bytes, true);
  return stream.crc >>> 0;
}

/**
 * fflate verifies nothing, and does not report checksums. These are from the directory that ends the archive, in its
 * order, and null for a file that has another name in its own header.
 */
function recordedChecksums(archive: Uint8Array, count: number): (number | null)[] {
  const view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  const checksums: (number | null)[] = [];
  let reachedFirstFile = false;
  for (let at = archive.length - RECORD.name; at >= 0 && !(reachedFirstFile && checksums.length >= count); at--) {
    if (view.getUint32(at, true) !== RECORD.signature) continue;
    const header = view.getUint32(at + RECORD.header, true);
    const name = archive.subarray(at + RECORD.name).subarray(0, view.getUint16(at + RECORD.nameLength, true));
    const agrees = header === IN_ZIP64 || name.every((byte, index) => byte === archive[header + HEADER_NAME + index]);
    checksums.push(agrees ? view.getUint32(at + RECORD.checksum, true) : null);
    reachedFirstFile ||= header === 0;
  }
  return checksums.reverse();
}

function unzip(reading: Reading, archive: Uint8Array, filter: (file: UnzipFileInfo) => boolean) {
  try {
    return unzipSync(archive, { filter });
  } catch (cause) {
    return fail(
      reading,
      `the zip archive is cut short or damaged (${(cause as Error).message}); download or save it again`,
    );
  }
}

/** The .npy files in an archive, by their arrays' names; only those `wanted`, if that is given. */
export async function readArchive(
  reader: ByteReader,
  wanted: readonly string[] | null = null,
): Promise<Map<string, Uint8Array>> {
  const { reading } = reader;
  const beginning = await beginningOf(reader);
  if (!beginning.startsWith('PK'))
    failAsLookalike(reader, beginning, 'this is not a .npz file; write one with numpy.savez');
  checkTotal(reading, reader.remaining ?? 0);
  const archive = await reader.read(MAX_BYTES);

  // The first pass only lists the files, so that nothing is inflated before the sizes are checked.
  const listed: UnzipFileInfo[] = [];
  unzip(reading, archive, (file) => !listed.push(file));
  if (listed.some(({ name }) => name.endsWith('data.pkl'))) fail(reading, PICKLE);
  const stranger = listed.find(({ name }) => !name.endsWith(SUFFIX));
  if (stranger)
    fail(reading, `the archive holds ${describe(stranger.name)}, which is not a .npy file; write it with numpy.savez`);
  const names = new Set(listed.map(({ name }) => name.slice(0, -SUFFIX.length)));
  if (names.size < listed.length) fail(reading, 'two arrays have the same name; download or save the file again');
  const missing = wanted?.find((name) => !names.has(name));
  if (missing !== undefined)
    fail(reading, `there is no array ${describe(missing)}; there are ${[...names].join(', ')}`, 'INVALID_ARGUMENT');

  const chosen = new Set(Array.from(wanted ?? names, (name) => name + SUFFIX));
  const isChosen = ({ name }: UnzipFileInfo) => chosen.has(name);
  checkTotal(
    reading,
    listed.filter(isChosen).reduce((total, { size, originalSize }) => total + Math.max(size, originalSize), 0),
  );
  const recorded = recordedChecksums(archive, listed.length);
  if (recorded.length !== listed.length)
    fail(reading, "the zip archive's directory is damaged; download or save it again");
  const checksums = new Map(listed.map(({ name }, index) => [name, recorded[index]]));
  return new Map(
    Object.entries(unzip(reading, archive, isChosen)).map(([name, bytes]) => {
      if (checksums.get(name) !== checksumOf(bytes))
        fail(reading, `${describe(name)} fails its checksum; download or save the file again`);
      return [name.slice(0, -SUFFIX.length), bytes];
    }),
  );
}

/** An archive of .npy files, which are given in parts. */
export function encodeArchive(arrays: [name: string, parts: Uint8Array[]][], compressed: boolean): Uint8Array[] {
  const files = Object.fromEntries(arrays.map(([name, parts]) => [name + SUFFIX, concatenate(parts)]));
  return [zipSync(files, { level: compressed ? 6 : 0 })];
}
