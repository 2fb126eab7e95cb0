// Python reads what we write. The other direction is in test/node/files.test.js.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { GPT2 } from '../../examples/generate/gpt2.js';
import { pytorch } from '../../scripts/lib/toolchain.js';
import { contents, FILES, io, useFolder } from '../support/files.js';

const SUFFIXES = { loadSafetensors: 'safetensors', loadNpy: 'npy', loadNpz: 'npz', loadSparseNpz: 'sparse.npz' };
const inFolder = useFolder();

test('safetensors, NumPy, SciPy and transformers read our files', async () => {
  await tw.init();
  const expected = new Map();
  const save = async (saver, value, name, options, found = contents(value)) => {
    await io[saver](value, inFolder(name), options);
    expected.set(inFolder(name), found);
  };
  for (const [index, file] of FILES.filter(({ loader }) => loader).entries()) {
    const options = file.loader.endsWith('Npz') ? { compressed: index % 2 === 0 } : {};
    await save(
      file.loader.replace('load', 'save'),
      await io[file.loader](file.bytes),
      `${index}.${SUFFIXES[file.loader]}`,
      options,
      file.expected,
    );
  }
  const rounded = { a: { dtype: 'bfloat16', values: [1, -3.140625] }, note: 'é' };
  await save(
    'saveSafetensors',
    { a: tw.tensor([1.001, -Math.PI]) },
    'half.safetensors',
    { dtype: 'bfloat16', metadata: { note: 'é' } },
    rounded,
  );

  const config = { model_type: 'gpt2', vocab_size: 5, n_positions: 3, n_embd: 4, n_head: 2, n_layer: 1 };
  writeFileSync(inFolder('config.json'), JSON.stringify(config));
  // Twice, since shards that replace others have other names.
  for (const model of [new GPT2(config), new GPT2(config)]) {
    await save('saveSafetensors', model.stateDict(), 'model.safetensors.index.json', { maxShardSize: 400 });
  }

  const output = execFileSync(await pytorch(), ['-B', 'test/oracle/read_files.py', ...expected.keys()], {
    stdio: 'pipe',
  });
  expect(JSON.parse(output)).toEqual([...expected.values()]);
}, 900_000);
