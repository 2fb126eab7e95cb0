// The decompositions at sizes that cross their blocks, and on matrices that are hard. The op table has their gradients.
import * as tw from 'tensorweft';
import { near } from '../support/devices.js';

const { linalg } = tw;
const EPSILON = { float32: 2 ** -23, float64: 2 ** -52, complex64: 2 ** -23, complex128: 2 ** -52 };
const DTYPES = Object.keys(EPSILON);

beforeAll(() => tw.init());
beforeEach(() => tw.manualSeed(0));

const scoped = (body) => (argument) => tw.scope(() => void body(argument));
const largest = (x) => x.abs().max().item();
const identity = (size, dtype) => tw.eye(size).to(dtype);
const hermitianPart = (a) => a.add(a.mH).div(2);
const double = (values) => tw.tensor(values, { dtype: 'float64' });

function hilbert(size) {
  const positions = tw.arange(size, { dtype: 'float64' });
  return positions.add(positions.unsqueeze(1)).add(1).reciprocal();
}

/** A stable algorithm's error is a few units in the last place of `scale` for each row or column. */
function expectEqual(actual, expected, scale = largest(expected)) {
  expect(actual.shape).toEqual(expected.shape);
  const bound = 4 * Math.max(4, ...expected.shape) * EPSILON[actual.dtype] * scale;
  expect(largest(actual.sub(expected))).toBeLessThanOrEqual(bound);
}

function expectOrthonormal(columns) {
  const gram = columns.mH.matmul(columns);
  expectEqual(gram, identity(gram.size(-1), gram.dtype).expand(gram.shape), columns.size(-2) / columns.size(-1));
}

const expectSolves = (a, x, b) => expectEqual(a.matmul(x), b, largest(a) * largest(x) * Math.sqrt(a.size(-1)));
const expectAscending = (values) => expect(values.tolist()).toEqual(values.sort(-1).values.tolist());

const ANY_SHAPE = {
  lu(a) {
    const { P, L, U } = linalg.lu(a);
    expectEqual(P.matmul(L).matmul(U), a);
    expect(largest(L)).toBeLessThanOrEqual(Math.SQRT2);
  },
  qr(a) {
    for (const mode of ['reduced', 'complete']) {
      const { Q, R } = linalg.qr(a, mode);
      expectEqual(Q.matmul(R), a);
      expectOrthonormal(Q);
      expect(largest(R.tril(-1))).toBe(0);
    }
  },
  svd(a) {
    for (const fullMatrices of [false, true]) {
      const { U, S, Vh } = linalg.svd(a, { fullMatrices });
      const count = S.size(-1);
      expectEqual(
        U.narrow(-1, 0, count)
          .mul(S.unsqueeze(-2))
          .matmul(Vh.narrow(-2, 0, count)),
        a,
        largest(S),
      );
      expectOrthonormal(U);
      expectOrthonormal(Vh.mH);
      expectAscending(S.neg());
      expectEqual(linalg.svdvals(a), S);
    }
  },
};

const SQUARE = {
  eigh(square) {
    const a = hermitianPart(square);
    const { eigenvalues, eigenvectors } = linalg.eigh(a);
    expectEqual(a.matmul(eigenvectors), eigenvectors.mul(eigenvalues.unsqueeze(-2)), largest(eigenvalues));
    expectOrthonormal(eigenvectors);
    expectAscending(eigenvalues);
    expectEqual(linalg.eigvalsh(a.triu(), 'U'), eigenvalues);
  },
  eig(a) {
    const { eigenvalues, eigenvectors } = linalg.eig(a);
    const product = a.to(eigenvectors.dtype).matmul(eigenvectors);
    expectEqual(product, eigenvectors.mul(eigenvalues.unsqueeze(-2)), largest(linalg.svdvals(a)));
    const lengths = linalg.vectorNorm(eigenvectors, 2, -2);
    expectEqual(lengths, tw.onesLike(lengths));
  },
};

describe.each(DTYPES)('in %s', (dtype) => {
  const random = (...shape) => tw.randn(shape, { dtype });

  test.each(Object.keys(ANY_SHAPE))(
    '%s factors matrices of any shape and rank',
    scoped((name) => {
      const matrices = [random(1, 1), random(2, 5, 5), random(17, 17), random(133, 70), random(35, 150), random(90, 3)];
      const deficient = [random(40, 3).matmul(random(3, 50)), random(20, 20).mul(0), tw.ones(30, 19).to(dtype)];
      for (const a of [...matrices, ...deficient, hilbert(24).to(dtype)]) ANY_SHAPE[name](a);
    }),
  );

  test.each(Object.keys(SQUARE))(
    '%s finds eigenvalues, even if they repeat',
    scoped((name) => {
      const repeating = [identity(20, dtype), random(30, 2).matmul(random(2, 30)), tw.ones(40, 40).to(dtype).triu()];
      for (const a of [random(1, 1), random(2, 4, 4), random(70, 70), ...repeating, hilbert(24).to(dtype)])
        SQUARE[name](a);
    }),
  );

  test.each([1, 16, 17, 75, 203])(
    'Cholesky, solve and the inverse hold at size %i',
    scoped((size) => {
      const a = random(size, size);
      const definite = a.matmul(a.mH).add(identity(size, dtype));
      const L = linalg.cholesky(definite.tril());
      expectEqual(L.matmul(L.mH), definite);
      expectEqual(linalg.cholesky(definite.triu(), { upper: true }), L.mH);
      for (const b of [random(size, 1), random(size, 37)]) {
        expectSolves(a, linalg.solve(a, b), b);
        expectSolves(definite, tw.choleskySolve(b, L), b);
        expectSolves(L.mT, linalg.solveTriangular(L, b.mT, { upper: false, left: false }).mT, b);
      }
      expectSolves(a, linalg.inv(a), identity(size, dtype));
    }),
  );

  test('the exponential of a large skew-Hermitian matrix is unitary', () =>
    tw.scope(() => {
      const a = random(40, 40);
      const [skew, scale] = [a.sub(a.mH), 10];
      const rotation = linalg.matrixExp(skew);
      expectEqual(rotation.matmul(rotation.mH), identity(40, dtype), scale);
      expectEqual(linalg.matrixExp(skew.div(4)).matrixPower(4), rotation, scale);
    }));

  test('the rank, the pseudoinverse and least squares ignore what rounding adds to a low rank', () =>
    tw.scope(() => {
      const [a, b] = [random(30, 4).matmul(random(4, 20)), random(30, 2)];
      const inverse = linalg.pinv(a);
      expectEqual(a.matmul(inverse).matmul(a), a);
      expectEqual(inverse.matmul(a).matmul(inverse), inverse);
      const { solution, rank } = linalg.lstsq(a, b);
      expectEqual(solution, inverse.matmul(b));
      const ranks = [rank, linalg.matrixRank(a), linalg.matrixRank(a.matmul(a.mH), { hermitian: true })];
      expect(ranks.map((each) => each.item())).toEqual([4, 4, 4]);
    }));

  test('the randomised SVD recovers a matrix of low rank', () =>
    tw.scope(() => {
      for (const a of [random(2, 60, 3).matmul(random(3, 25)), random(25, 3).matmul(random(3, 60))]) {
        const product = ([U, S, V]) => U.mul(S.unsqueeze(-2)).matmul(V.mH);
        expectEqual(product(tw.svdLowrank(a)), a);
        expectEqual(product(tw.svdLowrank(a.add(5), { q: 3, M: tw.onesLike(a).mul(5) })), a);
        expectEqual(product(tw.pcaLowrank(a, 4)), a.sub(a.mean(-2, true)));
      }
    }));

  test('elements whose squares overflow or vanish are no harder', () =>
    tw.scope(() => {
      for (const scale of EPSILON[dtype] > 1e-10 ? [1e30, 1e-30] : [1e290, 1e-290]) {
        for (const check of Object.values({ ...ANY_SHAPE, ...SQUARE })) check(random(20, 20).mul(scale));
      }
    }));

  test.each([Number.NaN, Number.POSITIVE_INFINITY])(
    '%d stops an iteration at once, and spreads through anything else',
    scoped((bad) => {
      const a = random(40, 40);
      a.at(30, 2).fill_(bad);
      for (const name of ['svd', 'svdvals', 'eig', 'eigvals', 'eigh', 'eigvalsh', 'pinv', 'matrixRank', 'cond']) {
        expect(() => linalg[name](a)).toThrow(`${name}: the algorithm cannot converge`);
      }
      expect(() => linalg.cholesky(a.add(identity(40, dtype).mul(1000)))).toThrow('order 31');
      for (const result of [linalg.qr(a).R, linalg.lu(a).U, linalg.det(a), linalg.matrixExp(a)]) {
        expect(result.abs().isfinite().all().item()).toBeFalsy();
      }
    }),
  );
});

test('an ill-conditioned system leaves a small residual', () =>
  tw.scope(() => {
    const a = hilbert(11);
    const b = a.sum(1, true);
    expect(linalg.cond(a).item() / 5.23e14).toBeCloseTo(1, 1);
    for (const x of [linalg.solve(a, b), tw.choleskySolve(b, linalg.cholesky(a)), linalg.lstsq(a, b).solution])
      expectSolves(a, x, b);
  }));

test('a real matrix has exactly real eigenvalues, and exactly conjugate pairs', () =>
  tw.scope(() => {
    const parts = tw.imag(linalg.eigvals(tw.randn([15, 15], { dtype: 'float64' }))).sort().values;
    expect(parts.add(parts.flip(0)).tolist()).toEqual(Array(15).fill(0));
  }));

test('slogdet holds a determinant that float32 cannot', () =>
  tw.scope(() => {
    const { sign, logabsdet } = linalg.slogdet(tw.eye(101).mul(-10));
    expect([sign.item(), logabsdet.item()]).toEqual([-1, near(101 * Math.LN10, 3)]);
  }));

describe('a singular or indefinite matrix', () => {
  const failure = (text) => expect.objectContaining({ code: 'LINEAR_ALGEBRA', message: expect.stringContaining(text) });
  const singular = () => double([1, 2, 2, 4]).view(2, 2);
  const batch = () => tw.stack([identity(2, 'float64'), singular()]);

  test('is an error that says where, and leaks nothing', () => {
    const before = tw.memory();
    tw.scope(() => {
      for (const call of [linalg.inv, linalg.luFactor, (a) => linalg.solve(a, a), (a) => a.matrixPower(-2)]) {
        expect(() => call(batch())).toThrow(
          failure('(batch element 1) the input matrix is singular: diagonal element 2'),
        );
      }
      expect(() => linalg.cholesky(singular())).toThrow(failure('not positive-definite: its leading minor of order 2'));
      expect(() => linalg.choleskyEx(singular(), { checkErrors: true })).toThrow(failure('positive-definite'));
      expect(() => linalg.invEx(singular(), { checkErrors: true })).toThrow(failure('singular'));
      expect(() => tw.choleskyInverse(tw.zeros(2, 2))).toThrow(failure('singular'));
    });
    expect(tw.memory()).toEqual(before);
  });

  test('is reported in `info` by the Ex ops, at any depth of their recursion', () =>
    tw.scope(() => {
      const a = tw.stack([0, 37, 99].map((zero) => tw.diag(tw.arange(100).ne(zero).float())));
      for (const { info } of [linalg.choleskyEx(a), linalg.invEx(a), linalg.solveEx(a, a)])
        expect(info.tolist()).toEqual([1, 38, 100]);
    }));

  test('has a determinant of 0, whose gradient is its cofactors', () =>
    tw.scope(() => {
      const a = singular().requiresGrad_();
      a.det().backward();
      expect(a.grad.flatten().tolist()).toEqual(near([4, -2, -2, 1], 12));
      const { sign, logabsdet } = a.slogdet();
      expect([a.det().abs(), sign.abs(), logabsdet, linalg.cond(a, 1)].map((x) => x.item())).toEqual([
        0,
        0,
        Number.NEGATIVE_INFINITY,
        Number.POSITIVE_INFINITY,
      ]);
    }));
});

test.each([
  ['SHAPE_MISMATCH', () => linalg.svd(tw.ones(3))],
  ['SHAPE_MISMATCH', () => linalg.inv(tw.ones(2, 3))],
  ['SHAPE_MISMATCH', () => linalg.solve(tw.eye(2), tw.ones(3, 1))],
  ['SHAPE_MISMATCH', () => linalg.solve(tw.randn(2, 2, 2), tw.ones(3, 2, 1))],
  ['SHAPE_MISMATCH', () => linalg.lstsq(tw.ones(3, 2), tw.ones(2, 1))],
  ['SHAPE_MISMATCH', () => linalg.multiDot([tw.ones(2, 3), tw.ones(2, 3)])],
  ['INVALID_DTYPE', () => linalg.det(tw.eye(2).long())],
  ['INVALID_DTYPE', () => linalg.cholesky(tw.eye(2).half())],
  ['INVALID_DTYPE', () => linalg.solve(tw.eye(2), double([1, 2]))],
  ['INDEX_OUT_OF_RANGE', () => linalg.luSolve(tw.eye(2), tw.tensor([1, 3], { dtype: 'int32' }), tw.eye(2))],
  ['INVALID_ARGUMENT', () => linalg.qr(tw.eye(2), 'full')],
  ['INVALID_ARGUMENT', () => linalg.matrixNorm(tw.eye(2), 3)],
  ['INVALID_ARGUMENT', () => tw.pcaLowrank(tw.eye(2), 3)],
  ['UNSUPPORTED', () => linalg.lu(tw.eye(2), { pivot: false })],
  ['AUTOGRAD', () => linalg.qr(tw.eye(2).requiresGrad_(), 'r').R.sum().backward()],
  [
    'AUTOGRAD',
    () =>
      tw
        .imag(linalg.eig(tw.randn(3, 3).requiresGrad_()).eigenvectors)
        .sum()
        .backward(),
  ],
])('%s: %s', (code, call) => {
  expect(() => tw.scope(call)).toThrow(expect.objectContaining({ code }));
});
