import { type ByteReader, fail } from './source.js';

export const PICKLE = 'this is a pickle, such as a .pt, .pth or .bin file; if torch.save wrote it, use loadTorch';

/** The signatures of files that are often loaded by mistake, each with its error message. */
const BEGINNINGS: [RegExp, string][] = [
  [/^$/, 'the file is empty; download or save it again'],
  [
    /^(\xef\xbb\xbf)?\s*</,
    'this is an HTML page; check that the URL leads to the raw file (on Hugging Face, /resolve/ and not /blob/)',
  ],
  [/^version https:\/\/git-lfs/, 'this is a Git LFS pointer; fetch the real file with `git lfs pull`'],
  [/^.{8}\{"/s, 'this is a safetensors file; use loadSafetensors'],
  [/^GGUF/, 'this is a GGUF file; use loadGguf'],
  [/^.{4}ORTM/s, "this is in ONNX Runtime's .ort format; use the .onnx file that it was made from"],
  [/^\x93NUMPY/, 'this is a .npy file; use loadNpy'],
  [/^PK.{28}[ -~]*\.npy/s, 'this is a .npz file; use loadNpz or loadSparseNpz'],
  [/^PK.{28}[^/]*\/data\.pkl/s, PICKLE],
  [/^PK/, 'this is a zip archive; unpack it, or if torch.save wrote it, use loadTorch'],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are bytes.
  [/^\x80[\x02-\x05]/, PICKLE],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are bytes.
  [/^\x1f\x8b/, 'this is compressed with gzip; unpack it first'],
];

/** A file's first bytes, as one character each, without consuming them. */
export const beginningOf = async (reader: ByteReader): Promise<string> =>
  String.fromCharCode(...(await reader.peek(320)));

/** Refuses a file with the wrong signature, and names its real format if that is a known one. */
export function failAsLookalike(reader: ByteReader, beginning: string, otherwise: string): never {
  return fail(reader.reading, BEGINNINGS.find(([pattern]) => pattern.test(beginning))?.[1] ?? otherwise);
}
