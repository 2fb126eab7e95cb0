import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/lib/shell.js';
import { useConsumer } from '../support/consumer.js';

const BUILD_MS = 60 * 60_000;
const { run, inNode } = useConsumer(() => {});

test(
  'installing the last commit from its git URL builds the package',
  () => {
    run('npm', ['install', '--no-audit', `git+${pathToFileURL(root)}`], { timeout: BUILD_MS, maxBuffer: 2 ** 28 });
    const result = inNode(() => import('./main.js').then(() => outcome));
    expect(result).toMatchObject({ threads: 2, results: { cpu: [403, 404] } });
  },
  BUILD_MS,
);
