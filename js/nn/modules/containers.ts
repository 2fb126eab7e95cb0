import { describe } from '../../errors.js';
import { refuse } from '../../ops/parameters.js';
import { isPlainObject, scopeOf } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import { type ByName, Dict, isByName, List, type Properties, PUT, pairsOf } from '../collections.js';
import type { Layer } from '../configured.js';
import { DESCRIBE_CHILDREN, type Module } from '../module.js';
import type { Parameter } from '../state.js';

const scopeOfLayers = scopeOf('the Sequential in whose forward it was made', 'give it to tw.keep()');

/** Feeds each module's result to the next. The modules are numbered, or named by one object or Map of them. */
export class Sequential extends List<Layer> {
  constructor(...layers: Layer[] | [ByName<Layer>]) {
    super('module');
    const [first] = layers;
    if (layers.length > 1 || !isByName(first)) this.extend(layers as Module[]);
    else for (const [name, layer] of pairsOf(first)) this[PUT](name, layer);
  }

  /** The last module's result. Those in between are disposed of. */
  forward(input: Tensor): Tensor {
    const layers = [...this];
    if (layers.length === 0) return input.to();
    return scopeOfLayers(() => layers.reduce((value, layer) => layer.forward(value), input));
  }
}

/** An array of modules. A plain array's items would not be members. */
export class ModuleList<T extends Module = Module> extends List<T> {
  constructor(modules: Iterable<T> = []) {
    super('module');
    this.extend(modules);
  }

  /** Throws: a list only holds modules. */
  forward(): never {
    return refuse('ModuleList', 'there is no forward; loop over the modules, or use Sequential');
  }

  /** @internal A run of modules that look alike is shown once. */
  override [DESCRIBE_CHILDREN](): string[] {
    const texts = Array.from(this, String);
    const starts = [...texts.keys()].filter((index) => texts[index] !== texts[index - 1]);
    return starts.map((start, run) => {
      const length = (starts[run + 1] ?? texts.length) - start;
      return `${length > 1 ? `(${start}-${start + length - 1}): ${length} x` : `(${start}):`} ${texts[start]}`;
    });
  }
}

// A class's type cannot gain properties from its constructor's argument, so each dictionary is a class under another
// name, with an interface and a constant to stand for it.

class Modules<T extends Module> extends Dict<T> {
  constructor(modules: ByName<T> = {}) {
    super('module', modules);
  }

  /** Throws: a dictionary only holds modules. */
  forward(): never {
    return refuse('ModuleDict', 'there is no forward; call that of one of its modules');
  }
}

/** Modules by name, which are also its properties. */
export interface ModuleDict<T extends Module = Module> extends Modules<T> {}
export const ModuleDict = Modules as new <T extends Module = Module, Given = unknown>(
  modules?: ByName<T> & Given,
) => ModuleDict<T> & Properties<Given>;

const describeParameters = (parameters: [string, Parameter][]): string[] =>
  parameters.map(([name, { dtype, shape }]) => `(${name}): Parameter of ${dtype}, ${describe(shape)}`);

/** An array of parameters. A plain tensor that is added becomes one. */
export class ParameterList extends List<Parameter, Tensor> {
  constructor(values: Iterable<Tensor> = []) {
    super('parameter');
    this.extend(values);
  }

  /** Throws: a list only holds parameters. */
  forward(): never {
    return refuse('ParameterList', 'there is no forward; loop over the parameters');
  }

  /** @internal */
  override [DESCRIBE_CHILDREN](): string[] {
    return describeParameters(this.namedParameters());
  }
}

class Parameters extends Dict<Parameter, Tensor> {
  constructor(parameters: ByName<Tensor> = {}) {
    // PyTorch sorts a plain dictionary, and a saved optimiser depends on the order.
    super(
      'parameter',
      isPlainObject(parameters)
        ? new Map(pairsOf<Tensor>(parameters).sort(([a], [b]) => (a < b ? -1 : 1)))
        : parameters,
    );
  }

  /** Throws: a dictionary only holds parameters. */
  forward(): never {
    return refuse('ParameterDict', 'there is no forward; use its parameters');
  }

  /** @internal */
  override [DESCRIBE_CHILDREN](): string[] {
    return describeParameters(this.items());
  }
}

/** Parameters by name, which are also its properties. Those of an object are sorted by name, and a Map's keep their order. */
export interface ParameterDict extends Parameters {}
export const ParameterDict = Parameters as new <Given = unknown>(
  parameters?: ByName<Tensor> & Given,
) => ParameterDict & Record<keyof Properties<Given>, Parameter>;
