// Real models as ONNX Runtime's optimisers and quantisers rewrite them, against its own results for those files.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { loadOnnx } from 'tensorweft/onnx';
import { run } from '../../scripts/lib/shell.js';
import { onnxRuntimePython } from '../../scripts/lib/toolchain.js';
import { values } from '../support/onnx-builder.js';
import { exportedModel } from '../support/onnx-models.js';
import { peerOutputs } from '../support/onnx-peer.js';

const MINUTES = 60_000;
/** The least cosine between the results. Where activations are quantised, one rounded the other way changes the rest. */
const [EXACT, QUANTISED] = [0.999999, 0.995];

const scratch = mkdtempSync(join(tmpdir(), 'optimised-'));
beforeAll(() => tw.init());
afterAll(() => rmSync(scratch, { recursive: true }));

test.each([
  ['minilm', 'hub', 'bert', 'Attention BiasGelu EmbedLayerNormalization SkipLayerNormalization', EXACT],
  ['minilm', 'hub', 'bert-multi-head', 'MultiHeadAttention', EXACT],
  ['minilm', 'hub', 'bert-dynamic', 'QAttention QEmbedLayerNormalization', QUANTISED],
  ['minilm', 'hub', 'bnb4', 'MatMulBnb4', EXACT],
  ['minilm', 'hub', 'q4-with-tables', 'GatherBlockQuantized MatMulNBits', EXACT],
  ['minilm', 'hub-quantised', 'extended', 'DynamicQuantizeMatMul FusedMatMul MatMulIntegerToFloat', QUANTISED],
  ['resnet18', 'static', 'extended', 'FusedConv', EXACT],
  ['resnet18', 'static', 'qoperator', 'QGemm QLinearAdd QLinearConv QLinearGlobalAveragePool', QUANTISED],
  ['resnet18', 'static', 'qdq', 'DequantizeLinear', QUANTISED],
  ['resnet18', 'static', 'qdq-16', 'com.microsoft', QUANTISED],
])(
  '%s (%s) after %s, with %s, agrees with ONNX Runtime',
  async (name, exporter, recipe, operators, leastCosine) => {
    const [folder, path] = [await exportedModel(name, exporter), join(scratch, 'model.onnx')];
    run(await onnxRuntimePython(), ['-B', 'test/oracle/onnx_optimise.py', join(folder, 'model.onnx'), recipe, path]);
    const file = readFileSync(path);
    expect(operators.split(' ').filter((op) => !file.includes(op))).toEqual([]);

    const model = await loadOnnx(path);
    const feeds = await loadSafetensors(join(folder, 'inputs-0.safetensors'));
    const plain = Object.entries(feeds).map(([key, x]) => [key, values(x.dtype, [...x.toTypedArray()], x.shape)]);
    const [[output, { data, shape }]] = Object.entries(
      await peerOutputs(Uint8Array.from(file), Object.fromEntries(plain)),
    );
    const got = model.run(feeds)[output];
    expect(got.shape).toEqual(shape);
    const cosine = tw.nn.functional.cosineSimilarity(got.flatten().double(), tw.tensor(data, 'float64'), 0).item();
    expect(cosine).toBeGreaterThan(leastCosine);
    model.dispose();
  },
  2 * MINUTES,
);
