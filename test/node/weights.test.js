// Loading weights with one copy, and the quantised weights of modules.
import * as tw from 'tensorweft';
import { loadSafetensors, loadSparseNpz, saveSafetensors, saveSparseNpz } from 'tensorweft/io';
import { contents, errorLike, refusal, useFolder } from '../support/files.js';

const { nn } = tw;
const { skipInit } = nn.utils;
const inFolder = useFolder();

beforeAll(() => tw.init());

const bytesInUse = () => tw.memory().cpu.bytes;
const dtypesOf = (state) => Object.values(state).map(({ dtype }) => dtype);
const isQuantized = ({ weight }) => weight instanceof tw.QuantizedTensor;

/** What `body` adds to the memory in use, once its temporary tensors are gone. */
function growth(body) {
  const before = bytesInUse();
  tw.scope(() => void body());
  return bytesInUse() - before;
}

class Tied extends nn.Module {
  table = new nn.Embedding(8, 32);
  head = new nn.Linear(32, 8, false);

  constructor() {
    super();
    this.head.weight.dispose();
    this.head.weight = this.table.weight;
  }
}

describe('loadSafetensors', () => {
  const mixed = () => {
    const values = tw.tensor([1.5, -2]);
    return {
      brain: values.bfloat16(),
      half: values.half(),
      single: values,
      double: values.double(),
      count: values.int(),
    };
  };

  test.each([
    [undefined, ['float32', 'float16', 'float32', 'float64']],
    ['auto', ['bfloat16', 'float16', 'float32', 'float64']],
    ...['float16', 'bfloat16', 'float32', 'float64'].map((dtype) => [dtype, Array(4).fill(dtype)]),
  ])('with the dtype %s', async (dtype, expected) => {
    const state = await loadSafetensors(await saveSafetensors(mixed()), { dtype });
    expect(dtypesOf(state)).toEqual([...expected, 'int32']);
    expect(Object.values(state).map((each) => each.tolist())).toEqual([...Array(4).fill([1.5, -2]), [1, -2]]);
  });

  test('converts a large tensor a piece at a time', async () => {
    const weight = tw.randn(1500, 2001);
    const file = await saveSafetensors({ weight });
    const before = bytesInUse();
    let peak = 0;
    const onProgress = () => {
      peak = Math.max(peak, bytesInUse() - before);
    };
    const state = await loadSafetensors(file, { dtype: 'bfloat16', onProgress });
    expect(peak).toBeLessThan(0.6 * file.length);
    expect(state.weight.eq(weight.bfloat16()).all().item()).toBe(1);
    const cut = new Blob([file.subarray(0, -1)]).stream();
    expect(await refusal(() => loadSafetensors(cut, { dtype: 'float16' }))).toEqual(errorLike('INVALID_FILE', /ends/));
  });

  test('loads only the named tensors, whatever the others are', async () => {
    const file = Buffer.from(await saveSafetensors(mixed()));
    file.write('"F4" ', file.indexOf('"F64"'));
    const reports = [];
    const state = await loadSafetensors(file, { names: ['count', 'half'], onProgress: (each) => reports.push(each) });
    expect(contents(state)).toEqual({
      half: { dtype: 'float16', values: [1.5, -2] },
      count: { dtype: 'int32', values: [1, -2] },
    });
    expect(reports.at(-1)).toEqual({ loaded: 12, total: 12 });
    expect(await refusal(() => loadSafetensors(file))).toEqual(errorLike('UNSUPPORTED', /'double'/));
  });

  test('finds the named tensors between large ones in a file on disk', async () => {
    const [path, large] = [inFolder('gaps.safetensors'), tw.ones(700_001)];
    await saveSafetensors({ a: large, b: tw.tensor([2.5]), c: large, d: tw.arange(300_000).float(), e: large }, path);
    const { b, d } = await loadSafetensors(path, { names: ['b', 'd'] });
    expect([b.tolist(), tw.equal(d, tw.arange(300_000).float())]).toEqual([[2.5], true]);
  });

  test('opens only the shards that hold the named tensors', async () => {
    const index = inFolder('model.safetensors.index.json');
    await saveSafetensors(mixed(), index, { maxShardSize: 8 });
    const opened = [];
    const shards = (name) => opened.push(name) && inFolder(name);
    const state = await loadSafetensors(index, { names: ['brain', 'count'], dtype: 'auto', shards });
    expect([Object.keys(state), dtypesOf(state), opened.length]).toEqual([
      ['brain', 'count'],
      ['bfloat16', 'int32'],
      2,
    ]);
    for (const source of [index, inFolder(opened[0])]) {
      const error = await refusal(() => loadSafetensors(source, { names: ['brain', 'other'] }));
      expect(error).toEqual(errorLike('INVALID_ARGUMENT', /no tensor 'other'/));
    }
    expect(await refusal(() => loadSafetensors(index, { dtype: 'int8' }))).toEqual(
      errorLike('INVALID_ARGUMENT', /'auto'/),
    );
  });
});

describe('bfloat16', () => {
  test('is a dtype of modules, and prints as a float', () => {
    const layer = new nn.Linear(2, 2, { dtype: 'bfloat16' });
    expect(dtypesOf(layer.stateDict())).toEqual(['bfloat16', 'bfloat16']);
    expect(dtypesOf(layer.to('float32').stateDict())).toEqual(['float32', 'float32']);
    expect(String(tw.tensor([1.5, Number.NaN]).bfloat16())).toBe("tensor([1.5000,    nan], dtype='bfloat16')");
  });

  test('is an image from 0 to 1', async () => {
    expect([...(await tw.toPixels(tw.ones(1, 1).bfloat16())).data]).toEqual([255, 255, 255, 255]);
  });

  test('is converted on saving, and widened for SciPy', async () => {
    const matrix = tw.eye(2).bfloat16();
    expect((await loadSafetensors(await saveSafetensors({ matrix }, { dtype: 'float16' }))).matrix.dtype).toBe(
      'float16',
    );
    const sparse = await loadSparseNpz(await saveSparseNpz(matrix.toSparse()));
    expect([sparse.dtype, sparse.toDense().tolist()]).toEqual(['float32', matrix.tolist()]);
  });

  test("is too coarse for an optimiser's saved numbers", async () => {
    const optimizer = new tw.optim.SGD(new nn.Linear(1, 1).parameters());
    const state = await loadSafetensors(await saveSafetensors(optimizer.stateDict()), { dtype: 'bfloat16' });
    expect(() => optimizer.loadStateDict(state)).toThrow(/rounded to bfloat16/);
  });
});

describe('skipInit', () => {
  test('takes no memory and no random numbers, even for a model that would not fit', () => {
    const random = tw.getRngState().tolist();
    let model;
    const grown = growth(() => {
      model = skipInit(nn.Transformer, 8192, 8, 2, 2, 32768).to('bfloat16');
      model.stateDict();
      nn.quantize(model);
    });
    expect(grown).toBeLessThan(1000);
    expect(tw.getRngState().tolist()).toEqual(random);
    expect(model.encoder.layers[1].linear1.weight.shape).toEqual([32768, 8192]);
    expect(model.encoder.norm.weight.dtype).toBe('bfloat16');
  });

  test("drops the values that a constructor gives parameters, and keeps its buffers'", () => {
    class Custom extends nn.Module {
      layer = new nn.Linear(100, 100);
      gain = new nn.Parameter(tw.ones(1000));
      steps = new nn.Buffer(tw.arange(3), false);

      constructor(scale) {
        super();
        nn.init.orthogonal_(this.layer.weight);
        tw.noGrad(() => this.layer.bias.mul_(scale).narrow(0, 0, 50).fill_(1));
      }

      forward(x) {
        return this.layer.forward(x);
      }
    }
    let model;
    const grown = growth(() => {
      model = skipInit(Custom, 2);
    });
    expect(grown).toBeLessThan(100);
    expect(model.steps.tolist()).toEqual([0, 1, 2]);
    expect(model.forward(tw.ones(100)).isnan().all().item()).toBe(1);
  });

  test('gives a parameter memory when it is written', () => {
    const layer = skipInit(nn.Linear, 2, 2);
    nn.init.eye_(layer.weight);
    tw.noGrad(() => layer.bias.setAt(0, 5).at(1).fill_(7));
    layer.forward(tw.ones(2)).sum().backward();
    new tw.optim.SGD(layer.parameters(), 1).step();
    expect(layer.forward(tw.tensor([1, 0])).tolist()).toEqual([4, 5]);

    const [source, copy] = [new nn.LSTM(3, 4), skipInit(nn.LSTM, 3, 4)];
    copy.loadStateDict(source.stateDict());
    expect(contents(copy.stateDict())).toEqual(contents(source.stateDict()));
  });

  test('refuses what is not a class of modules, and ends when a constructor throws', () => {
    expect(() => skipInit(new nn.ReLU())).toThrow(errorLike('INVALID_ARGUMENT', /class of modules/));
    expect(() => skipInit(nn.Linear, -1, 2)).toThrow(/inFeatures/);
    expect(new nn.LayerNorm(2).weight.tolist()).toEqual([1, 1]);
  });
});

describe('loadStateDict with assign', () => {
  test('shares the tensors and takes their dtypes, while members and ties stay', () => {
    const model = skipInit(Tied);
    const { weight } = model.table;
    const source = tw.ones(8, 32).bfloat16();
    expect(growth(() => model.loadStateDict({ 'table.weight': source }, { assign: true }))).toBeLessThanOrEqual(0);
    source.mul_(2).dispose();
    expect(model.head.weight).toBe(weight);
    expect([weight.dtype, weight.requiresGrad]).toEqual(['bfloat16', true]);
    expect(model.head.forward(tw.ones(32)).tolist()).toEqual(Array(8).fill(64));
    expect(() => model.loadStateDict({ 'table.weight': weight })).toThrow(/missing keys: head.weight/);
    expect(() => model.loadStateDict({}, { assign: true })).toThrow(/missing keys: table.weight, head.weight/);
  });

  test('is seen by compiled functions and by gradients', () => {
    const layer = new nn.Linear(32, 1, false);
    const compiled = tw.compile((x) => tw.noGrad(() => layer.forward(x)));
    const x = tw.ones(32);
    const ones = tw.ones(1, 32);
    for (const [weight, sum] of [
      [ones, 32],
      [ones.mul(2), 64],
      [tw.quantize(ones.mul(3)), 96],
      [tw.quantize(ones.mul(4)), 128],
      [ones.half(), 32],
    ]) {
      layer.loadStateDict({ weight }, { assign: true });
      for (let call = 0; call < 3; call++) expect(compiled(x).item()).toBeCloseTo(sum, 3);
    }
    layer.forward(x).backward();
    layer.loadStateDict({ weight: ones }, { assign: true });
    layer.forward(x).backward();
    expect(contents(layer.weight.grad)).toEqual(contents(ones));
  });

  test('changes nothing if any tensor does not fit', () => {
    const layer = new nn.Linear(32, 2);
    const state = { weight: tw.quantize(tw.ones(2, 32)), bias: tw.arange(2) };
    expect(() => layer.loadStateDict(state, { assign: true })).toThrow(/bias is int64, but must be floating/);
    expect(() => layer.loadStateDict({ weight: tw.quantize(tw.ones(2, 64)) }, false, true)).toThrow(/\[2, 64\]/);
    expect(isQuantized(layer)).toBe(false);
  });
});

describe('nn.quantize', () => {
  test('frees each float weight, and quantises a tied one once', () => {
    const model = tw.scope(() => new Tied());
    // 8 rows go from 128 bytes to 16 of codes, a scale and an offset.
    expect(growth(() => nn.quantize(model))).toBe(8 * (24 - 128));
    expect(model.parameters()).toEqual([]);
    expect(Object.keys(model.head.stateDict())).toEqual(
      ['codes', 'scales', 'offsets', 'format'].map((part) => `weight.${part}`),
    );
    expect(nn.quantize(model, { bits: 8 }).to('float16').head.weight).toMatchObject({
      bits: 4,
      scales: { dtype: 'float32' },
    });
  });

  test('leaves alone the weights that it cannot or may not replace', () => {
    const model = new nn.ModuleDict({
      plain: new nn.Linear(32, 2),
      uneven: new nn.Linear(48, 2),
      empty: new nn.Linear(32, 0),
      renormed: new nn.Embedding(2, 32, { maxNorm: 1 }),
      norm: new nn.LayerNorm([2, 32]),
      tiedToNorm: new nn.Linear(32, 2),
      tied: new Tied(),
    });
    model.tiedToNorm.weight = model.norm.weight;
    nn.quantize(model, { filter: (module, name) => module instanceof nn.Module && name !== 'tied.head' });
    expect(model.namedModules().flatMap(([name, module]) => (isQuantized(module) ? [name] : []))).toEqual(['plain']);

    const packed = tw.quantize(tw.randn(2, 32));
    model.renormed.loadStateDict({ weight: packed }, { assign: true });
    expect(model.renormed.weight.tolist()).toEqual(packed.dequantize().tolist());
  });

  test('refuses bad options before it changes anything', () => {
    const layer = new nn.Linear(32, 2);
    for (const options of [{ bits: 3 }, { groupSize: 4 }, { groupSize: 0 }, { filter: 'all' }])
      expect(() => nn.quantize(layer, options)).toThrow(errorLike('INVALID_ARGUMENT', /^nn.quantize/));
    expect(() => nn.quantize(layer.weight)).toThrow(/use tw.quantize/);
    const { weight } = layer;
    nn.quantize(layer);
    expect(() => weight.sum()).toThrow(errorLike('DISPOSED', /nn.quantize/));
  });

  test('a quantised layer rounds the float weights that are copied into it, and copies quantised ones', () => {
    const weight = tw.randn(2, 64);
    const layer = nn.quantize(skipInit(nn.Linear, 64, 2, false), { bits: 8, groupSize: 64 });
    layer.loadStateDict({ weight });
    const packed = tw.quantize(weight, 8, 64);
    const wanted = packed.dequantize().tolist();
    expect(layer.weight.dequantize().tolist()).toEqual(wanted);
    layer.loadStateDict({ weight: packed });
    packed.scales.zero_();
    expect(layer.weight.dequantize().tolist()).toEqual(wanted);
  });

  test('a quantised layer is copied into a stack', () => {
    const layer = nn.quantize(new nn.TransformerEncoderLayer(32, 2, 32, 0));
    const x = tw.randn(3, 32);
    const wanted = layer.forward(layer.forward(x)).tolist();
    const stack = tw.scope(() => new nn.TransformerEncoder(layer, 2));
    layer.dispose();
    expect(stack.forward(x).tolist()).toEqual(wanted);
  });
});

describe('version 1 of the quantised format', () => {
  // Row r of both weights was (column % 16) × (r + 1) - 8: in 4 bits with groups of 16, and in 8 bits from bfloat16.
  const load = () => loadSafetensors('test/fixtures/quantized-v1.safetensors', { dtype: 'auto' });
  const newModel = () => new nn.ModuleDict({ table: skipInit(nn.Embedding, 2, 32), layer: skipInit(nn.Linear, 32, 2) });

  test('loads', async () => {
    const [model, state] = [newModel(), await load()];
    model.loadStateDict(state, { assign: true });
    const rows = [1, 2].map((step) => Array.from({ length: 32 }, (_, column) => (column % 16) * step - 8));
    expect(model.table.forward(tw.arange(2)).tolist()).toEqual(rows);
    expect(model.layer.weight.dequantize().round().add(0).tolist()).toEqual(rows);
    expect(state['table.weight.codes'].at(0, 0).item()).toBe(0x76543210);
    expect(contents(model.stateDict())).toEqual(contents(state));
  });

  test.each([
    ['format', () => tw.tensor([2, 4]), /table.weight is quantised in version 2/],
    ['format', () => tw.tensor([1, 3]), /bits must be/],
    ['format', () => tw.tensor([1, 8]), /has shape \[2, 16\]/],
    ['scales', () => tw.ones(3, 2), /not a quantised matrix/],
    ['offsets', () => null, /lacks its offsets/],
  ])('is refused with other %s', async (part, make, message) => {
    const state = Object.entries({ ...(await load()), [`table.weight.${part}`]: make() }).filter(([, each]) => each);
    const model = newModel();
    expect(() => model.loadStateDict(new Map(state), { strict: false })).toThrow(
      errorLike('INVALID_ARGUMENT', message),
    );
    expect(isQuantized(model.layer)).toBe(false);
  });
});
