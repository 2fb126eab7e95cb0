// Rewrites test/fixtures from PyTorch and gguf, and the docs' op list, coverage of PyTorch and tables of error bounds.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { coverage } from './lib/coverage.js';
import { opList } from './lib/op-list.js';
import { buildPackage } from './lib/package.js';
import { output, root, run } from './lib/shell.js';
import { ggufPython, pytorch } from './lib/toolchain.js';

run(await pytorch(), ['-B', '-W', 'ignore', 'test/oracle/generate.py']);
run(await ggufPython(), ['-B', 'test/oracle/gguf_file.py']);
run(await pytorch(), ['-B', '-W', 'ignore', 'test/oracle/tiny_llamas.py']);
for (const [name, type] of Object.entries({ llama2: 'F16', llama3: 'Q4_0', qwen3: 'Q4_0' })) {
  const folder = `test/fixtures/chat/${name}`;
  run(await ggufPython(), ['-B', 'test/oracle/folder_to_gguf.py', folder, type, `${folder}.gguf`]);
}
await buildPackage();
const tw = await import('tensorweft');
writeFileSync(join(root, 'docs', 'ops.md'), opList(tw));
const documented = JSON.parse(output(await pytorch(), ['-B', '-W', 'ignore', 'test/oracle/documented_names.py']));
writeFileSync(join(root, 'docs', 'coverage.md'), coverage(tw, documented));

const { withCurrentBounds } = await import(join(root, 'test', 'support', 'accuracy-tables.js'));
const accuracy = join(root, 'docs', 'accuracy.md');
writeFileSync(accuracy, withCurrentBounds(readFileSync(accuracy, 'utf8')));
