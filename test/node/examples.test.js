import { spawnSync } from 'node:child_process';

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

test('the MNIST example reaches 97%', () => {
  const { stdout } = node('examples/mnist/main.js');
  expect(stdout).toMatch(/running [\w-]+\.wasm on \d+ thread/);
  expect(Number(/held-out digits: ([\d.]+)%/.exec(stdout)[1])).toBeGreaterThanOrEqual(97);
});

test.each([
  [[], /^Usage: /],
  [['missing.jpg'], /^Could not read missing.jpg as a photo/],
  [['package.json'], /^Could not read package.json as a photo/],
])('the photo example refuses %j in one line', (args, message) => {
  const { status, stderr } = node('examples/classify/main.js', ...args);
  expect([status, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
});
