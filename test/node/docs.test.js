import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { opList } from '../../scripts/lib/op-list.js';

test('the op list is up to date', () => {
  expect(readFileSync('docs/ops.md', 'utf8')).toBe(opList(tw));
});

test('the public API is as its report and its reference say', () => {
  const { status, stderr } = spawnSync(process.execPath, ['scripts/api.js', '--built', '--check'], {
    encoding: 'utf8',
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
