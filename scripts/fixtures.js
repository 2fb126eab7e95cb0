// Rewrites test/fixtures from PyTorch.
import { run } from './lib/shell.js';
import { pytorch } from './lib/toolchain.js';

run(await pytorch(), ['-B', 'test/oracle/generate.py']);
