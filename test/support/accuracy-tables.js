// Writes the bounds that the tests enforce as the tables of docs/accuracy.md.
import { FAMILIES } from './large-cases.js';
import { ULP_BOUNDS } from './ulp-bounds.js';

function ulpRows() {
  const namesByBounds = new Map();
  for (const { name, cpu, webgl, note = '' } of ULP_BOUNDS.toSorted((a, b) => a.cpu - b.cpu || a.webgl - b.webgl)) {
    const cells = `${cpu} | ${webgl} | ${note}`;
    namesByBounds.set(cells, [...(namesByBounds.get(cells) ?? []), `\`${name}\``]);
  }
  return [...namesByBounds].map(([cells, names]) => `| ${names.join(', ')} | ${cells} |`);
}

const familyRows = () =>
  Object.entries(FAMILIES).map(([name, { bound }]) => `| ${name[0].toUpperCase()}${name.slice(1)} | ${bound} |`);

/** Replaces the rows of the table whose first column has this heading. */
const withRows = (page, heading, rows) =>
  page.replace(
    new RegExp(`(^\\| ${heading} \\|.*\\n.*\\n)(\\|.*\\n)*`, 'm'),
    (_, head) => `${head}${rows.join('\n')}\n`,
  );

export const withCurrentBounds = (page) => withRows(withRows(page, 'Functions', ulpRows()), 'Ops', familyRows());
