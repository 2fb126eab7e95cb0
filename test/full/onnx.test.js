import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { cache } from '../../scripts/lib/shell.js';
import { usePage } from '../support/browser.js';
import { values } from '../support/onnx-builder.js';
import { exportedModel } from '../support/onnx-models.js';
import { peerOutputs } from '../support/onnx-peer.js';

const MINUTES = 60_000;

/**
 * How a model's outputs differ from PyTorch's, over some samples: the largest error as a share of the largest value,
 * and the least cosine between them. The last sample is run again after a warm-up, which compiles it.
 */
async function compare(tw, { folder, samples, ...options }) {
  const { loadSafetensors } = await import('tensorweft/io');
  const { loadOnnx } = await import('tensorweft/onnx');
  const model = await loadOnnx(`${folder}/model.onnx`, options);
  let [error, cosine] = [0, 1];
  for (const [index, sample] of [...samples, samples.at(-1)].entries()) {
    const [feeds, expected] = await Promise.all(
      ['inputs', 'outputs'].map((side) => loadSafetensors(`${folder}/${side}-${sample}.safetensors`)),
    );
    if (index === samples.length) await model.warmup(feeds);
    tw.scope(() => {
      for (const [name, output] of Object.entries(model.run(feeds))) {
        const [got, right] = [output.to('cpu').flatten(), expected[name].flatten()];
        if (String(output.shape) !== String(expected[name].shape)) throw new Error(`${name} has shape ${output.shape}`);
        error = Math.max(error, got.sub(right).abs().amax().div(right.abs().amax()).item());
        cosine = Math.min(cosine, tw.nn.functional.cosineSimilarity(got, right, 0).item());
      }
    });
  }
  model.dispose();
  return { error, cosine };
}

/** The cosine between ONNX Runtime's only output and PyTorch's. */
async function peerCosine(folder, sample) {
  const inputs = Object.entries(await loadSafetensors(`${folder}/inputs-${sample}.safetensors`));
  const feeds = Object.fromEntries(inputs.map(([name, x]) => [name, values(x.dtype, [...x.toTypedArray()], x.shape)]));
  const [got] = Object.values(await peerOutputs(Uint8Array.from(readFileSync(`${folder}/model.onnx`)), feeds));
  const [right] = Object.values(await loadSafetensors(`${folder}/outputs-${sample}.safetensors`));
  return tw.nn.functional.cosineSimilarity(tw.tensor(got.data), right.flatten(), 0).item();
}

const inPage = usePage({ files: { '/models/': join(cache, 'onnx') } });
beforeAll(() => tw.init());

async function onDevice(device, name, exporter, options) {
  const folder = await exportedModel(name, exporter);
  if (device === 'cpu') return compare(tw, { folder, ...options });
  return inPage(compare, { folder: `/models/${name}-${exporter}`, device, ...options });
}

const bothExporters = (name, samples) => ['torchscript', 'dynamo'].map((exporter) => [name, exporter, samples]);

describe.each(['cpu', 'webgl'])("on '%s'", (device) => {
  // A batch of two images is left to the CPU, as a software renderer is slow.
  const images = device === 'cpu' ? [0, 1] : [1];

  test.each([
    ['minilm', 'hub', [0, 1]],
    ...bothExporters('resnet18', images),
    ...bothExporters('mobilenet_v2', images),
    ...bothExporters('vit', images),
    ...bothExporters('gpt2', [1, 0, 2]),
  ])(
    "%s from %s gives PyTorch's results",
    async (name, exporter, samples) =>
      expect((await onDevice(device, name, exporter, { samples })).error).toBeLessThan(1e-4),
    15 * MINUTES,
  );

  // One rounding that falls the other way changes every later layer, so two runtimes agree only in what they lose.
  test('quantised minilm is as near to PyTorch as it is in ONNX Runtime', async () => {
    const { cosine } = await onDevice(device, 'minilm', 'hub-quantised', { samples: [1] });
    expect(1 - cosine).toBeLessThan(1.2 * (1 - (await peerCosine(await exportedModel('minilm', 'hub-quantised'), 1))));
  });
});

test.each([
  ['minilm', 'hub'],
  ['resnet18', 'torchscript'],
])("%s in float16 is close to PyTorch's results", async (name, exporter) => {
  expect((await onDevice('webgl', name, exporter, { samples: [1], precision: 'float16' })).error).toBeLessThan(1e-2);
});

test('the example finds a passage by its meaning', () => {
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  const passages = ['Knead the dough, and let it rise.', 'The train leaves\nat noon.', 'A spaniel needs daily walks.'];
  writeFileSync(join(folder, 'notes.txt'), passages.join('\n\n'));
  const search = (question) =>
    execFileSync(process.execPath, ['examples/search/main.js', join(folder, 'notes.txt'), question, '--top', '1'], {
      encoding: 'utf8',
    });
  expect(search('exercise for my dog')).toMatch(/^0\.\d\d {2}line 6: A spaniel/);
  expect(search('railway timetable')).toMatch(/line 3: The train leaves at noon.\n$/);
  rmSync(folder, { recursive: true });
});
