// Compares random nodes with ONNX Runtime. `ONNX_SEEDS=2500` tries more of each family than the tests do by default.
import { modelFor, ourOutputs, peerOutputs } from './onnx-peer.js';
import { peerDefect } from './onnx-peer-defects.js';
import { families, randomNode } from './onnx-random-nodes.js';

const LOWEST_FLOAT = Math.fround(-3.4028235e38);

/** The score of a hidden key is -∞, for which ONNX Runtime gives the lowest float. */
const agrees = (actual, expected) =>
  expected <= LOWEST_FLOAT
    ? actual === '-Infinity'
    : Math.abs(actual - expected) <= 1e-5 * Math.max(1, Math.abs(expected));

function difference(actual, expected) {
  for (const [name, { dtype, shape, data }] of Object.entries(expected)) {
    const [form, wanted] = [`${actual[name].dtype} [${actual[name].shape}]`, `${dtype} [${shape}]`];
    if (form !== wanted) return `${name} is ${form}, not ${wanted}`;
    const at = data.findIndex((value, index) => !agrees(actual[name].data[index], value));
    if (at >= 0) return `${name}[${at}] is ${actual[name].data[at]}, not ${data[at]}`;
  }
}

/** Declares a test for each family of operators, for a `run` such as `onEachDevice` gives. */
export function testRandomNodes(run, defaultSeeds) {
  const seeds = Number(process.env.ONNX_SEEDS ?? defaultSeeds);
  test.each(families)('random %s nodes agree with ONNX Runtime, eagerly and compiled', async (family) => {
    const problems = [];
    let compared = 0;
    for (let seed = 1; seed <= seeds; seed++) {
      const model = randomNode(family, seed);
      const bytes = modelFor(model);
      const report = (problem) =>
        problem && problems.push(`seed ${seed}, ${JSON.stringify(model.nodes[0])}: ${problem}`);
      // A model that ONNX Runtime gets wrong is still valid, so it must run.
      const runs = await run(ourOutputs, { bytes: [...bytes], feeds: model.feeds }).catch(
        (error) => void report(error),
      );
      if (!runs || peerDefect(model)) continue;
      const expected = await peerOutputs(bytes, model.feeds);
      for (const outputs of runs) report(difference(outputs, expected));
      compared++;
    }
    expect(problems).toEqual([]);
    expect(compared).toBeGreaterThan(seeds / 3);
  });
}
