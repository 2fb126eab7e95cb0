// Draws the headline figures as a bar chart.

const [LABELS_WIDTH, BARS_WIDTH, ROW_HEIGHT] = [440, 400, 22];

/** @param {string} text */
const escapeXml = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** @param {{ label: string, ratio: number }[]} rows */
export function barChart(rows) {
  const scale = BARS_WIDTH / Math.max(...rows.map(({ ratio }) => ratio));
  const [width, height] = [LABELS_WIDTH + BARS_WIDTH + 60, ROW_HEIGHT * (rows.length + 1)];
  const bars = rows.map(({ label, ratio }, i) => {
    const [y, length] = [ROW_HEIGHT * (i + 1), Math.round(ratio * scale)];
    return `  <text x="${LABELS_WIDTH - 8}" y="${y}" text-anchor="end">${escapeXml(label)}</text>
  <rect x="${LABELS_WIDTH}" y="${y - 12}" width="${length}" height="15" fill="${ratio < 1 ? '#c2571a' : '#2b6cb0'}" />
  <text x="${LABELS_WIDTH + length + 6}" y="${y}">${ratio.toFixed(1)}×</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">
  <title>Tensorweft's speed as a multiple of each peer's. The line marks equal speed.</title>
  <rect width="${width}" height="${height}" fill="white" />
${bars.join('\n')}
  <path d="M${LABELS_WIDTH + Math.round(scale)} 4V${height - 4}" stroke="black" stroke-dasharray="3" />
</svg>
`;
}
