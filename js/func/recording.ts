// One recorded call of a function, from which every transform takes its derivatives.
import { grad } from '../backward.js';
import { describe, TensorweftError } from '../errors.js';
import { enableGrad, isGradEnabled } from '../grad-mode.js';
import { zerosLike } from '../ops/creation.js';
import { refuse } from '../ops/parameters.js';
import { requireSynchronous } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { isDifferentiable } from '../types.js';
import { leavesOf, withLeaves } from './tree.js';

const dependsOnOthers = nativeFunction<[outputs: Tensor[], leaves: Tensor[]], boolean>('depends_on_others', 'grad');

/** `autograd.grad`, where an output may have no history, and an input that none depends on gets zeros. */
function gradientsOrZeros(
  outputs: Tensor[],
  inputs: Tensor[],
  seeds: Tensor[],
  createGraph: boolean,
  retainGraph: boolean,
): Tensor[] {
  const isUsed = (_: unknown, i: number) => outputs[i]?.requiresGrad;
  const roots = outputs.filter(isUsed);
  const settings = { createGraph, retainGraph: retainGraph || createGraph, allowUnused: true };
  const found = roots.length > 0 && inputs.length > 0 ? grad(roots, inputs, seeds.filter(isUsed), settings) : [];
  return inputs.map((input, i) => {
    const gradient = found[i] ?? zerosLike(input);
    return createGraph ? gradient : gradient.detach();
  });
}

export class Recording {
  /** The tensors of `primals`, as the function saw them. */
  readonly inputs: Tensor[];
  /** What the function returned, apart from `aux`, and the tensors in that. */
  readonly result: unknown;
  readonly outputs: Tensor[];
  private readonly aux: unknown;
  /** The inputs that are leaves of this recording's own. */
  private readonly ownLeaves: Tensor[] = [];
  /** Whether the caller records gradients. If so, they must flow through the derivatives to whatever needs them. */
  private readonly isNested = isGradEnabled();
  private readonly needsHistory: boolean;

  /** Calls `func` with a copy of `primals` whose tensors require gradients. With `hasAux`, it gives [result, aux]. */
  constructor(
    private readonly caller: string,
    func: (primals: never) => unknown,
    readonly primals: unknown,
    private readonly hasAux: boolean,
  ) {
    this.inputs = leavesOf(caller, primals, 'an argument to differentiate').map((primal) => this.track(primal));
    const returned = enableGrad((): unknown =>
      requireSynchronous(caller, func(withLeaves(primals, this.inputs) as never)),
    );
    if (hasAux && !(Array.isArray(returned) && returned.length === 2))
      refuse(caller, `with hasAux, the function must return [result, aux], but returned ${describe(returned)}`);
    [this.result, this.aux] = hasAux ? (returned as unknown[]) : [returned];
    this.outputs = leavesOf(caller, this.result, "the function's result");
    this.needsHistory = this.hasOuterHistory(this.outputs);
  }

  /** A tensor with a node of its own, so that its gradient is apart from that of any other use of `primal`. */
  private track(primal: Tensor): Tensor {
    if (!isDifferentiable(primal.dtype))
      throw new TensorweftError(
        'INVALID_DTYPE',
        `${this.caller}: cannot differentiate for a tensor of ${primal.dtype}`,
      );
    if (this.isNested && primal.requiresGrad) return primal.expand(primal.shape);
    const leaf = primal.detach().requiresGrad_();
    this.ownLeaves.push(leaf);
    return leaf;
  }

  private hasOuterHistory(tensors: Tensor[]): boolean {
    return this.isNested && dependsOnOthers(tensors, this.ownLeaves);
  }

  /** A tree that the function returned, with new handles, and without any history that only this recording needs. */
  private released<T>(tree: T): T {
    const release = (each: Tensor) => (each.requiresGrad && this.hasOuterHistory([each]) ? each.to() : each.detach());
    return withLeaves(tree, leavesOf(this.caller, tree).map(release));
  }

  /** The function's result, for the caller. */
  value(): unknown {
    return this.released(this.result);
  }

  /** `[aux]` for the caller, or with no `hasAux`, nothing. */
  extras(): unknown[] {
    return this.hasAux ? [this.released(this.aux)] : [];
  }

  private createsGraph(seeds: Tensor[]): boolean {
    return isGradEnabled() && (this.needsHistory || seeds.some((seed) => seed.requiresGrad));
  }

  /** The vector-Jacobian product: a gradient for each input, given one for each output. */
  pullBack(cotangents: Tensor[], retainGraph = true): Tensor[] {
    return gradientsOrZeros(this.outputs, this.inputs, cotangents, this.createsGraph(cotangents), retainGraph);
  }

  /** The Jacobian-vector product. `pullBack` is linear in its cotangents, so its own gradient for them is the transpose. */
  pushForward(tangents: Tensor[]): Tensor[] {
    const cotangents = this.outputs.map((output) => zerosLike(output, { requiresGrad: output.requiresGrad }));
    const gradients = gradientsOrZeros(this.outputs, this.inputs, cotangents, true, true);
    const variables = cotangents.filter((each) => each.requiresGrad);
    const found = gradientsOrZeros(gradients, variables, tangents, this.createsGraph(tangents), true);
    return cotangents.map((each) => (each.requiresGrad ? (found.shift() as Tensor) : each));
  }
}
