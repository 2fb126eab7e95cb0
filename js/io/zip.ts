// The zip archive around the arrays of a .npz file.
import { type UnzipFileInfo, unzipSync, ZipPassThrough, zipSync } from 'fflate';
import { describe } from '../errors.js';
import { checkTotal, MAX_BYTES } from './elements.js';
import { beginningOf, failAsLookalike, PICKLE } from './lookalikes.js';
import { type ByteReader, concatenate, fail, type Reading } from './source.js';

const SUFFIX = '.npy';
/** The signature of a record in the central directory, and the offsets of its fields. */
const RECORD = { signature: 0x02014b50, checksum: 16, nameLength: 28, extraLength: 30, header: 42, name: 46 };
/** The same offsets in a file's local header. */
const HEADER = { nameLength: 26, name: 30 };
const IN_ZIP64 = 0xffffffff;
const ZIP64_FIELD = 1;

/** macOS adds a metadata file for each real one: `__MACOSX/._x.npy` from the Finder, or `._x.npy` from a foreign disk. */
const isAppleDouble = (name: string, listed: ReadonlySet<string>): boolean =>
  name.startsWith('__MACOSX/') || (/(^|\/)\._[^/]*$/.test(name) && listed.has(name.replace(/\._([^/]*)$/, '$1')));

function checksumOf(bytes: Uint8Array): number {
  const stream = new ZipPassThrough('');
  stream.ondata = () => {};
  stream.push(bytes, true);
  return stream.crc >>> 0;
}

/** Whether the directory record at `at` has the same name as the local header that it points to. */
function agreesWithHeader(archive: Uint8Array, view: DataView, at: number): boolean {
  const read16 = (offset: number) => (offset + 2 <= archive.length ? view.getUint16(offset, true) : 0);
  const name = archive.subarray(at + RECORD.name).subarray(0, read16(at + RECORD.nameLength));
  let header = view.getUint32(at + RECORD.header, true);
  let field = at + RECORD.name + name.length;
  for (const end = field + read16(at + RECORD.extraLength); header === IN_ZIP64 && field < end; ) {
    const next = field + 4 + read16(field + 2);
    // The field ends with the offset, in 64 bits. An archive that fits in memory needs only the low half.
    if (read16(field) === ZIP64_FIELD) header = read16(next - 8) + 0x10000 * read16(next - 6);
    field = next;
  }
  return (
    read16(header + HEADER.nameLength) === name.length &&
    name.every((byte, index) => byte === archive[header + HEADER.name + index])
  );
}

/**
 * fflate verifies nothing, and does not report checksums. These are from the central directory, in its order, and null
 * for a record whose name is damaged.
 */
function recordedChecksums(archive: Uint8Array, count: number): (number | null)[] {
  const view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  const checksums: (number | null)[] = [];
  let reachedFirstFile = false;
  for (let at = archive.length - RECORD.name; at >= 0 && !(reachedFirstFile && checksums.length >= count); at--) {
    if (view.getUint32(at, true) !== RECORD.signature) continue;
    checksums.push(agreesWithHeader(archive, view, at) ? view.getUint32(at + RECORD.checksum, true) : null);
    reachedFirstFile ||= view.getUint32(at + RECORD.header, true) === 0;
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

/** The .npy files in an archive, by their arrays' names; only those `wanted`, if that is given. Others are skipped. */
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
  const fileNames = new Set(listed.map(({ name }) => name));
  const arrays = listed.filter(({ name }) => name.endsWith(SUFFIX) && !isAppleDouble(name, fileNames));
  if (arrays.length === 0 && listed.some(({ name }) => name.endsWith('data.pkl'))) fail(reading, PICKLE);
  const other = listed.find(({ name }) => !name.endsWith('/'));
  if (other && arrays.length === 0)
    fail(reading, `the archive holds ${describe(other.name)}, and no .npy file; write it with numpy.savez`);
  const names = new Set(arrays.map(({ name }) => name.slice(0, -SUFFIX.length)));
  if (names.size < arrays.length) fail(reading, 'two arrays have the same name; download or save the file again');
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
  // A damaged name must not make an array pass for a file to skip.
  if (recorded.length !== listed.length || recorded.includes(null))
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
