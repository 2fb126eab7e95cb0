// npm run bench [-- suite... options]: runs benchmarks, and records their results. docs/performance.md has the options.
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { SUITES } from '../bench/suites.js';
import { writeBenchDocs } from './lib/bench-docs.js';
import { benchFolder, prepareBenchFolder } from './lib/bench-folder.js';
import { mergeEntries, parseEntries, readResults, writeResults } from './lib/bench-results.js';
import { buildPackage } from './lib/package.js';
import { fail, run } from './lib/shell.js';
import { recentNode } from './lib/toolchain.js';

/**
 * One suite in one setting. Each job gets a new process or browser, so that no suite warms up another.
 * @typedef {{ suite: string, host: string, binary: string, threads: number, check: boolean }} Job
 */

const CHOICES = {
  suite: Object.keys(SUITES),
  host: ['node', 'chromium', 'webgl', 'webgpu', 'dawn'],
  binary: ['relaxed', 'simd'],
};

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    in: { type: 'string', multiple: true, default: CHOICES.host },
    binary: { type: 'string', multiple: true, default: CHOICES.binary },
    threads: {
      type: 'string',
      multiple: true,
      default: ['1', '2', '8'].filter((count) => +count <= availableParallelism()),
    },
    machine: { type: 'string' },
    check: { type: 'boolean', default: false },
    prepare: { type: 'boolean', default: false },
  },
});
const suites = positionals.length > 0 ? positionals : CHOICES.suite;
for (const [kind, chosen] of Object.entries({ suite: suites, host: options.in, binary: options.binary })) {
  const known = CHOICES[/** @type {keyof typeof CHOICES} */ (kind)];
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown) fail(`There is no ${kind} called ${unknown}. Choose from ${known.join(', ')}.`);
}
if (!options.threads.every((count) => /^[1-9]\d*$/.test(count))) fail('--threads takes a positive integer.');

/**
 * @param {string} suite
 * @returns {Job[]}
 */
function jobsOf(suite) {
  const { hosts, threadedIn = [] } = SUITES[suite];
  const { binary: binaries, check } = options;
  return hosts
    .filter((host) => options.in.includes(host))
    .flatMap((/** @type {string} */ host) => {
      if (host === 'webgl' || host === 'webgpu') return [{ suite, host, binary: binaries[0], threads: 1, check }];
      // The threads are for the 'cpu' device, with which the GPU is compared there.
      if (host === 'dawn')
        return [{ suite, host, binary: binaries[0], threads: Math.max(...options.threads.map(Number)), check }];
      const counts = options.threads
        .map(Number)
        .filter((count) => count === 1 || threadedIn.some((each) => each === host));
      return counts.flatMap((threads) => binaries.map((binary) => ({ suite, host, binary, threads, check })));
    });
}

/** @param {Job} job */
async function runInNode(job) {
  const output = join(benchFolder, 'entry.json');
  run(await recentNode(), ['bench/node.js', JSON.stringify(job), output]);
  return readFileSync(output, 'utf8');
}

/** @param {Job} job */
async function runInChromium(job) {
  // Drivers keep compiled shaders on disk, which would flatter whichever library had run before.
  Object.assign(process.env, { __GL_SHADER_DISK_CACHE: '0', MESA_SHADER_CACHE_DISABLE: 'true' });
  const { openPage } = await import('./lib/browser.js');
  const { page, close } = await openPage({ gpu: job.host !== 'chromium', webgpu: job.host === 'webgpu' });
  const query = new URLSearchParams(Object.entries(job).map(([key, value]) => [key, `${value}`]));
  /** @type {Promise<string>} */
  const posted = new Promise((resolve, reject) => {
    let lines = '';
    page.on('console', (message) => message.type() === 'log' && console.log(message.text()));
    page.on('pageerror', reject).on('crash', () => reject(new Error('The page crashed')));
    page.on('request', (request) => {
      if (request.postData() === 'DONE') resolve(lines);
      else if (request.method() === 'POST') lines += `${request.postData()}\n`;
    });
    page.goto(`${page.url()}build/bench/index.html?${query}`, { waitUntil: 'commit' }).catch(reject);
  });
  return posted.finally(close);
}

const jobs = suites.flatMap(jobsOf);
if (jobs.length === 0) fail('None of those suites runs with those options.');
await buildPackage();
await prepareBenchFolder([...new Set(jobs.map(({ suite }) => suite))]);

const cpu = `${cpus()[0].model.trim()}, ${availableParallelism()} cores`;
for (const job of options.prepare ? [] : jobs) {
  console.log(`\n${job.suite} in ${job.host}, ${job.binary} binary, ${job.threads} thread(s)`);
  const entries = parseEntries(await (['node', 'dawn'].includes(job.host) ? runInNode(job) : runInChromium(job)));
  if (job.check || entries.length === 0) continue;
  // Recorded after each job, so that an interrupted run keeps what it has measured.
  const located = entries.map((entry) => ({ ...entry, hardware: entry.hardware ?? cpu }));
  writeResults(mergeEntries(readResults(), located, options.machine));
  writeBenchDocs();
}
