import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { downloadConfig, downloadTokenizer, downloadWeights } from '../../examples/generate/hub.js';
import { pytorch } from '../../scripts/lib/toolchain.js';
import { usePage } from '../support/browser.js';

const COUNT = '40';
const PROMPTS = ['The best way to learn a new language is', 'Naïve café owners in 東京 said: "今日は', 'Once'];

const [weights, config] = [await downloadWeights(), await downloadConfig(), await downloadTokenizer()];
let expected;

beforeAll(async () => {
  const output = execFileSync(await pytorch(), ['-B', 'test/oracle/gpt2.py', dirname(weights), COUNT, ...PROMPTS], {
    stdio: 'pipe',
  });
  expected = JSON.parse(output);
}, 900_000);

test.each([...PROMPTS.entries()])("the example's text is that of transformers: prompt %i", (index, prompt) => {
  const printed = execFileSync(process.execPath, ['examples/generate/main.js', prompt, '--tokens', COUNT], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  expect(printed).toBe(`${expected[index].text}\n`);
});

describe("on 'webgl'", () => {
  const inPage = usePage({ files: { '/weights': weights } });

  test('the first tokens are the same', async () => {
    const [{ prompt, tokens }] = expected;
    const generate = async (_, { config, prompt }) => {
      const { loadSafetensors } = await import('tensorweft/io');
      const { GPT2 } = await import('/examples/generate/gpt2.js');
      return Array.fromAsync(
        GPT2.from(config, await loadSafetensors('/weights'))
          .to('webgl')
          .generate(prompt, 3),
      );
    };
    expect(await inPage(generate, { config, prompt })).toEqual(tokens.slice(prompt.length, prompt.length + 3));
  });
});
