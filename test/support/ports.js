// Runs the programs of test/ports, which test/node/types.test.js checks as strict TypeScript.
import { readFileSync } from 'node:fs';
import { transformSync } from 'esbuild';
import { near } from './devices.js';
import { readFixture } from './fixtures.js';

const [GPT, GRAD_CAM, PHYSICS, LOG_MEL] = readFixture('ports.jsonl');
const [PROCESS] = readFixture('gaussian-process.jsonl');
const [VAE] = readFixture('vae.jsonl');

const codeOf = (name) =>
  transformSync(readFileSync(`test/ports/${name}.ts`, 'utf8'), { loader: 'ts', format: 'cjs' }).code;

async function runPort(tw, device, { code, given: { state = {}, ...others } }) {
  const { decodeAll } = await import('../../test/support/modules.js');
  const module = {};
  new Function('module', 'require', code)(module, () => tw);
  // The recorded weights have two decimals, which float64 must get without passing through float32.
  const exact = Object.entries(state).map(([key, each]) => [key, { ...each, dtype: 'float64' }]);
  return tw.scope(() =>
    module.exports.main(device, {
      ...decodeAll(tw, device, others),
      state: decodeAll(tw, 'cpu', Object.fromEntries(exact)),
    }),
  );
}

const worstRatio = (found, expected) => Math.max(...expected.map((loss, step) => Math.abs(found[step] / loss - 1)));

export function portsFollowPyTorch(run, device) {
  const port = (name, given) => run(runPort, { code: codeOf(name), given });

  test("nanoGPT follows PyTorch's losses, and samples from its distribution", async () => {
    expect(await port('nano-gpt', GPT.given)).toEqual({
      losses: near(GPT.losses, 3),
      greedy: GPT.greedy,
      probabilities: near(GPT.probabilities, 3),
      // Three standard errors of 1,000 draws are at most 0.05. A token outside the top three never comes.
      frequencies: GPT.probabilities.map((each) => (each === 0 ? 0 : near(each, 1))),
    });
  });

  test.each(Object.entries({ float32: 2, ...(device === 'cpu' && { float64: 9 }) }))(
    "a Gaussian process follows PyTorch's fit and predictions in %s",
    async (dtype, digits) => {
      const { given, losses, mean, variance } = PROCESS;
      expect(await port('gaussian-process', { ...given, state: {}, dtype })).toEqual({
        losses: near(losses, digits),
        mean: near(mean, digits + 1),
        variance: near(variance, digits + 1),
      });
    },
  );

  test("Grad-CAM gives PyTorch's map", async () => {
    expect(await port('grad-cam', GRAD_CAM.given)).toEqual({ label: GRAD_CAM.label, cam: near(GRAD_CAM.cam) });
  });

  test.each([false, true])("a VAE follows PyTorch's losses on the same noise (compiled: %s)", async (compiles) => {
    const { losses } = await port('vae', { ...VAE.given, compiles });
    expect(worstRatio(losses, VAE.losses)).toBeLessThan(1e-4);
  });

  test('a physics-informed network solves its equation with L-BFGS in float32', async () => {
    const { losses, solution } = await port('physics-informed', { ...PHYSICS.given, dtype: 'float32' });
    // Later searches amplify rounding, so only float64 follows the whole run.
    expect(worstRatio(losses, PHYSICS.losses.slice(0, 10))).toBeLessThan(0.002);
    expect(solution).toEqual(
      near(
        PHYSICS.solution.map((_, i) => Math.sin((Math.PI * i) / 11)),
        1,
      ),
    );
  });

  test("the log-mel front end gives Whisper's features", async () => {
    expect(await port('log-mel', LOG_MEL.given)).toEqual(near(LOG_MEL.features));
  });

  if (device !== 'cpu') return;
  test("in float64 it makes each of PyTorch's evaluations", async () => {
    const { losses, solution } = await port('physics-informed', { ...PHYSICS.given, dtype: 'float64' });
    expect(losses).toHaveLength(PHYSICS.losses.length);
    expect(worstRatio(losses, PHYSICS.losses)).toBeLessThan(1e-4);
    expect(solution).toEqual(near(PHYSICS.solution, 5));
  });
}
