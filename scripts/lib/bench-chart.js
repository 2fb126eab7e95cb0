// Draws the headline figures as a chart of ranges, on a logarithmic scale so that a loss shows as plainly as a win.

const [LABELS_WIDTH, DOUBLING_WIDTH, ROW_HEIGHT, MARGIN] = [520, 60, 22, 70];
const [LOSS, WIN] = ['#c2571a', '#2b6cb0'];

/** @param {string} text */
const escapeXml = (text) => text.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** @param {{ label: string, low: number, high: number, figure: string }[]} rows */
export function rangeChart(rows) {
  const [least, most] = [Math.min(1, ...rows.map(({ low }) => low)), Math.max(...rows.map(({ high }) => high))];
  /** @param {number} ratio */
  const xOf = (ratio) => LABELS_WIDTH + Math.round(DOUBLING_WIDTH * Math.log2(ratio / least));
  const [width, height] = [xOf(most) + MARGIN, ROW_HEIGHT * (rows.length + 1)];
  const bars = rows.flatMap(({ label, low, high, figure }, i) => {
    const y = ROW_HEIGHT * (i + 1);
    /** @type {(from: number, to: number, colour: string) => string} */
    const bar = (from, to, colour) =>
      `<rect x="${xOf(from)}" y="${y - 12}" width="${Math.max(2, xOf(to) - xOf(from))}" height="15" fill="${colour}" />`;
    return [
      `<text x="${LABELS_WIDTH - 8}" y="${y}" text-anchor="end">${escapeXml(label)}</text>`,
      ...(low < 1 ? [bar(low, Math.min(high, 1), LOSS)] : []),
      ...(high >= 1 ? [bar(Math.max(low, 1), high, WIN)] : []),
      `<text x="${xOf(high) + 8}" y="${y}">${figure}</text>`,
    ];
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">
  <title>Tensorweft's speed as a multiple of each peer's, on a logarithmic scale. The line marks equal speed.</title>
  <rect width="${width}" height="${height}" fill="white" />
  ${bars.join('\n  ')}
  <path d="M${xOf(1)} 4V${height - 4}" stroke="black" stroke-dasharray="3" />
</svg>
`;
}
