// npm run chart: draws docs/performance.svg from the first table of docs/performance.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './lib/shell.js';

const [LABELS, BARS, ROW] = [400, 400, 22];

const [table] = /(^\|.*\n)+/m.exec(readFileSync(join(root, 'docs', 'performance.md'), 'utf8')) ?? [''];
const rows = table
  .trim()
  .split('\n')
  .slice(2)
  .map((line) => line.split('|').map((cell) => cell.trim()))
  .map(([, work, peer, ratio]) => ({ label: `${work}, against ${peer}`, ratio: Number(ratio) }));

const scale = BARS / Math.max(...rows.map(({ ratio }) => ratio));
const [width, height] = [LABELS + BARS + 60, ROW * (rows.length + 1)];
const bars = rows.map(({ label, ratio }, i) => {
  const [y, end] = [ROW * (i + 1), LABELS + Math.round(ratio * scale)];
  return `  <text x="${LABELS - 8}" y="${y}" text-anchor="end">${label}</text>
  <rect x="${LABELS}" y="${y - 12}" width="${end - LABELS}" height="15" fill="${ratio < 1 ? '#c2571a' : '#2b6cb0'}" />
  <text x="${end + 6}" y="${y}">${ratio.toFixed(1)}×</text>`;
});

writeFileSync(
  join(root, 'docs', 'performance.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">
  <title>Tensorweft's speed as a multiple of each peer's. The line marks equal speed.</title>
  <rect width="${width}" height="${height}" fill="white" />
${bars.join('\n')}
  <path d="M${LABELS + Math.round(scale)} 4V${height - 4}" stroke="black" stroke-dasharray="3" />
</svg>
`,
);
