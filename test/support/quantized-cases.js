// Quantised products against plain loops. The numbers are chosen so that every step is exact, in any order.

/** [bits, group size, rows, columns, depth, dtype of the scales], around the edges of every tile, block and task. */
const CASES = [
  [4, 32, 1, 67, 576, 'float32'],
  [4, 32, 3, 5, 32, 'float16'],
  [4, 32, 4, 8, 96, 'bfloat16'],
  [4, 64, 1, 130, 192, 'bfloat16'],
  [4, 160, 7, 73, 160, 'float32'],
  [4, 32, 261, 21, 64, 'float16'],
  [8, 32, 1, 9, 224, 'float16'],
  [8, 128, 2, 66, 256, 'float32'],
  [8, 32, 13, 70, 96, 'bfloat16'],
  [8, 16, 1, 33, 48, 'float32'],
  [8, 16, 6, 11, 80, 'float32'],
  [8, 48, 2, 9, 96, 'float16'],
  [8, 200, 1, 301, 200, 'float16'],
  [8, 36, 7, 9, 36, 'float32'],
  [4, 32, 2, 523, 64, 'float32'],
  [8, 12, 5, 19, 24, 'float32'],
  [2, 48, 5, 9, 528, 'bfloat16'],
  [4, 8, 3, 70, 40, 'bfloat16'],
  [4, 8, 6, 10, 40, 'float16'],
  [2, 32, 2, 12, 64, 'float32'],
];

/** A description of each case that differs from the loops. */
export function quantizedFailures(tw, device) {
  let state = 1;
  const below = (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const list = (length, item) => Array.from({ length }, (_, i) => item(i));

  return CASES.filter(([bits, groupSize, rows, columns, depth, dtype]) =>
    tw.scope(() => {
      // The first weight row has the largest codes, and the first input row the largest values: the worst for overflow.
      const codes = list(columns * depth, (i) => (i < depth ? 2 ** bits - 1 : below(2 ** bits)));
      const scales = list(codes.length / groupSize, () => [1, -1, 0.5][below(3)]);
      const offsets = list(scales.length, () => below(9) - 4);
      // With ±127 in each block of 16, rounding the input to 8 bits changes nothing.
      const input = list(rows * depth, (i) => (i < depth ? 127 : i % 16 === 5 ? -127 : below(255) - 127));
      const bias = list(columns, () => below(5));

      const perWord = 32 / bits;
      const words = new Uint32Array(codes.length / perWord);
      for (const [i, code] of codes.entries()) words[Math.floor(i / perWord)] |= code << ((i % perWord) * bits);
      const values = codes.map(
        (code, i) => code * scales[Math.floor(i / groupSize)] + offsets[Math.floor(i / groupSize)],
      );
      const expected = list(rows * columns, (i) => {
        const [row, column] = [Math.floor(i / columns), i % columns];
        let sum = bias[column];
        for (let k = 0; k < depth; k++) sum += input[row * depth + k] * values[column * depth + k];
        return sum;
      });

      const matrix = (data, dtype) => tw.tensor(data, { dtype, device }).view(columns, -1);
      const weight = new tw.QuantizedTensor({
        codes: matrix(words, 'uint32'),
        scales: matrix(scales, dtype),
        offsets: matrix(offsets, dtype),
        bits,
      });
      const x = tw.tensor(input, { device }).view(rows, depth);
      const product = tw.nn.functional.linear(x, weight, tw.tensor(bias, { device }));
      const differs = (tensor, numbers) => tensor.toTypedArray().some((value, i) => value !== numbers[i]);
      return differs(weight.dequantize(), values) || differs(product, expected) || product.numel() !== expected.length;
    }),
  ).map(String);
}
