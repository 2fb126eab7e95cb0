import { unzipSync, zipSync } from 'fflate';
import * as tw from 'tensorweft';
import { contents, errorLike, FILES, fileNamed, io, refusal, useFolder } from '../support/files.js';

const inFolder = useFolder();
beforeAll(() => tw.init());

const READABLE = FILES.filter(({ loader }) => loader);
const LOADERS = ['loadSafetensors', 'loadNpy', 'loadNpz', 'loadSparseNpz'];

test.each(READABLE)(
  "$loader reads Python's file, and its saver writes the same: $name",
  async ({ loader, bytes, expected }) => {
    const loaded = await io[loader](bytes);
    expect(contents(loaded)).toEqual(expected);
    await io[loader.replace('load', 'save')](loaded, inFolder('copy'));
    expect(contents(await io[loader](inFolder('copy')))).toEqual(expected);
  },
);

test('a download that is shorter than the look at its beginning loads, where its chunks can be freed', async () => {
  const bytes = await io.saveNpy(tw.tensor([1, 2]));
  // Node.js 20 has no ArrayBuffer.prototype.transfer.
  bytes.buffer.transfer = () => structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
  const body = ReadableStream.from([bytes]);
  expect((await io.loadNpy({ ok: true, type: 'basic', body })).tolist()).toEqual([1, 2]);
  expect(bytes.length).toBe(0);
});

test('saveNpz can compress', async () => {
  const tensors = { zeros: tw.zeros(1000) };
  const [plain, small] = [await io.saveNpz(tensors), await io.saveNpz(tensors, { compressed: true })];
  expect(small.length).toBeLessThan(plain.length / 10);
  expect(contents(await io.loadNpz(small))).toEqual(contents(tensors));
});

const npy = (header, ...data) =>
  Buffer.from(
    `\x93NUMPY\x01\0${String.fromCharCode(header.length, 0)}${header}${String.fromCharCode(...data)}`,
    'latin1',
  );
const bytesNpy = (shape, ...data) => npy(`{'descr': '|u1', 'fortran_order': False, 'shape': ${shape}}`, ...data);

test("NumPy's complex arrays load, in either order of bytes", async () => {
  const loaded = Object.values(await io.loadNpz(fileNamed('complex'))).map((z) => [z.dtype, ...z.toTypedArray()]);
  expect(loaded).toEqual(['complex64', 'complex128'].map((dtype) => [dtype, 1, 2, 5, 0, 0, -3, -4, 0.5]));
});

test('headers from Python 2 and from other writers load', async () => {
  for (const file of [bytesNpy('(1L, 2L)', 3, 4), npy('{"shape":(1,2,),"fortran_order":True,"descr":"u1"}', 3, 4)]) {
    expect((await io.loadNpy(file)).tolist()).toEqual([[3, 4]]);
  }
});

describe.each(LOADERS)('%s', (loader) => {
  test.each([
    [/is empty/, Buffer.alloc(0)],
    [/HTML page; check that the URL/, Buffer.from('\n<!DOCTYPE html><title>Not found</title>')],
    [/Git LFS pointer; fetch the real file/, Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:0\n')],
    [/pickle.*use loadTorch/, fileNamed('torch.save')],
    [/pickle.*use loadTorch/, fileNamed('torch.save, old')],
  ])('names what it was given: %s', async (message, bytes) => {
    expect(await refusal(() => io[loader](bytes))).toEqual(errorLike('INVALID_FILE', message));
  });

  test("names the loader for another format's file", async () => {
    for (const other of LOADERS.filter((each) => each !== loader)) {
      const error = await refusal(() => io[loader](READABLE.find((file) => file.loader === other).bytes));
      expect(error.message).toMatch(new RegExp(`^${loader}: .*${other}`));
    }
  });
});

function repacked(name, changes) {
  const files = { ...unzipSync(fileNamed(name, 'loadSparseNpz')), ...changes };
  return zipSync(Object.fromEntries(Object.entries(files).filter(([, bytes]) => bytes)));
}

/** Sets the size that each record of an archive's directory claims. */
function claiming(archive, size) {
  const bytes = Buffer.from(archive);
  for (let at = bytes.indexOf('PK\x01\x02'); at >= 0; at = bytes.indexOf('PK\x01\x02', at + 1))
    bytes.writeUInt32LE(size, at + 24);
  return bytes;
}

const NPZ = fileNamed('each dtype', 'loadNpz');
const FLIPPED = Buffer.from(NPZ).fill(9, NPZ.indexOf('\n') + 1, NPZ.indexOf('\n') + 2);

test.each([
  ['loadNpy', 'UNSUPPORTED', /Python objects, as a pickle/, fileNamed('objects')],
  ['loadNpy', 'UNSUPPORTED', /unsupported dtype '\[\('a'/, fileNamed('records')],
  ['loadNpy', 'LIMIT_EXCEEDED', /uint64 loads as int64/, fileNamed('large uint64')],
  ['loadNpy', 'LIMIT_EXCEEDED', /at most 12 dimensions and/, bytesNpy('(99999999999999999999, 0)')],
  [
    'loadNpy',
    'LIMIT_EXCEEDED',
    /header claims 4294967295 bytes/,
    Buffer.from('\x93NUMPY\x02\0\xff\xff\xff\xff', 'latin1'),
  ],
  ['loadNpy', 'INVALID_FILE', /ends inside the array/, bytesNpy('(2,)', 1)],
  ['loadNpy', 'INVALID_FILE', /bytes after the array/, bytesNpy('()', 1, 2)],
  ['loadNpy', 'INVALID_FILE', /no valid descr/, bytesNpy('(1 1)', 1)],
  ['loadNpz', 'UNSUPPORTED', /in 'labels'.*choose other arrays with \{ names \}/, fileNamed('with strings')],
  ['loadNpz', 'INVALID_FILE', /cut short or damaged/, NPZ.subarray(0, -30)],
  ['loadNpz', 'INVALID_FILE', /'b1.npy' fails its checksum/, FLIPPED],
  ['loadNpz', 'INVALID_FILE', /holds 'notes.txt'/, zipSync({ 'notes.txt': new Uint8Array(1) })],
  ['loadNpz', 'LIMIT_EXCEEDED', /limit is 4 GiB/, claiming(NPZ, 2 ** 31)],
  ['loadSparseNpz', 'INVALID_FILE', /'indptr' is missing/, repacked('csr', { 'indptr.npy': null })],
  [
    'loadSparseNpz',
    'INVALID_FILE',
    /do not make a sparse csr array/,
    repacked('csr', { 'shape.npy': bytesNpy('(2,)', 4, 2) }),
  ],
  [
    'loadSparseNpz',
    'INVALID_FILE',
    /do not make a sparse bsr array/,
    repacked('bsr', { 'shape.npy': bytesNpy('(2,)', 5, 6) }),
  ],
  [
    'loadSparseNpz',
    'UNSUPPORTED',
    /'lil' cannot be read/,
    repacked('csr', { 'format.npy': bytesNpy('(3,)', ...Buffer.from('lil')) }),
  ],
])('%s: %s %s', async (loader, code, message, bytes) => {
  expect(await refusal(() => io[loader](bytes))).toEqual(errorLike(code, message));
});

describe('an archive that was unpacked and zipped again', () => {
  const APPLE_DOUBLE = Uint8Array.of(0, 5, 22, 7);
  const withClutter = (archive, folder) =>
    zipSync({
      'notes.json': Buffer.from('{}'),
      'metadata.pkl': Uint8Array.of(0x80, 2),
      'empty/': new Uint8Array(0),
      ...Object.fromEntries(
        Object.entries(unzipSync(archive)).flatMap(([name, bytes]) => [
          [folder + name, bytes],
          [`${folder}._${name}`, APPLE_DOUBLE],
          [`__MACOSX/${folder}._${name}`, APPLE_DOUBLE],
        ]),
      ),
    });

  test.each(['', 'model/'])("gives just its arrays, with NumPy's keys, from the folder '%s'", async (folder) => {
    const archive = withClutter(await io.saveNpz({ x: tw.tensor([1, 2]), '._y': tw.tensor(3) }), folder);
    expect(contents(await io.loadNpz(archive))).toEqual({
      [`${folder}x`]: { dtype: 'float32', values: [1, 2] },
      [`${folder}._y`]: { dtype: 'float32', values: 3 },
    });
  });

  test.each(['', 'matrix/'])("gives its sparse array, from the folder '%s'", async (folder) => {
    const archive = withClutter(repacked('csr', { 'labels.npy': fileNamed('objects') }), folder);
    expect(contents(await io.loadSparseNpz(archive))).toEqual(FILES.find(({ name }) => name === 'csr').expected);
  });

  test.each(['odd shapes and names', 'zip64 throughout'])('is refused if a name is damaged: %s', async (name) => {
    const arrays = Buffer.from(fileNamed(name, 'loadNpz'));
    arrays.write('.npx', arrays.lastIndexOf('.npy'));
    expect(await refusal(() => io.loadNpz(arrays))).toEqual(errorLike('INVALID_FILE', /damaged|no .npy file/));
  });
});

test('loadNpz can leave arrays out', async () => {
  const file = fileNamed('with strings');
  expect(contents(await io.loadNpz(file, { names: ['values'] }))).toEqual({
    values: { dtype: 'float64', values: [1.5] },
  });
  expect(await refusal(() => io.loadNpz(file, { names: ['x'] }))).toEqual(
    errorLike('INVALID_ARGUMENT', /there are labels, values/),
  );
});

test('saveSparseNpz refuses what SciPy cannot hold', async () => {
  for (const tensor of [tw.eye(2), tw.eye(2).toSparse(1)]) {
    await expect(io.saveSparseNpz(tensor)).rejects.toEqual(errorLike('INVALID_LAYOUT', /sparse in every dimension/));
  }
});
