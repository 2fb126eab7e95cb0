// Expected values are PyTorch's for the same programs.
import * as tw from 'tensorweft';
import { loadNpy, loadNpz, loadSafetensors, saveNpy, saveNpz, saveSafetensors } from 'tensorweft/io';
import { near } from '../support/devices.js';

beforeAll(() => tw.init());

const c = (real, imag) => new tw.Complex(real, imag);
const partsOf = (z) => [...z.toTypedArray()];
const sample = (options) => tw.tensor([c(1, 2), c(3, -4)], options);
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

test('a complex tensor describes itself in complex elements', () => {
  const z = tw.zeros(2, 3, { dtype: 'complex128' });
  expect([z.shape, z.numel(), z.stride(), z.elementSize(), z.nbytes]).toEqual([[2, 3], 6, [3, 1], 16, 96]);
  expect([z.isComplex(), tw.isComplex(z.real), z.isFloatingPoint(), z.T.isContiguous()]).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect([tw.finfo('complex64').eps, z.mH.shape]).toEqual([2 ** -23, [3, 2]]);
  expect(partsOf(tw.frombuffer(Float32Array.of(1, 2, 3, 4), 'complex64').at(1))).toEqual([3, 4]);
});

test.each([
  [['complex64', [1]], ['float64', [1]], 'complex128'],
  [['complex64', [1]], ['float64', []], 'complex64'],
  [['complex64', [1]], ['int64', [1]], 'complex64'],
  [['float32', [1]], ['complex128', []], 'complex64'],
  [['float64', [1]], ['complex64', []], 'complex128'],
  [['int32', [1]], ['complex128', []], 'complex128'],
  [['float64', []], c(0, 1), 'complex128'],
  [['bool', [1]], c(0, 1), 'complex64'],
  [['float16', [1]], c(0, 1), 'complex64'],
])('%j and %j promote to %s', (first, second, expected) => {
  const [a, b] = [first, second].map((each) => (Array.isArray(each) ? tw.ones(each[1], { dtype: each[0] }) : each));
  const results = [tw.add(a, b), tw.mul(b, a), tw.pow(a, b), tw.where(tw.tensor(true), a, b)];
  expect([tw.resultType(a, b), ...results.map((each) => each.dtype)]).toEqual(Array(5).fill(expected));
});

test('a complex number keeps the precision of a complex128 operand, in gradients too', () => {
  const z = tw.ones([], { dtype: 'complex128', requiresGrad: true });
  const product = z.mul(c(0.1, 0.2)).sub(c(0, 0.2));
  product.real.backward();
  expect([partsOf(product), partsOf(z.grad)]).toEqual([
    [0.1, 0],
    [0.1, -0.2],
  ]);
});

test('ops on numbers alone, and ranges between them, give complex64 tensors', () => {
  const results = [
    tw.neg(c(1, 2)),
    tw.mul(2, c(0, 1)),
    tw.linspace(0, c(2, -4), 3),
    tw.logspace(1, c(0, Math.PI), 2, Math.E),
  ];
  expect(results.map((z) => z.dtype)).toEqual(Array(4).fill('complex64'));
  expect(results.map(partsOf)).toEqual(
    near([
      [-1, -2],
      [0, 2],
      [0, 0, 1, -2, 2, -4],
      [Math.E, 0, -1, 0],
    ]),
  );
});

test('in-place views, out and copies keep a tensor complex', () => {
  const z = sample().unsqueeze_(0).cumsum_(1);
  const out = tw.empty(0, { dtype: 'complex128' });
  tw.mul(z, 2, { out });
  expect([out.shape, partsOf(out), partsOf(z.copy_(tw.tensor([7, 8])))]).toEqual([
    [1, 2],
    [2, 4, 8, -4],
    [7, 0, 8, 0],
  ]);
});

test('a module holds a complex parameter', () => {
  class Filter extends tw.nn.Module {
    weight = new tw.nn.Parameter(tw.zeros(2, { dtype: 'complex64' }));
  }
  for (const assign of [false, true]) {
    const filter = new Filter().to('cpu', 'float64');
    filter.loadStateDict({ weight: sample() }, { assign });
    expect([partsOf(filter.weight), filter.weight.requiresGrad]).toEqual([[1, 2, 3, -4], true]);
  }
  expect(() => new tw.nn.PReLU(2).loadStateDict({ weight: sample() })).toThrow(/weight must be real/);
});

test('a real dtype drops the imaginary parts, except that bool sees them', () => {
  const z = tw.tensor([c(1.5, 2), c(0, 1), 0]);
  expect([z.float().tolist(), z.long().tolist(), z.bool().tolist()]).toEqual([
    [1.5, 0, 0],
    [1, 0, 0],
    [1, 1, 0],
  ]);
  z.float().zero_();
  expect(z.real.tolist()).toEqual([1.5, 0, 0]);
});

test('the sign of a zero chooses the side of a branch cut', () => {
  const z = tw.tensor([c(-4, 0), c(-4, -0)]);
  expect(partsOf(z.sqrt())).toEqual([0, 2, 0, -2]);
  expect(z.log().imag.tolist()).toEqual(near([Math.PI, -Math.PI]));
  expect(z.acos().imag.tolist()).toEqual(near([-2.06344, 2.06344]));
});

test('anything to the power of 0 is 1, as in NumPy', () => {
  expect(partsOf(tw.pow(tw.tensor([c(0, 0), c(Number.POSITIVE_INFINITY, 1)]), c(0, 0)))).toEqual(near([1, 0, 1, 0]));
});

test('randn has unit variance, shared evenly by independent parts', () => {
  tw.manualSeed(0);
  for (const z of [tw.randn(40000, { dtype: 'complex64' }), tw.empty(40000, { dtype: 'complex128' }).normal_()]) {
    const moments = [z.real.var(), z.imag.var(), z.real.mul(z.imag).mean(), z.mean().abs()];
    expect(moments.map((each) => each.item())).toEqual(near([0.5, 0.5, 0, 0], 1.5));
  }
});

test.each([
  [() => sample(), 'tensor([1.+2.j, 3.-4.j])'],
  [() => tw.tensor(c(0.5, -1), { dtype: 'complex128' }), "tensor(0.5000-1.j, dtype='complex128')"],
  [() => tw.tensor([[c(-10, 0.25)], [c(1, -100)]]), 'tensor([[-10.+0.2500j],\n        [  1.-100.0000j]])'],
  [() => tw.ones(2000, { dtype: 'complex64' }), 'tensor([1.+0.j, 1.+0.j, 1.+0.j,  ..., 1.+0.j, 1.+0.j, 1.+0.j])'],
  [() => tw.ones(0, { dtype: 'complex64' }), "tensor([], dtype='complex64')"],
  [() => c(1, -2), '(1-2j)'],
])('printing case %#', (make, expected) => {
  expect(String(make())).toBe(expected);
});

test('files round-trip', async () => {
  const [narrow, wide] = [sample(), sample({ dtype: 'complex128' }).expand(2, 2).T];
  const loaded = [
    await loadNpy(await saveNpy(wide)),
    (await loadNpz(await saveNpz({ narrow }))).narrow,
    (await loadSafetensors(await saveSafetensors({ narrow }))).narrow,
  ];
  const summary = (z) => [z.dtype, z.shape, partsOf(z)];
  expect(loaded.map(summary)).toEqual([wide, narrow, narrow].map(summary));
  await expect(saveSafetensors({ wide })).rejects.toEqual(failure('INVALID_DTYPE', /'wide' is complex128/));
});

describe('autograd', () => {
  const loss = (z) => z.mul(z).imag.sum();
  const GRADIENT = [4, 2, -8, 6];

  test('hooks, checkpoints and func.grad see complex tensors', () => {
    const z = sample({ requiresGrad: true });
    z.registerHook((gradient) => gradient.mul(c(0, 1)));
    tw.utils.checkpoint
      .checkpoint((x) => x.mul(x), z)
      .imag.sum()
      .backward();
    expect(partsOf(z.grad)).toEqual([-2, 4, -6, -8]);
    expect(partsOf(tw.func.grad(loss)(sample()))).toEqual(GRADIENT);
  });

  test('a custom function takes and gives them', () => {
    class Square extends tw.autograd.Function {
      static forward(context, z) {
        context.saveForBackward(z);
        return z.mul(z);
      }
      static backward(context, gradient) {
        return gradient.mul(context.savedTensors[0].conj()).mul(2);
      }
    }
    const z = sample({ requiresGrad: true });
    Square.apply(z).imag.sum().backward();
    expect(partsOf(z.grad)).toEqual(GRADIENT);
  });

  test('vmap maps over them', () => {
    const batch = tw.stack([sample(), sample().conj()]);
    expect(partsOf(tw.vmap(tw.func.grad(loss))(batch))).toEqual([...GRADIENT, -4, 2, 8, 6]);
  });

  test('jvp is the complex derivative', () => {
    const [, tangent] = tw.func.jvp((z) => z.mul(z), [sample()], [tw.full([2], c(0, 1))]);
    expect(partsOf(tangent)).toEqual([-4, 2, 8, 6]);
  });

  test('gradcheck compares both parts', () => {
    const z = sample({ dtype: 'complex128', requiresGrad: true });
    expect(tw.autograd.gradcheck((x) => x.sin().mul(x.conj()), z)).toBe(true);
    expect(tw.autograd.gradgradcheck((x) => x.abs().mul(x), z)).toBe(true);
    const wrong = (x) => tw.complex(x.real, x.imag.detach());
    expect(tw.autograd.gradcheck(wrong, z, { raiseException: false })).toBe(false);
  });

  test('Adam takes the parts for separate parameters', () => {
    const z = sample({ requiresGrad: true });
    const optimizer = new tw.optim.Adam([z], { lr: 0.5 });
    loss(z).backward();
    optimizer.step();
    expect(partsOf(z)).toEqual(near([0.5, 1.5, 3.5, -4.5]));
  });
});

test('a compiled function tells a complex tensor from its pairs, and one complex number from another', () => {
  const square = tw.compile((x, factor) => x.mul(x).mul(factor));
  const z = sample();
  const calls = [
    [z, 1],
    [z, 1],
    [tw.viewAsReal(z), 1],
    [z, c(0, 1)],
    [z, c(0, 1)],
    [z, c(0, 2)],
  ];
  expect(calls.map((args) => partsOf(square(...args).at(0)))).toEqual([
    [-3, 4],
    [-3, 4],
    [1, 4],
    [-4, -3],
    [-4, -3],
    [-8, -6],
  ]);
});

test.each([
  [
    'INVALID_DTYPE',
    /^relu: complex tensors are not supported here, but got a complex64 one of shape \[2\]/,
    (z) => z.relu(),
  ],
  ['INVALID_DTYPE', /^lt: complex tensors/, (z) => z.real.lt(z)],
  ['INVALID_DTYPE', /^sign: complex tensors/, (z) => z.sign()],
  ['INVALID_DTYPE', /^gather: complex tensors/, (z) => z.gather(0, z)],
  ['INVALID_DTYPE', /^toSparse: complex tensors/, (z) => z.toSparse()],
  ['INVALID_DTYPE', /^item: .*use complexItem\(\)/, (z) => z.at(0).item()],
  ['INVALID_DTYPE', /^tolist: .*viewAsReal/, (z) => z.tolist()],
  ['INVALID_DTYPE', /^imag: expected a complex tensor/, (z) => z.real.imag],
  ['INVALID_DTYPE', /^add_: a complex64 result cannot be written in place/, (z) => z.real.add_(z)],
  ['INVALID_DTYPE', /^setAt: a complex value cannot be written/, (z) => z.real.setAt(0, c(0, 1))],
  ['INVALID_DTYPE', /^fill_: a complex value does not fit/, (z) => z.real.fill_(c(0, 1))],
  ['INVALID_DTYPE', /^tensor: complex values do not fit/, () => sample({ dtype: 'float32' })],
  ['INVALID_DTYPE', /^div: a complex quotient cannot be rounded/, (z) => z.div(2, 'floor')],
  ['INVALID_DTYPE', /^matmul: .*complex64 and float32/, (z) => z.matmul(z.real)],
  ['INVALID_DTYPE', /^complex: expected float32 or float64/, () => tw.complex(tw.arange(2), tw.arange(2))],
  ['INVALID_DTYPE', /^data: a tensor of complex64 cannot become/, (z) => Object.assign(z, { data: z.real })],
  ['INVALID_DTYPE', /^grad: the function must return a real/, (z) => tw.func.grad((x) => x.sum())(z)],
  ['INVALID_ARGUMENT', /^clamp: min is a Complex/, (z) => z.real.clamp(c(0, 1))],
  ['INVALID_ARGUMENT', /^arange: dtype is 'complex64'/, () => tw.arange(3, { dtype: 'complex64' })],
  ['INVALID_ARGUMENT', /^zeros: dtype is 'complex32'/, () => tw.zeros(3, { dtype: 'complex32' })],
  ['INVALID_ARGUMENT', /^viewAsComplex: strides/, () => tw.viewAsComplex(tw.ones(2, 2).T)],
  ['INVALID_ARGUMENT', /^Complex: imag is '1'/, () => c(0, '1')],
  ['INVALID_LAYOUT', /^mul: /, (z) => z.mul(z.real.toSparse())],
  ['SHAPE_MISMATCH', /^reshape: shape \[3\] does not hold 2 elements/, (z) => z.reshape(3)],
  ['SHAPE_MISMATCH', /^add: .*\[2\] and \[3\]/, (z) => z.add(z.newOnes(3))],
  ['INDEX_OUT_OF_RANGE', /^sum: /, (z) => z.sum(1)],
  ['AUTOGRAD', /^backward: a complex output needs a gradient/, (z) => z.clone().requiresGrad_().sum().backward()],
  ['AUTOGRAD', /^backward: the gradient of a complex tensor/, (z) => z.clone().requiresGrad_().backward(z.real)],
])('%s %s leaves everything as it was', (code, message, misuse) => {
  const z = sample();
  const before = tw.memory();
  expect(() => tw.scope(() => misuse(z))).toThrow(failure(code, message));
  expect([partsOf(z), tw.memory()]).toEqual([[1, 2, 3, -4], before]);
});
