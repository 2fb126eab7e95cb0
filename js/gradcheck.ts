// Compares gradients with finite differences.
import { grad } from './backward.js';
import { describe, TensorweftError } from './errors.js';
import { enableGrad } from './grad-mode.js';
import { amount, options, toggle } from './nn/options.js';
import { viewAsReal } from './ops/complex-parts.js';
import { eye, randLike, zerosLike } from './ops/creation.js';
import { cat, stack } from './ops/functions.js';
import { refuse } from './ops/parameters.js';
import { scope } from './runtime/lifetime.js';
import { warn } from './runtime/warnings.js';
import { Tensor } from './tensor.js';
import { isDifferentiable, partOf } from './types.js';

/** The step of the differences, the tolerances of `allclose`, and whether a mismatch throws or only gives false. */
export interface GradcheckOptions {
  eps?: number;
  atol?: number;
  rtol?: number;
  raiseException?: boolean;
}

const OPTIONS = [
  amount('eps', 1e-6),
  amount('atol', 1e-5),
  amount('rtol', 1e-3),
  toggle('raiseException', true),
] as const;

const listOf = <T>(value: unknown): T[] => (Array.isArray(value) ? value : [value as T]);
const isVariable = (value: unknown): value is Tensor => value instanceof Tensor && value.requiresGrad;
const isCompared = (output: unknown): output is Tensor => output instanceof Tensor && isDifferentiable(output.dtype);

/** A complex element counts as two real ones. */
const realView = (tensor: Tensor) => (tensor.isComplex() ? viewAsReal(tensor) : tensor);

/** All the elements of the floating results, as one `float64` vector on the CPU. */
const flatten = (tensors: Tensor[]) =>
  cat(tensors.map((each) => realView(each).to('cpu', 'float64').flatten().clone()));

/** A view of the element at a row-major position. */
function elementOf(tensor: Tensor, position: number): Tensor {
  if (tensor.ndim === 0) return tensor;
  const inner = tensor.numel() / tensor.size(0);
  return elementOf(tensor.select(0, Math.floor(position / inner)), position % inner);
}

/** [input elements, output elements]. The input is changed in place, since the function may reach it by a closure. */
function numericalJacobian(evaluate: () => Tensor, input: Tensor, eps: number): Tensor {
  const rows = Array.from({ length: input.numel() }, (_, position) =>
    scope(() => {
      const element = elementOf(input.detach(), position);
      const original = element.clone();
      const at = (step: number) => {
        element.copy_(original.add(step));
        return evaluate().detach();
      };
      try {
        return at(eps)
          .sub(at(-eps))
          .div(2 * eps);
      } finally {
        element.copy_(original);
      }
    }),
  );
  return stack(rows);
}

/** The same for each input, by one backward pass for each element of `output`. */
function analyticalJacobians(output: Tensor, inputs: Tensor[]): Tensor[] {
  const columns = Array.from(eye(output.numel(), { dtype: 'float64', device: 'cpu' }), (seed) =>
    scope(() => {
      const found = output.requiresGrad ? grad(output, inputs, seed, { retainGraph: true, allowUnused: true }) : [];
      return inputs.map((input, i) => flatten([found[i] ?? zerosLike(input)]));
    }),
  );
  return inputs.map((_, i) =>
    stack(
      columns.map((column) => column[i] as Tensor),
      1,
    ),
  );
}

function check(caller: string, func: unknown, args: unknown[], given: GradcheckOptions): boolean {
  const { eps, atol, rtol, raiseException } = options(caller, OPTIONS, [given]);
  if (typeof func !== 'function') refuse(caller, `func is ${describe(func)}, but must be a function`);
  if (eps === 0) refuse(caller, 'eps must be positive');
  if (!args.some(isVariable)) refuse(caller, 'at least one input must require a gradient');
  const inputs = args.filter(isVariable).filter((input) => input.numel() > 0);
  if (inputs.some((input) => input.shape.some((size, dim) => size > 1 && input.stride(dim) === 0)))
    refuse(caller, 'an input is expanded, so its elements cannot be changed one at a time; use contiguous()');
  if (inputs.some((input) => partOf(input.dtype) !== 'float64'))
    warn(`${caller}: an input is not float64, so the finite differences will probably be too rough to pass`);

  const evaluate = () => {
    const outputs = listOf(func(...args)).filter(isCompared);
    return outputs.length > 0 ? flatten(outputs) : refuse(caller, 'func must return at least one floating tensor');
  };
  const output = evaluate();
  if (output.numel() === 0 || inputs.length === 0) return true;
  return analyticalJacobians(output, inputs).every((analytical, i) => {
    const numerical = numericalJacobian(evaluate, realView(inputs[i] as Tensor), eps);
    if (analytical.allclose(numerical, rtol, atol)) return true;
    if (!raiseException) return false;
    throw new TensorweftError(
      'AUTOGRAD',
      `${caller}: the Jacobians for input ${args.indexOf(inputs[i])} differ. Each has a row for each of its elements, ` +
        `and a column for each element of the results.\nnumerical: ${String(numerical)}\nanalytical: ${String(analytical)}`,
    );
  });
}

/** Checks the gradients of `func` at `inputs` against central differences. It is meant for small `float64` tensors. */
export function gradcheck<Args extends unknown[]>(
  func: (...args: Args) => Tensor | readonly Tensor[],
  inputs: Readonly<Args> | (Args[0] & Tensor),
  options: GradcheckOptions = {},
): boolean {
  return scope(() => enableGrad(() => check('gradcheck', func, listOf(inputs), options)));
}

/** `gradcheck` for the second derivatives. `gradOutputs`, one for each floating result, are random unless given. */
export function gradgradcheck<Args extends unknown[]>(
  func: (...args: Args) => Tensor | readonly Tensor[],
  inputs: Readonly<Args> | (Args[0] & Tensor),
  { gradOutputs, ...options }: GradcheckOptions & { gradOutputs?: Tensor | readonly Tensor[] } = {},
): boolean {
  if (typeof func !== 'function') refuse('gradgradcheck', `func is ${describe(func)}, but must be a function`);
  const args = listOf(inputs) as Args;
  const variables = args.filter(isVariable);
  if (variables.length === 0) refuse('gradgradcheck', 'at least one input must require a gradient');
  const evaluate = () => listOf(func(...args)).filter(isCompared);
  return scope(() =>
    enableGrad(() => {
      const randomSeed = (output: Tensor) => randLike(output).mul(2).sub(1).requiresGrad_();
      const seeds = gradOutputs ? listOf<Tensor>(gradOutputs) : evaluate().map(randomSeed);
      const gradients = () => {
        const outputs = evaluate();
        const used = seeds.filter((_, i) => outputs[i]?.requiresGrad);
        return grad(outputs.filter(isVariable), variables, used, { createGraph: true, allowUnused: true });
      };
      return check('gradgradcheck', gradients, [...args, ...seeds], options);
    }),
  );
}
