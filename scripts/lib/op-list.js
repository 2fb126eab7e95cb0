// Writes docs/ops.md from the built package, its doc comments and the PyTorch fixtures.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.js';

const SECTIONS = [
  ['js/ops', 'tw'],
  ['js/nn/functional', 'tw.nn.functional'],
  ...['linalg', 'fft', 'special'].map((name) => [`js/${name}.ts`, `tw.${name}`]),
];

const INTRODUCTION = `# Ops

Generated from the source by \`npm run fixtures\`. Every op runs on every device.

*Forms* are \`f\` for a function, \`m\` for a method of its first argument, and \`_\` for an in-place method. A tick under
*Gradient* means that its gradients are tested against PyTorch's. Also here: \`tw.autograd.grad\`,
\`tw.autograd.Function\`, and the methods \`at\` and \`setAt\`.
`;

/** @param {string} path A folder, or a single source file, whose name is then left empty. */
const filesIn = (path) =>
  (path.endsWith('.ts') ? [''] : readdirSync(join(root, path)))
    .sort()
    .map((name) => ({ name, text: readFileSync(join(root, path, name), 'utf8') }));

/** @param {{ name: string, optional: boolean, fallback?: unknown }} parameter */
const describeParameter = ({ name, optional, fallback }) =>
  optional ? `${name} = ${String(JSON.stringify(fallback)).replaceAll('"', "'")}` : name;

/** @param {any} tw */
export function opList(tw) {
  const records = filesIn('test/fixtures/ops').flatMap(({ text }) =>
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
  const differentiated = new Set(
    records.filter((record) => record.gradients).map((record) => record.op.split('.').at(-1)),
  );
  const methods = tw.Tensor.prototype;

  const tables = SECTIONS.flatMap(([folder, owner]) =>
    filesIn(folder).flatMap(({ name: file, text }) => {
      const functions = owner.split('.').reduce((/** @type {any} */ parent, name) => parent[name], { tw });
      const rows = [...text.matchAll(/\/\*\*((?:(?!\*\/).)*)\*\/\n(?:export )?const (\w+) =/gs)].flatMap(
        ([, comment, declared]) => {
          const name = declared === 'variance' ? 'var' : declared; // A reserved word cannot be declared.

          const isMethod = owner === 'tw' && name in methods;
          const parameters = (functions[name] ?? (isMethod ? methods[name] : undefined))?.parameters;
          if (!parameters) return [];
          const forms = [name in functions && 'f', isMethod && 'm', isMethod && `${name}_` in methods && '_'].filter(
            Boolean,
          );
          const summary = comment
            .replace(/\s*\n\s*\*?\s*/g, ' ')
            .trim()
            .replaceAll('|', '\\|');
          return `| \`${name}(${parameters.map(describeParameter).join(', ')})\` | ${forms.join(' ')} | ${differentiated.has(name) ? '✓' : ''} | ${summary} |`;
        },
      );
      const heading = file ? `## ${owner}: ${file.replace('.ts', '').replace('-', ' ')}` : `## ${owner}`;
      return rows.length > 0
        ? [[heading, '', '| Op | Forms | Gradient | Result |', '|---|---|---|---|', ...rows, ''].join('\n')]
        : [];
    }),
  );
  return [INTRODUCTION, ...tables].join('\n');
}
