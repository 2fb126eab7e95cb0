// Weights that a model keeps in other files.
import { followLinks, urlOf } from '#platform';
import { TensorweftError } from '../../index.js';
import { beginningOf, failAsLookalike } from '../../io/lookalikes.js';
import { type ByteReader, locationOf, type Reading, type Source, withReader } from '../../io/source.js';
import { fail, malformed, quoted } from '../errors.js';
import { FileStream, type ProgressMeter } from './files.js';
import type { TensorProto } from './schema.js';
import { byteLength } from './tensors.js';

interface Extent {
  proto: TensorProto;
  offset: number;
  length: number;
}

const escapes = (location: string): never =>
  malformed(`the external data ${quoted(location)} is not inside the model's folder`);

/** Models saved on Windows may have backslashes. */
const partsOf = (location: string): string[] => location.split(/[/\\]/).filter((part) => part !== '.' && part !== '');

/** A location as a plain relative path. */
function normalise(location: string): string {
  const parts = partsOf(location);
  return parts.length === 0 || parts.includes('..') || /^[/\\]|[:\0]/.test(location)
    ? escapes(location)
    : parts.join('/');
}

/** Each file's tensors, in the order of their bytes. */
function extentsByFile(protos: TensorProto[]): Map<string, Extent[]> {
  const files = new Map<string, Extent[]>();
  for (const proto of protos) {
    const fields = new Map(proto.externalData.map(({ key, value }) => [key, value]));
    const [offset, length] = [Number(fields.get('offset') ?? 0), byteLength(proto)];
    if (!Number.isSafeInteger(offset) || offset < 0 || Number(fields.get('length') ?? length) !== length) {
      malformed(`the offset and length of ${quoted(proto.name ?? '')} do not describe its ${length} bytes`);
    }
    const location = normalise(fields.get('location') ?? '');
    if (!files.has(location)) files.set(location, []);
    files.get(location)?.push({ proto, offset, length });
  }
  for (const extents of files.values()) extents.sort((a, b) => a.offset - b.offset || a.length - b.length);
  return files;
}

/** The model's URL, if it has one. A redirect's target is no guide to where the external data is. */
function addressOf(model: Source): URL | undefined {
  const { url, redirected } = Object(model);
  const address = locationOf(model) ?? (!redirected && url);
  return address && !/^(data|blob):/.test(address) ? urlOf(address) : undefined;
}

async function findBeside(model: Source, location: string): Promise<URL> {
  const address =
    addressOf(model) ??
    fail(
      'INVALID_ARGUMENT',
      `the model keeps weights in ${quoted(location)}; load it by its URL or path, or give that file in externalData`,
    );
  const url = new URL(location.split('/').map(encodeURIComponent).join('/'), address);
  const real = await followLinks(url).catch((cause) => {
    throw new TensorweftError('LOAD_FAILED', `could not read ${quoted(location)} beside the model: ${cause.message}`, {
      cause,
    });
  });
  // In Hugging Face's cache, the model and its data are both links into one other folder.
  const folders = [await followLinks(new URL('.', address)), new URL('.', await followLinks(address))];
  return folders.some(({ href }) => real.href.startsWith(href.replace(/\/?$/, '/'))) ? real : escapes(location);
}

/**
 * What a download gives in place of the data. Raw weights have no header and can begin with any byte, so each pattern
 * is long enough that weights do not match it by chance.
 */
const DOCUMENTS: [RegExp, string][] = [
  [
    /^(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|title|script|link|div|h1|pre)\b[\s -~]{8}/i,
    'a web page',
  ],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer'],
  [/^\s*\{\s*"\w+"\s*:[\s -~]{8}/, "JSON, such as a server's error message"],
];

/** Tensors may lie inside an uncompressed container, but none starts at its header. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are bytes.
const CONTAINER_HEADER = /^(\x1f\x8b\x08[\0\x08]|PK\x03\x04|\x93NUMPY|.{3}\0{5}\{"[ -~]{4})/s;

async function refuseLookalikes(reader: ByteReader, extents: Extent[]): Promise<void> {
  const beginning = await beginningOf(reader);
  const document = DOCUMENTS.find(([pattern]) => pattern.test(beginning))?.[1];
  if (document) failAsLookalike(reader, beginning, `this is ${document}, and not the model's weights`);
  if (extents[0]?.offset === 0 && CONTAINER_HEADER.test(beginning)) {
    failAsLookalike(reader, beginning, "this is not the model's weights");
  }
}

interface Origin {
  reading: Reading;
  model: Source;
  given: Readonly<Record<string, Source>>;
  meter: ProgressMeter;
}

/** Hands `use` the bytes of each tensor in turn, from the files in `given` or else from those beside the model. */
export async function readExternal(
  protos: TensorProto[],
  { reading, model, given, meter }: Origin,
  use: (proto: TensorProto, bytes: Uint8Array) => void,
): Promise<void> {
  const files = extentsByFile(protos);
  const sources = new Map(Object.entries(given).map(([name, source]) => [partsOf(name).join('/'), source]));
  for (const extents of files.values()) meter.total += (extents.at(-1)?.offset ?? 0) + (extents.at(-1)?.length ?? 0);
  for (const [location, extents] of files) {
    const source = sources.get(location) ?? (await findBeside(model, location));
    await withReader({ ...reading, part: location }, source, async (reader) => {
      await refuseLookalikes(reader, extents);
      const file = new FileStream(reader, meter);
      let bytes: Uint8Array = new Uint8Array(0);
      for (const { proto, offset, length } of extents) {
        // Tied weights share their bytes.
        if (length !== bytes.length || offset + length !== file.position) {
          if (offset < file.position && length > 0) malformed(`tensors overlap in ${quoted(location)}`);
          await file.stream(offset - file.position);
          bytes = await file.read(length);
        }
        if (bytes.length < length) malformed(`${quoted(location)} ends early; download it again`);
        use(proto, bytes);
      }
    });
  }
}
