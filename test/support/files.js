import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import * as entry from 'tensorweft/io';
import { readFixture } from './fixtures.js';

/** The loaders and savers, to be chosen by name. */
export const io = { ...entry };

/** The files of test/oracle/files.py. Those with no `loader` are to be refused. */
export const FILES = readFixture('files.jsonl').map(({ base64, ...file }) => ({
  ...file,
  bytes: Buffer.from(base64, 'base64'),
}));

export const fileNamed = (wanted, loader) => FILES.find((file) => file.name === wanted && file.loader === loader).bytes;

/** What a loader gave, in the form that the oracle records. */
export function contents(loaded) {
  if (!(loaded instanceof tw.Tensor))
    return Object.fromEntries(Object.entries(loaded).map(([key, each]) => [key, contents(each)]));
  const { dtype, layout } = loaded;
  return layout === 'strided'
    ? { dtype, values: loaded.tolist() }
    : { dtype, layout, values: loaded.toDense().tolist() };
}

/** Gives each test an empty folder, and returns a function that joins a name to it. */
export function useFolder() {
  let folder;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  });
  afterEach(() => rmSync(folder, { recursive: true }));
  return (name = '') => join(folder, name);
}

/** Runs `use(url)` while a local server answers with `handle`. */
export async function serving(handle, use) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  try {
    await use(`http://127.0.0.1:${server.address().port}/`);
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

/** The error that `load` rejects with, having checked that it left no more tensors than it found. */
export async function refusal(load) {
  const before = tw.memory().cpu;
  const error = await load().then(
    () => null,
    (thrown) => thrown,
  );
  // The collector may free other tests' tensors meanwhile.
  expect(tw.memory().cpu.tensors).toBeLessThanOrEqual(before.tensors);
  expect(tw.memory().cpu.bytes).toBeLessThanOrEqual(before.bytes);
  return error;
}

export const errorLike = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });
