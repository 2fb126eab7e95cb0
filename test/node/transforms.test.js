// What the transforms and the autograd tools do on any device: their arguments, errors and memory.
import * as tw from 'tensorweft';

const { func, vmap, nn, autograd } = tw;
const { checkpoint } = tw.utils.checkpoint;
const warnings = [];
beforeAll(() => tw.init({ onWarning: (message) => warnings.push(message) }));
beforeEach(() => void warnings.splice(0));

const leaf = (values, dtype) => tw.tensor(values, { dtype, requiresGrad: true });
const cube = (x) => x.pow(3).sum();

describe('grad', () => {
  test('nests, and leaves no history unless something outside needs it', () => {
    const x = tw.tensor(2);
    const derivatives = [func.grad(cube), func.grad(func.grad(cube)), func.grad(func.grad(func.grad(cube)))];
    expect(derivatives.map((each) => [each(x).item(), each(x).requiresGrad])).toEqual([
      [12, false],
      [12, false],
      [6, false],
    ]);

    const scale = leaf(5);
    const slope = func.grad((at) => cube(at).mul(scale));
    slope(x).backward();
    expect([scale.grad.item(), tw.noGrad(() => slope(x)).requiresGrad]).toEqual([12, false]);
  });

  test('keeps apart the uses of one tensor', () => {
    const x = leaf(3);
    const [first, second] = func.grad((a, b) => a.mul(b.square()).mul(x), [0, -1])(x, x);
    expect([first.item(), second.item(), x.grad]).toEqual([27, 54, null]);
  });

  test('follows the structure of its argument, with zeros for what is unused, and passes aux through', () => {
    const parameters = { used: [tw.tensor(2)], unused: new Map([['k', tw.ones(2)]]) };
    const [gradient, [value, aux]] = func.gradAndValue(
      ({ used }) => [cube(used[0]), { label: 'a', twice: used[0].mul(2) }],
      { hasAux: true },
    )(parameters);
    expect([gradient.used[0].item(), gradient.unused.get('k').tolist(), value.item()]).toEqual([12, [0, 0], 8]);
    expect([aux.label, aux.twice.item(), aux.twice.requiresGrad]).toEqual(['a', 4, false]);
  });
});

test('each transform takes hasAux', () => {
  const f = (x) => [x.square(), x.add(1)];
  const x = tw.tensor([3]);
  const results = [
    func.vjp(f, x, { hasAux: true }),
    func.jvp(f, [x], [x], { hasAux: true }),
    func.jacrev(f, { hasAux: true })(x),
    func.jacfwd(f, 0, true)(x),
  ];
  expect(results.map((each) => each.at(-1).tolist())).toEqual(Array(4).fill([4]));
  expect([results[0][1](x)[0], results[1][1], results[2][0], results[3][0]].map((each) => each.item())).toEqual([
    18, 18, 6, 6,
  ]);
});

test('a custom function runs under vmap, in both passes', () => {
  class Square extends autograd.Function {
    static forward(context, x) {
      context.saveForBackward(x);
      return x.square();
    }
    static backward(context, gradient) {
      return gradient.mul(context.savedTensors[0]).mul(2);
    }
  }
  const x = leaf([1, 2, 3]);
  const square = (each) => Square.apply(each);
  vmap(square)(x).sum().backward();
  expect([x.grad.tolist(), vmap(func.grad(square))(x).tolist()]).toEqual([
    [2, 4, 6],
    [2, 4, 6],
  ]);
});

test('vmap and checkpoint nest either way round, with second derivatives', () => {
  const [x, w] = [
    leaf(
      [
        [0.1, 0.2],
        [0.3, 0.4],
        [0.5, 0.6],
      ],
      'float64',
    ),
    leaf([0.7, 0.8], 'float64'),
  ];
  const f = (row) => row.mul(w).sin().cumprod(0);
  for (const mapped of [
    (at) => checkpoint(vmap(f), at),
    vmap((row) => checkpoint(f, row)),
    vmap(vmap((at) => f(at))),
  ]) {
    expect([autograd.gradcheck(mapped, [x]), autograd.gradgradcheck((at) => mapped(at), [x, w])]).toEqual([true, true]);
  }
});

test('vmap writes in place to its inputs, and to tensors that the function makes', () => {
  const x = tw.tensor([
    [1, 2],
    [3, 4],
  ]);
  const padded = vmap((column) => tw.ones(3).setAt('1:', column.mul_(2)), 1)(x);
  expect([x.tolist(), padded.tolist()]).toEqual([
    [
      [2, 4],
      [6, 8],
    ],
    [
      [1, 2, 6],
      [1, 4, 8],
    ],
  ]);
});

test('vmap keeps named tuples, and takes an empty batch', () => {
  expect(
    vmap((row) => row.max(0))(
      tw.tensor([
        [1, 5],
        [7, 2],
      ]),
    ).indices.tolist(),
  ).toEqual([1, 0]);
  expect(vmap((row) => row.sum())(tw.zeros(0, 3)).shape).toEqual([0]);
});

test('a backward pass through vmap notices that an input has been changed in place', () => {
  const [x, w] = [tw.ones(2), leaf(2)];
  const loss = vmap((each) => each.mul(w))(x).sum();
  x.zero_();
  expect(() => loss.backward()).toThrow(/changed in place/);
});

describe('functionalCall', () => {
  const tied = () => {
    const model = new nn.Sequential(new nn.Linear(1, 1, false), new nn.Linear(1, 1, false));
    model.at(1).weight = model.at(0).weight;
    model.at(0).weight.data = tw.tensor([[2]]);
    return model;
  };

  test('follows ties unless told not to, and puts the members back even after an error', () => {
    const model = tied();
    const { weight } = model.at(0);
    const given = { '0.weight': tw.tensor([[3]]) };
    const call = (options, x = tw.ones(1)) => func.functionalCall(model, given, [x], options).item();
    expect([call(), call({ tieWeights: false }), call({ strict: true })]).toEqual([9, 6, 9]);
    expect(() => call({}, tw.ones(5))).toThrow(/cannot be multiplied/);
    expect(() => call({ strict: true, tieWeights: false })).toThrow(/missing: \[1.weight\]/);
    expect(() => func.functionalCall(model, [given, { '1.weight': weight }], tw.ones(1))).toThrow(/are tied/);
    expect(model.at(1).weight).toBe(weight);
  });

  test('runs an ensemble under vmap, and compiles', () => {
    const model = tied();
    const ensemble = tw.compile(vmap((weight) => func.functionalCall(model, { '0.weight': weight }, tw.ones(1))));
    const outputs = [
      [1, 2],
      [3, 4],
    ].map((each) =>
      ensemble(tw.tensor(each).view(2, 1, 1))
        .flatten()
        .tolist(),
    );
    expect([outputs, warnings]).toEqual([
      [
        [1, 4],
        [9, 16],
      ],
      [],
    ]);
  });
});

test('a checkpoint keeps the hooks of the tensors inside it, and compiles', () => {
  const w = leaf([2]);
  const seen = [];
  let hidden;
  const square = (x) => {
    const product = x.mul(w);
    hidden ??= tw.keep(product);
    return product.square();
  };
  const total = checkpoint(square, tw.ones(1));
  hidden.registerHook((gradient) => seen.push(gradient.item()));
  total.backward();
  expect(seen).toEqual([4]);

  const slope = tw.compile(func.grad((x) => checkpoint(cube, x)));
  expect([[1, 2].map((each) => slope(tw.tensor(each)).item()), warnings]).toEqual([[3, 12], []]);
});

test('the transforms leak nothing, even when the function throws', () => {
  const [x, w] = [tw.ones(3, 2), leaf([1, 2])];
  const f = (row) => row.mul(w).sin().sum();
  const fail = (row) => f(row).view(7);
  const before = tw.memory();
  tw.scope(() => {
    for (const transform of [
      vmap,
      func.grad,
      func.jacrev,
      func.jacfwd,
      func.hessian,
      (g) => (at) => checkpoint(g, at),
    ]) {
      autograd.grad(transform(f)(x).square().sum(), w, { createGraph: true });
      expect(() => transform(fail)(x)).toThrow(/does not hold/);
    }
    func.vjp(f, x)[1](tw.tensor(1));
  });
  expect(tw.memory()).toEqual(before);
});

test.each([
  [() => vmap((x) => tw.tensor(x.item()))(tw.ones(2)), /item: under vmap, a tensor's values cannot be read/],
  [() => vmap((x) => x.nonzero())(tw.ones(2, 2)), /nor decide a shape/],
  [() => vmap((x) => tw.randLike(x))(tw.ones(2)), /randomness: 'same'/],
  [() => vmap((x, shared) => shared.add_(x), [0, null])(tw.ones(2), tw.zeros([])), /that all the examples share/],
  [() => vmap((x) => x.mul_(2))(leaf([1, 2])), /an input that requires a gradient/],
  [() => vmap((x) => x.mul_(leaf(2)))(tw.ones(2)), /with values that require a gradient/],
  [() => vmap((x) => tw.keep(x.neg()))(tw.ones(2)), /kept a tensor/],
  [() => vmap((x) => x.mul(leaf(2)).backward())(tw.ones(2)), /use func.grad/],
  [() => vmap((x) => tw.ones(2).indexSelect(0, x))(tw.tensor([0n, 2n])), /out of range/],
  [() => vmap((a, b) => a.add(b))(tw.ones(2), tw.ones(3)), /different sizes, 2 and 3/],
  [() => vmap((x) => x, [0, 0])(tw.ones(2)), /does not have the structure/],
  [() => vmap((x) => x, 1)(tw.ones(2)), /inDims holds 1, for a 1-d tensor/],
  [() => vmap((x) => x, null)(tw.ones(2)), /no argument is mapped/],
  [() => vmap((x) => x, 0, null)(tw.ones(2)), /differs between the examples/],
  [() => vmap((x, k) => x.mul(k))(tw.ones(2), 3), /cannot map over 3/],
  [() => vmap(() => 3)(tw.ones(2)), /must return tensors/],
  [() => vmap(async (x) => x)(tw.ones(2)), /returned a promise/],
  [() => func.grad((x) => x)(tw.ones(2)), /must return a 0-d tensor/],
  [() => func.grad(cube)(tw.arange(2)), /cannot differentiate for a tensor of int64/],
  [() => func.grad(cube, 1)(tw.ones(2)), /argnums is 1/],
  [() => func.grad(cube, 0, true)(tw.ones(2)), /must return \[result, aux\]/],
  [() => func.jvp(cube, [tw.ones(2)], [tw.ones(3)]), /shape \[3\] in place of \[2\]/],
  [() => func.jvp(() => tw.ones(1), [tw.ones(2)], [tw.ones(2)], { strict: true }), /does not depend/],
  [
    () => checkpoint((x, sizes) => x.repeat(sizes.next().value).sin().sum(), leaf([1]), [1, 2].values()).backward(),
    /must do the same each time/,
  ],
  [() => autograd.gradcheck(cube, [tw.ones(2)]), /at least one input must require/],
])('misuse %# is refused', (misuse, message) => {
  expect(misuse).toThrow(message);
  expect(vmap((x) => x.neg())(tw.ones(1)).tolist()).toEqual([-1]);
});

test('gradcheck and gradgradcheck find a wrong derivative', () => {
  const cubeWith = (backward) =>
    class extends autograd.Function {
      static forward(context, x) {
        context.saveForBackward(x);
        return x.pow(3);
      }
      static backward = (context, gradient) => gradient.mul(backward(context.savedTensors[0]));
    };
  const x = leaf(
    [
      [0.5, -1],
      [2, 3],
    ],
    'float64',
  );
  const verdicts = [(at) => at.square().mul(3), (at) => at.detach().mul(at).mul(3), (at) => at.square()].map((each) =>
    [autograd.gradcheck, autograd.gradgradcheck].map((check) =>
      check((at) => cubeWith(each).apply(at), x.T, { raiseException: false }),
    ),
  );
  expect(verdicts).toEqual([
    [true, true],
    [true, false],
    [false, true],
  ]);
  expect(() => autograd.gradcheck((at) => at.mul(at.detach()), x)).toThrow(/Jacobians for input 0 differ/);
  expect(x.tolist()).toEqual([
    [0.5, -1],
    [2, 3],
  ]);
});

test('detectAnomaly names the op that gave a NaN, and its caller', () => {
  const x = leaf([0]);
  const faultyLoss = () => x.sqrt().mul(0).sum();
  expect(() => autograd.detectAnomaly(() => faultyLoss().backward())).toThrow(/gradient of sqrt is NaN.*faultyLoss/s);
  expect(x.grad).toBe(null);
  autograd.detectAnomaly(() => faultyLoss().backward(), { checkNan: false });
  faultyLoss().backward();
  expect(x.grad.item()).toBeNaN();
});

test('autograd.backward takes several roots that share a graph', () => {
  const x = leaf([1, 2]);
  const shared = x.square();
  autograd.backward([shared.sum(), shared.mul(3)], [null, tw.tensor([1, 0])]);
  expect(x.grad.tolist()).toEqual([8, 4]);
});

test('setGradEnabled and inferenceMode set the mode', () => {
  const inside = [
    tw.setGradEnabled(false, tw.isGradEnabled),
    tw.inferenceMode(tw.isGradEnabled),
    tw.inferenceMode(false, tw.isGradEnabled),
  ];
  tw.setGradEnabled(false);
  const after = tw.isGradEnabled();
  tw.setGradEnabled(true);
  expect([inside, after]).toEqual([[false, false, true], false]);
});
