// Damages files at random, from fixed seeds. Each must load or be refused clearly, and nothing may be left behind.
import { readFileSync } from 'node:fs';
import { unzipSync, zipSync } from 'fflate';
import * as tw from 'tensorweft';
import { contents, FILES, fileNamed, io } from '../support/files.js';
import { tensorsOf, torchContents, torchFile } from '../support/torch-files.js';

const ROUNDS = 400;
const CODES = ['INVALID_FILE', 'LIMIT_EXCEEDED', 'UNSUPPORTED'];
const NUMBERS = [
  '0',
  '1',
  '-1',
  '3',
  '1e3',
  '0.5',
  '2147483648',
  '4294967296',
  '99999999999999999999',
  'null',
  '[]',
  '',
];

beforeAll(() => tw.init());

/** Gives a function of random integers below its argument. */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

function mutate(original, below) {
  const bytes = Buffer.from(original);
  const at = below(bytes.length);
  const splice = (start, length, inserted) =>
    Buffer.concat([bytes.subarray(0, start), Buffer.from(inserted), bytes.subarray(start + length)]);
  const changeNumber = () => {
    const numbers = [...bytes.toString('latin1').matchAll(/\d+/g)];
    const { 0: digits, index } = numbers[below(numbers.length)] ?? { 0: '', index: 0 };
    return splice(index, digits.length, NUMBERS[below(NUMBERS.length)].padEnd(digits.length));
  };
  const ways = [
    () => splice(at, 1, [bytes[at] ^ (1 << below(8))]),
    () => splice(at, 1, [below(256)]),
    () => splice(at, 4, Array(4).fill([0, 0x7f, 0xff][below(3)])),
    () => splice(at, below(9), bytes.subarray(below(bytes.length)).subarray(0, below(9))),
    () => bytes.subarray(0, at),
    changeNumber,
  ];
  return ways[below(ways.length)]();
}

/** Damages one file inside an archive, so that the checksums do not stop it from reaching the parser. */
function mutateInside(archive, below) {
  const files = unzipSync(archive);
  const name = Object.keys(files)[below(Object.keys(files).length)];
  // Half the time only the elements, which hold a sparse array's structure.
  const start = below(2) * 128;
  return zipSync(
    { ...files, [name]: Buffer.concat([files[name].subarray(0, start), mutate(files[name].subarray(start), below)]) },
    { level: 0 },
  );
}

async function survive(load, damaged, inspect = () => {}) {
  const before = tw.memory().cpu;
  const below = seeded(1);
  let refused = 0;
  for (let round = 0; round < ROUNDS; round++) {
    try {
      const loaded = await load(damaged(below));
      tw.scope(() => inspect(loaded));
      for (const tensor of tensorsOf(loaded)) tensor.dispose();
    } catch (error) {
      if (!CODES.includes(error.code) || !error.message.startsWith('load'))
        throw new Error(`Round ${round}: ${error.stack}`);
      refused++;
    }
  }
  expect(refused).toBeGreaterThan(ROUNDS / 4);
  expect(tw.memory().cpu).toEqual(before);
}

const named = (loader, ...names) => FILES.filter((file) => file.loader === loader && names.includes(file.name));

test.each([...named('loadSafetensors', 'each dtype'), ...named('loadNpy', 'version 1', 'version 3')])(
  '$loader: $name',
  ({ loader, bytes }) => survive(io[loader], (below) => mutate(bytes, below)),
);

test('loadGguf', () => {
  const file = readFileSync('test/fixtures/each-type.gguf');
  // Most changes to the tensors' bytes give other valid tensors, so the header gets the damage.
  const headerLength = file.indexOf('I32') + 64;
  return survive(
    async (bytes) => (await io.loadGguf(bytes)).tensors,
    (below) => Buffer.concat([mutate(file.subarray(0, headerLength), below), file.subarray(headerLength)]),
    (tensors) => {
      for (const each of Object.values(tensors)) each.dequantize?.();
    },
  );
});

test('an index of shards', () => {
  const index = JSON.stringify({ metadata: { total_size: 276 }, weight_map: { int8: 'part-1', float32: 'part-1' } });
  const shard = fileNamed('each dtype', 'loadSafetensors');
  const shards = (name) => (name === 'part-1' ? shard : Buffer.alloc(0));
  return survive(
    (bytes) => io.loadSafetensors(bytes, { shards }),
    (below) => mutate(index, below),
  );
});

test.each(named('loadNpz', 'odd shapes and names', 'written to a pipe', 'zip64 throughout'))(
  'a damaged archive never gives wrong values: $name',
  ({ bytes, expected }) =>
    survive(
      io.loadNpz,
      (below) => mutate(bytes, below),
      (loaded) => expect(contents(loaded)).toEqual(expected),
    ),
);

test.each([
  ...named('loadNpz', 'big-endian and compressed'),
  ...named('loadSparseNpz', 'csr', 'csc', 'coo', 'dia', 'bsr', 'coo in 3-d'),
])('$loader, inside the archive: $name', ({ loader, bytes }) =>
  survive(io[loader], (below) => mutateInside(bytes, below)),
);

test.each(['views', 'deflated'])('a damaged PyTorch file never gives wrong values: %s', (name) => {
  const { bytes, expected } = torchFile(name);
  return survive(
    io.loadTorch,
    (below) => mutate(bytes, below),
    (loaded) => expect(torchContents(loaded)).toEqual(expected),
  );
});

test.each(['each dtype', 'views', 'containers', 'protocol 5'])("loadTorch, inside the archive's pickle: %s", (name) => {
  const files = unzipSync(torchFile(name).bytes);
  const pickle = Object.keys(files).find((each) => each.endsWith('data.pkl'));
  return survive(
    io.loadTorch,
    (below) => zipSync({ ...files, [pickle]: mutate(files[pickle], below) }, { level: 0 }),
    torchContents,
  );
});

test('loadTorch, in the old format', () =>
  survive(io.loadTorch, (below) => mutate(torchFile('the old format').bytes, below), torchContents));
