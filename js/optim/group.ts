import { checkOption } from '../nn/options.js';
import { zeros } from '../ops/creation.js';
import type { Parameters } from '../ops/parameters.js';
import { guard } from '../runtime/guards.js';
import { keep } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';

/** Parameters with the options that apply to them. An option may be assigned between steps. */
export type ParamGroup<Options = { lr: number }> = Options & {
  readonly params: readonly Tensor[];
  /** A label for your own use. */
  name?: string;
  /** The learning rate that schedules start from. The first one sets it. */
  initialLr?: number;
};

export type OptionValue = number | boolean | readonly number[];

/** A step leaves out these options' terms while they are zero, so changing one to or from zero needs a new trace. */
const STRUCTURAL = ['momentum', 'weightDecay'];

/** A parameter group. Each numeric option is mirrored in a tensor, so that a compiled step sees new values. */
export class Group<Options> {
  /** The object in `paramGroups`. A trace that reads an option from it is valid only for that value. */
  readonly paramGroup: ParamGroup<Options>;
  /** The same options, for a step to read without tying its trace to their values. */
  readonly values = {} as Options;
  /** How many updates each parameter's state has had. */
  readonly steps: Tensor;
  /** Each parameter's running values, in the order that the optimiser names them. */
  readonly states: (Tensor | null)[][];
  readonly #numbers = new Map<string, Tensor[]>();

  constructor(caller: string, parameters: Parameters, paramGroup: ParamGroup<Options>, onRestructure: () => void) {
    this.paramGroup = Object.defineProperty(paramGroup, 'params', { writable: false, configurable: false });
    this.steps = keep(zeros(paramGroup.params.length, { dtype: 'float64' }));
    this.states = paramGroup.params.map(() => []);
    for (const parameter of parameters) {
      const { name } = parameter;
      const options = this.values as Record<string, OptionValue>;
      const initial = Reflect.get(paramGroup, name) as OptionValue;
      options[name] = initial;
      const tensors =
        typeof initial === 'boolean' ? [] : [initial].flat().map(() => keep(zeros([], { dtype: 'float64' })));
      this.#numbers.set(name, tensors);
      const set = (value: OptionValue) => {
        checkOption(caller, parameter, value);
        const values = [value].flat();
        for (const [index, tensor] of tensors.entries()) tensor.fill_(values[index] as number);
        if (!value !== !options[name] && (typeof value === 'boolean' || STRUCTURAL.includes(name))) onRestructure();
        options[name] = Array.isArray(value) ? Object.freeze([...value]) : value;
      };
      set(initial);
      const get = () => guard(paramGroup, name, () => options[name]);
      Object.defineProperty(paramGroup, name, { get, set, enumerable: true, configurable: false });
    }
  }

  /** The first argument of a step in C++. */
  get members(): unknown[] {
    return [this.paramGroup.params, this.states, this.steps];
  }

  /** The tensors of the numeric options named. One that can be left out is null while it is zero. */
  numbers(...names: (keyof Options & string)[]): (Tensor | null)[] {
    return names.flatMap((name) =>
      STRUCTURAL.includes(name) && !this.values[name] ? null : (this.#numbers.get(name) as Tensor[]),
    );
  }

  dispose(): void {
    for (const tensor of [this.steps, ...this.states.flat(), ...[...this.#numbers.values()].flat()]) tensor?.dispose();
  }
}
