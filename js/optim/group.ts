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

/** A group's numeric options, with a 0-d tensor for each number. */
export type TensorOptions<Options> = {
  readonly [Name in keyof Options as Options[Name] extends number | readonly number[]
    ? Name
    : never]: Options[Name] extends number ? Tensor : readonly [Tensor, Tensor, ...Tensor[]];
};

/** What a group tells its optimiser. */
export interface GroupListener {
  /** The next step needs other commands than the last. */
  onRestructure(): void;
  /** The learning rate is about to be read or written. */
  onRateUse(): void;
}

/** A step leaves out these options' terms while they are zero, so changing one to or from zero needs a new trace. */
const STRUCTURAL = ['momentum', 'weightDecay'];

/** Counts and options are float64, whatever the parameters are, so they stay on the CPU. */
export const ON_HOST = { dtype: 'float64', device: 'cpu' } as const;

export const isNumeric = (value: unknown): value is number | readonly number[] =>
  [value].flat().every((each) => typeof each === 'number');

/** A parameter group. Each numeric option is mirrored in a tensor, so that a compiled step sees new values. */
export class Group<Options> {
  /** The object in `paramGroups`. A trace that reads an option from it is valid only for that value. */
  readonly paramGroup: ParamGroup<Options>;
  /** The same options, for a step to read without tying its trace to their values. */
  readonly values = {} as Options;
  readonly mirrors: Record<string, Tensor | readonly Tensor[]> = {};
  /** How many updates each parameter's state has had. */
  readonly steps: Tensor;
  /** Each parameter's running values, in the order that the optimiser names them. */
  readonly states: (Tensor | null)[][];

  constructor(caller: string, parameters: Parameters, paramGroup: ParamGroup<Options>, listener: GroupListener) {
    this.paramGroup = Object.defineProperty(paramGroup, 'params', { writable: false, configurable: false });
    this.steps = keep(zeros(paramGroup.params.length, ON_HOST));
    this.states = paramGroup.params.map(() => []);
    const options = this.values as Record<string, unknown>;
    for (const parameter of parameters) {
      const { name } = parameter;
      const initial = Reflect.get(paramGroup, name);
      const tensors = isNumeric(initial) ? [initial].flat().map(() => keep(zeros([], ON_HOST))) : [];
      if (isNumeric(initial)) this.mirrors[name] = Array.isArray(initial) ? tensors : (tensors[0] as Tensor);
      const store = (value: unknown) => {
        const values = Array.isArray(value) ? value : [value];
        for (const [index, tensor] of tensors.entries()) tensor.fill_(values[index] as number);
        options[name] = Array.isArray(value) ? Object.freeze([...value]) : value;
      };
      const read = () => {
        if (name === 'lr') listener.onRateUse();
        return options[name];
      };
      const set = (value: unknown) => {
        checkOption(caller, parameter, value);
        const old = read();
        if (tensors.length === 0 ? value !== old : STRUCTURAL.includes(name) && !value !== !old)
          listener.onRestructure();
        store(value);
      };
      store(initial);
      const get = () => guard(paramGroup, name, read);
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
      STRUCTURAL.includes(name) && !this.values[name] ? null : (this.mirrors[name] as Tensor),
    );
  }

  dispose(): void {
    for (const tensor of [this.steps, ...this.states.flat(), ...Object.values(this.mirrors).flat()]) tensor?.dispose();
  }
}
