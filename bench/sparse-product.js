// The threaded side of sparse.js: one product for each line of input, of the matrices in the current folder.
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import * as tw from 'tensorweft';

await tw.init({ wasm: readFileSync(process.argv[2]) });
const [starts, columns] = ['starts', 'columns'].map((name) => tw.frombuffer(readFileSync(name), 'int32'));
const [values, elements] = ['values', 'dense'].map((name) => tw.frombuffer(readFileSync(name), 'float32'));
const side = starts.numel() - 1;
const matrix = tw.sparseCsrTensor(starts, columns, values, [side, side]);
const dense = elements.view(side, -1);

for await (const request of createInterface(process.stdin)) {
  const product = matrix.matmul(dense);
  if (request === 'save') writeFileSync('result', product.toTypedArray());
  product.dispose();
  console.log();
}
