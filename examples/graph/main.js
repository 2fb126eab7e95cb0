// Trains a graph network on Zachary's karate club, on each device, and compares its losses with PyTorch's from the same
// weights. `npm run graph -- cpu` skips the WebGL run, which needs Chromium.
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { openPage } from '../../scripts/lib/browser.js';
import { train } from './network.js';

const TOLERANCE = 1e-4;

/** @param {string} name */
const read = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));
const graph = read('karate-club.json');
/** @type {import('./network.js').Recipe & ReturnType<typeof train>} */
const pytorch = read('pytorch.json');

/** @type {Record<string, () => Promise<ReturnType<typeof train>>>} */
const TRAINERS = {
  async cpu() {
    await tw.init();
    return train(graph, pytorch, 'cpu');
  },
  async webgl() {
    const { page, close } = await openPage();
    try {
      const trainInPage = async (/** @type {any[]} */ [url, ...args]) => {
        await (await import('tensorweft')).init();
        return (await import(url)).train(...args, 'webgl');
      };
      return await page.evaluate(trainInPage, ['/examples/graph/network.js', graph, pytorch]);
    } finally {
      await close();
    }
  },
};

const devices = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TRAINERS);
if (!devices.every((device) => Object.hasOwn(TRAINERS, device))) {
  console.error('Usage: npm run graph [-- cpu | webgl]');
  process.exit(1);
}

console.log(`Zachary's karate club: ${graph.clubs.length} members and ${graph.friendships[0].length} friendships.`);
console.log(`It split in two. The network is told only which club members ${pytorch.labelled.join(' and ')} joined.\n`);
const runs = [{ name: 'PyTorch', losses: pytorch.losses, predicted: pytorch.predicted }];
for (const device of devices) runs.push({ name: device, ...(await TRAINERS[device]()) });

/** @param {unknown[]} cells */
const printRow = (...cells) => console.log(cells.map((cell) => String(cell).padStart(10)).join(''));
printRow('step', ...runs.map(({ name }) => name));
for (let step = 0; step < pytorch.steps; step += 10)
  printRow(step, ...runs.map(({ losses }) => losses[step].toFixed(6)));

console.log();
for (const { name, losses, predicted } of runs.slice(1)) {
  const right = predicted.filter((club, member) => club === graph.clubs[member]).length;
  const gap = Math.max(...losses.map((loss, step) => Math.abs(loss - pytorch.losses[step])));
  const verdict = gap <= TOLERANCE ? 'match' : 'DO NOT match';
  console.log(
    `${name}: ${right} of ${predicted.length} clubs right; the losses ${verdict} PyTorch's (within ${gap.toExponential(1)})`,
  );
  if (!(gap <= TOLERANCE)) process.exitCode = 1;
}
