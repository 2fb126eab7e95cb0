import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { opList } from '../../scripts/lib/op-list.js';

test.each(['README.md', 'docs/pytorch.md'])('the sample in %s prints what it says', (page) => {
  const [, sample] = /```js\n(.*?)```/s.exec(readFileSync(page, 'utf8'));
  const printed = execFileSync(process.execPath, ['--input-type=module', '--eval', sample], { encoding: 'utf8' });
  expect(printed.trim()).toBe(/console\.log.* \/\/ (.*)/.exec(sample)[1]);
});

test('the op list is up to date', () => {
  expect(readFileSync('docs/ops.md', 'utf8')).toBe(opList(tw));
});
