import { describe } from '../errors.js';
import { cholesky, solveTriangular } from '../linalg.js';
import { eye, randn } from '../ops/creation.js';
import { type Arguments, bind, tensor } from '../ops/parameters.js';
import { areSame } from '../runtime/guards.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { type Constraint, lowerCholesky, realVector, symmetric } from './constraints.js';
import { Distribution, VALIDATE_ARGS } from './distribution.js';
import {
  alike,
  anotherHandle,
  broadcast,
  countOf,
  expanded,
  like,
  onlyOne,
  refuseShape,
  requireTensor,
  vectorShapes,
} from './tensors.js';

const LOG_TWO_PI = Math.log(2 * Math.PI);

export const solveLower = (factor: Tensor, columns: Tensor): Tensor =>
  solveTriangular(factor, columns, { upper: false });

/** Half of the logarithm of the covariance's determinant. */
export const halfLogDeterminant = (factor: Tensor): Tensor => factor.diagonal(0, -2, -1).log().sum(-1);

/** The squared Mahalanobis length of each vector. Those that share a factor are the columns of one solve. */
export function mahalanobis(factor: Tensor, vectors: Tensor): Tensor {
  const size = vectors.size(-1);
  const factors = factor.shape.slice(0, -2);
  const shape = broadcast('MultivariateNormal', factors, vectors.shape.slice(0, -1));
  const dims = [...shape.keys()];
  const own = dims.filter((dim) => (factors.at(dim - shape.length) ?? 1) !== 1);
  const shared = dims.filter((dim) => !own.includes(dim));
  const sizesOf = (some: number[]) => some.map((dim) => shape[dim] as number);
  const [count, width] = [countOf(sizesOf(own)), countOf(sizesOf(shared))];
  const columns = vectors.expand([...shape, size]).permute([...own, shape.length, ...shared]);
  const whitened = solveLower(factor.reshape(count, size, size), columns.reshape(count, size, width));
  const order = [...own, ...shared];
  return whitened
    .sumSquare(1)
    .reshape(sizesOf(order))
    .permute(dims.map((dim) => order.indexOf(dim)));
}

/** For each form of the matrix, the lower Cholesky factor of the covariance. */
const FACTOR_FROM = {
  covarianceMatrix: (covariance: Tensor) => cholesky(covariance),
  // Reversing the rows and columns turns LLᵀ into UUᵀ, and the factor is then the inverse of Uᵀ.
  precisionMatrix: (precision: Tensor) =>
    solveLower(cholesky(precision.flip([-2, -1])).flip([-2, -1]).mT, eye(precision.size(-1), like(precision))),
  scaleTril: (factor: Tensor) => factor,
};

type Form = keyof typeof FACTOR_FROM;

const PARAMETERS = [
  tensor('loc'),
  tensor('covarianceMatrix', null),
  tensor('precisionMatrix', null),
  tensor('scaleTril', null),
  VALIDATE_ARGS,
] as const;

/** The normal distribution of vectors. It takes the covariance, its inverse or its lower Cholesky factor. */
export class MultivariateNormal extends Distribution {
  /** @internal */
  static readonly parameters = PARAMETERS;
  declare readonly loc: Tensor;
  /** @internal `scaleTril` before it is broadcast, so that a matrix that the batch shares is solved with once. */
  declare readonly factor: Tensor;
  /** @internal The matrix that it was given, and which of the three that is. */
  declare readonly matrix: Tensor;
  /** @internal */
  declare readonly form: Form;

  constructor(...args: Arguments<typeof PARAMETERS>) {
    const caller = 'MultivariateNormal';
    const { loc, validateArgs, ...alternatives } = bind(caller, PARAMETERS, args);
    const [name, matrix] = onlyOne<Form, Tensor>(caller, alternatives);
    const [locations, eventShape] = vectorShapes(caller, 'loc', loc);
    const square = [...eventShape, ...eventShape];
    requireTensor(caller, name, matrix);
    if (!areSame(matrix.shape.slice(-2), square))
      refuseShape(caller, `${name} has shape ${describe(matrix.shape)}, which must end in ${describe(square)}`);
    super(broadcast(caller, locations, matrix.shape.slice(0, -2)), eventShape, validateArgs);
    this.build(() => {
      const given = alike(caller, { loc, matrix });
      this.validateParameters({ loc: given.loc, [name]: given.matrix });
      const factor = FACTOR_FROM[name](given.matrix);
      return { loc: expanded(given.loc, this.extendedShape([])), factor, matrix: given.matrix, form: name };
    });
  }

  /** A matrix that is not positive definite fails in its Cholesky decomposition, whatever `validateArgs` is. */
  override get argConstraints(): Record<string, Constraint> {
    return { loc: realVector, covarianceMatrix: symmetric, precisionMatrix: symmetric, scaleTril: lowerCholesky };
  }

  override get support(): Constraint {
    return realVector;
  }

  /** The lower Cholesky factor of the covariance. */
  get scaleTril(): Tensor {
    return this.inForm('scaleTril', () => this.factor);
  }

  /** The covariance. */
  get covarianceMatrix(): Tensor {
    return this.inForm('covarianceMatrix', () => this.factor.matmul(this.factor.mT));
  }

  /** The inverse of the covariance. */
  get precisionMatrix(): Tensor {
    return this.inForm('precisionMatrix', () => this.factor.choleskyInverse());
  }

  override get mean(): Tensor {
    return anotherHandle(this.loc);
  }

  override get mode(): Tensor {
    return this.mean;
  }

  override get variance(): Tensor {
    return scope(() => this.factor.sumSquare(-1).expand(this.loc.shape));
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => {
      const rows = randn(this.extendedShape(sampleShape), like(this.loc)).unsqueeze(-2);
      return this.loc.add(rows.matmul(this.factor.mT).squeeze(-2));
    });
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => {
      const distance = mahalanobis(this.factor, value.sub(this.loc).to(this.loc.dtype));
      return distance
        .add(this.loc.size(-1) * LOG_TWO_PI)
        .mul(-0.5)
        .sub(halfLogDeterminant(this.factor));
    });
  }

  override entropy(): Tensor {
    const standard = (this.loc.size(-1) * (1 + LOG_TWO_PI)) / 2;
    return scope(() => halfLogDeterminant(this.factor).add(standard).expand(this.batchShape));
  }

  /** @internal */
  protected override isBatched(name: string): boolean {
    return name !== 'factor' && name !== 'matrix';
  }

  private inForm(form: Form, derive: () => Tensor): Tensor {
    return scope(() => (form === this.form ? this.matrix : derive()).expand([...this.loc.shape, ...this.eventShape]));
  }
}
