// Compiles test/types and test/ports as a user's strict TypeScript, against the built declarations.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { npmProgram } from '../../scripts/lib/shell.js';

const MISTAKES = 'test/types/mistakes.ts';

test('everyday code compiles with no cast, and each mistake gets a short message', () => {
  const { stdout } = spawnSync(npmProgram('tsc'), ['--project', 'test/types', '--pretty', 'false'], {
    encoding: 'utf8',
  });
  const errors = stdout.split(/\n(?=\S)/).map((text) => ({ place: /^.*?\(\d+/.exec(text)?.[0], text: text.trim() }));
  const expected = readFileSync(MISTAKES, 'utf8')
    .split('\n')
    .flatMap((line, index) => {
      const [, message] = line.split('; // ');
      return message ? { place: `${MISTAKES}(${index + 1}`, text: expect.stringContaining(message) } : [];
    });
  expect(errors).toEqual(expected);
  for (const { text } of errors.filter((each) => each.text.includes('"avg"'))) expect(text.length).toBeLessThan(250);
});

test('every type that the reference names is exported', () => {
  const namesIn = (text, pattern) => new Set(Array.from(text.matchAll(pattern), (match) => match[1]));
  const declaration = /^(?:export |declare |abstract )*(?:class|interface|type) (\w+)/gm;
  const [report] = readFileSync('docs/api-report.txt', 'utf8').split('# Types that are not exported');
  const files = readdirSync('dist/types', { recursive: true }).filter((path) => path.endsWith('.d.ts'));
  const ours = namesIn(files.map((path) => readFileSync(`dist/types/${path}`, 'utf8')).join('\n'), declaration);
  const exported = namesIn(report, declaration);
  const typeParameters = namesIn(report, /(?:[<[]|, )(?:const |infer )?(\w+)(?= extends | = | in |>\(|> \?)/g);
  const named = [...namesIn(report, /\b([A-Z]\w+)/g)].filter((name) => ours.has(name) && !typeParameters.has(name));
  const isTypeScripts = (name) => ['Parameters', 'ReturnType'].includes(name);
  expect(named.filter((name) => !exported.has(name) && !isTypeScripts(name))).toEqual([]);
});
