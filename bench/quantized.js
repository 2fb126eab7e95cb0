// Products with 8- and 4-bit weights, against LiteRT.js, from a typed array in to a typed array out.
import * as tw from 'tensorweft';
import { liteRt } from '../scripts/lib/litert.js';
import { compare, randomValues } from './harness.js';
import { fullyConnectedModel, SCALE } from './litert-layer.js';

/** @import { Contender } from './harness.js' */
/** @typedef {{ bits: tw.Bits, groupSize: number }} Format */

const [DEPTH, COLUMNS] = [2048, 2048];

/** LiteRT has groups within a row only in 4 bits. @type {[label: string, Format][]} */
const FORMATS = [
  ['8 bits, a scale for each row', { bits: 8, groupSize: DEPTH }],
  ['4 bits, a scale for each row', { bits: 4, groupSize: DEPTH }],
  ['4 bits, groups of 32', { bits: 4, groupSize: 32 }],
];

/** @type {(codes: Uint8Array, input: Float32Array, rows: number, format: Format) => Contender} */
function ourProduct(codes, input, rows, { bits, groupSize }) {
  // Flipping the sign bit of each code makes it unsigned.
  const words = new Uint32Array(codes.map((byte) => byte ^ (bits === 8 ? 0x80 : 0x88)).buffer);
  const groups = [COLUMNS, DEPTH / groupSize];
  const weight = new tw.QuantizedTensor({
    codes: tw.tensor(words).view(COLUMNS, -1),
    scales: tw.full(groups, SCALE),
    offsets: tw.full(groups, -SCALE * 2 ** (bits - 1)),
    bits,
  });
  const multiply = () => tw.nn.functional.linear(tw.tensor(input, { shape: [rows, DEPTH] }), weight);
  const values = () => tw.scope(() => /** @type {Float32Array} */ (multiply().toTypedArray()));
  return { name: 'Tensorweft', run: values, values };
}

/** @type {(peer: any, codes: Uint8Array, input: Float32Array, rows: number, format: Format) => Promise<Contender>} */
async function peerProduct({ loadAndCompile, Tensor }, codes, input, rows, format) {
  const model = await loadAndCompile(fullyConnectedModel(codes, [rows, DEPTH, COLUMNS], format), {
    accelerator: 'wasm',
  });
  async function values() {
    const x = new Tensor(input, [rows, DEPTH]);
    const [y] = await model.run([x]);
    const result = y.toTypedArray();
    for (const tensor of [x, y]) tensor.delete();
    return result;
  }
  return { name: 'LiteRT.js', isPeer: true, run: values, values };
}

/** @type {import('./harness.js').Suite} */
export async function* quantizedProducts() {
  const peer = await liteRt(tw.info().binary.startsWith('relaxed'));
  for (const [label, format] of FORMATS) {
    const codes = Uint8Array.from(randomValues([COLUMNS, (DEPTH * format.bits) / 8]), (draw) => 128 + 128 * draw);
    for (const rows of [1, 128]) {
      // The two round their inputs differently, but both keep zeros and ones exact.
      const input = randomValues([rows, DEPTH]).map((draw) => Number(draw > 0));
      const contenders = [ourProduct(codes, input, rows, format), await peerProduct(peer, codes, input, rows, format)];
      const turns = rows > 1 ? { warmUps: 5, rounds: 21 } : { warmUps: 300, rounds: 301 };
      yield compare(`${label}, ${rows} × ${DEPTH} × ${COLUMNS}`, contenders, { ...turns, target: 1.1 });
    }
  }
}
