import { writeFileSync } from 'node:fs';
import { unzipSync, zipSync } from 'fflate';
import * as tw from 'tensorweft';
import { loadTorch } from 'tensorweft/io';
import { near } from '../support/devices.js';
import { errorLike, fileNamed, refusal, useFolder } from '../support/files.js';
import { TORCH_FILES, tensorsOf, torchContents, torchFile } from '../support/torch-files.js';

beforeAll(() => tw.init());
const inFolder = useFolder();

test.each(TORCH_FILES.filter(({ expected }) => expected))(
  '$name loads as PyTorch saved it',
  async ({ bytes, expected }) => {
    const before = tw.memory().cpu;
    const loaded = await loadTorch(bytes);
    expect(tw.scope(() => torchContents(loaded))).toEqual(expected);
    for (const tensor of tensorsOf(loaded)) tensor.dispose();
    expect(tw.memory().cpu).toEqual(before);
  },
);

test('views share their storage, and keep their strides', async () => {
  const { whole, again, permuted, sliced } = await loadTorch(torchFile('views').bytes);
  whole.zero_();
  expect([again === whole, permuted.stride(), sliced.any().item()]).toEqual([true, [1, 12, 4], 0]);
});

test('a complex parameter loads, with its strides', async () => {
  const z = await loadTorch(torchFile('complex').bytes);
  expect([z.dtype, z.stride(), z.requiresGrad]).toEqual(['complex64', [1, 2], true]);
  expect([...z.toTypedArray()]).toEqual([1, 2, 4, 0, 0, 3, 5, -6]);
});

test('a path loads, in a dtype, with progress', async () => {
  writeFileSync(inFolder('model.pth'), torchFile('a state dict').bytes);
  const progress = [];
  const state = await loadTorch(inFolder('model.pth'), { dtype: 'float16', onProgress: (each) => progress.push(each) });
  const net = new tw.nn.Sequential(new tw.nn.Linear(2, 3), new tw.nn.BatchNorm1d(3));
  net.loadStateDict(state, { assign: true });
  expect([net[0].weight.dtype, net[1].num_batches_tracked.dtype]).toEqual(['float16', 'int64']);
  expect(progress.at(-1)).toEqual({ loaded: 92, total: 92 });
});

test('an abort between two tensors leaves neither', async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: ({ loaded }) => loaded > 30 && controller.abort('enough') };
  expect(await refusal(() => loadTorch(torchFile('a state dict').bytes, options))).toBe('enough');
});

test.each(['AdamW', 'SGD', 'NAdam'])("training goes on from PyTorch's checkpoint of %s", async (name) => {
  const checkpoint = await loadTorch(torchFile(`a checkpoint of ${name}`).bytes);
  const net = new tw.nn.Linear(2, 2);
  const optimizer = new tw.optim[name](net.parameters());
  net.loadStateDict(checkpoint.model);
  optimizer.loadStateDict(checkpoint.optimizer);
  for (let step = 0; step < 3; step++) {
    optimizer.zeroGrad();
    net
      .forward(tw.tensor([1, -2, 0.5, 3]).view(2, 2))
      .sin()
      .sum()
      .backward();
    optimizer.step();
  }
  expect([net.weight.tolist(), optimizer.paramGroups[0].initialLr]).toEqual([near(checkpoint.later, 5), 0.1]);
  expect(() => new tw.optim.Adamax(net.parameters()).loadStateDict(checkpoint.optimizer)).toThrow(/missing keys/);
});

/** An archive whose pickle is these opcodes. */
const pickled = (opcodes) => zipSync({ 'a/data.pkl': Buffer.from(`\x80\x02${opcodes}.`, 'latin1') }, { level: 1 });

function changed(name, change) {
  const files = Object.entries(unzipSync(torchFile(name).bytes)).map(([path, bytes]) => [
    path,
    change(path, Buffer.from(bytes)),
  ]);
  return zipSync(Object.fromEntries(files.filter(([, bytes]) => bytes)));
}

/** Swaps some opcodes in the pickle of a tensor of shape [2, 3, 4]. */
const editing = (from, to) =>
  changed('one tensor', (path, bytes) =>
    path.endsWith('.pkl') ? Buffer.from(bytes.toString('latin1').replace(from, to), 'latin1') : bytes,
  );

function claimingPickleOf(size) {
  const bytes = Buffer.from(pickled('N'));
  bytes.writeUInt32LE(size, bytes.indexOf('PK\x01\x02') + 24);
  return bytes;
}

const refused = (name) => torchFile(name).bytes;

test.each([
  ['UNSUPPORTED', /needs "posix.getcwd", but only tensors and plain containers/, refused('a call')],
  ['UNSUPPORTED', /"torch.nn.modules.linear.Linear".*save its state_dict/, refused('a whole model')],
  ['UNSUPPORTED', /"argparse.Namespace"/, refused('a namespace')],
  ['UNSUPPORTED', /"numpy.*convert NumPy values/, refused('a NumPy number')],
  ['UNSUPPORTED', /resolve_conj/, refused('a conjugated view')],
  ['UNSUPPORTED', /negated view/, refused('a negated view')],
  ['UNSUPPORTED', /layout 'torch.sparse_csc'/, refused('CSC')],
  ['UNSUPPORTED', /TorchScript/, refused('TorchScript')],
  ['INVALID_FILE', /use loadSafetensors/, fileNamed('each dtype', 'loadSafetensors')],
  ['INVALID_FILE', /use loadNpz/, fileNamed('each dtype', 'loadNpz')],
  ['INVALID_FILE', /Git LFS pointer/, Buffer.from('version https://git-lfs.github.com/spec/v1\n')],
  ['INVALID_FILE', /not written by torch.save/, Buffer.from('\x80\x04N.', 'latin1')],
  ['INVALID_FILE', /cut short/, refused('views').subarray(0, 900)],
  ['INVALID_FILE', /storage '0' is missing/, changed('one tensor', (path, bytes) => !path.endsWith('/0') && bytes)],
  [
    'INVALID_FILE',
    /call of torch._utils._rebuild_tensor_v2 that is not valid/,
    editing('K\x02K\x03K\x04', 'K\x03K\x03K\x04'),
  ],
  ['LIMIT_EXCEEDED', /at most 12 dimensions and/, editing('K\x02K\x03K\x04', 'J\xff\xff\xff\x7fK\x03K\x04')],
  ['LIMIT_EXCEEDED', /nested over 100 deep/, pickled(`N${'\x85'.repeat(101)}`)],
  ['LIMIT_EXCEEDED', /holds itself/, pickled(']q\x00h\x00a')],
  ['LIMIT_EXCEEDED', /over 8388608 values/, pickled('N'.repeat(2 ** 23 + 1))],
  ['LIMIT_EXCEEDED', /pickle claims 100000001 bytes/, claimingPickleOf(100_000_001)],
])('%s %s', async (code, message, bytes) => {
  expect(await refusal(() => loadTorch(bytes))).toEqual(errorLike(code, message));
});

test('a container that is shared at every level is built once', async () => {
  let level = await loadTorch(pickled(`Nq\x00${'h\x00\x86q\x00'.repeat(100)}`));
  for (let depth = 0; depth < 100; depth++) level = level[0] === level[1] ? level[0] : undefined;
  expect(level).toBeNull();
});
