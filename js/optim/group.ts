import { checkOption } from '../nn/options.js';
import { zeros } from '../ops/creation.js';
import type { Parameters } from '../ops/parameters.js';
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

/** The options that a step leaves out while they are zero. */
const STRUCTURAL = ['momentum', 'weightDecay'];

/** A group as its optimiser holds it. Assigning to one of its options writes a tensor, which is all that a step reads. */
export class Group<Options> {
  /** What users see. */
  readonly face: ParamGroup<Options>;
  /** How many updates each parameter's state has had. */
  readonly steps: Tensor;
  /** Each parameter's running values, in the order that the optimiser names them. */
  readonly states: (Tensor | null)[][];
  readonly #numbers = new Map<string, Tensor[]>();

  constructor(caller: string, parameters: Parameters, face: ParamGroup<Options>, onRestructure: () => void) {
    this.face = Object.defineProperty(face, 'params', { writable: false, configurable: false });
    this.steps = keep(zeros(face.params.length, { dtype: 'float64' }));
    this.states = face.params.map(() => []);
    for (const parameter of parameters) {
      const { name } = parameter;
      let current = Reflect.get(face, name) as OptionValue;
      const tensors =
        typeof current === 'boolean' ? [] : [current].flat().map(() => keep(zeros([], { dtype: 'float64' })));
      this.#numbers.set(name, tensors);
      const set = (value: OptionValue) => {
        checkOption(caller, parameter, value);
        const values = [value].flat();
        for (const [index, tensor] of tensors.entries()) tensor.fill_(values[index] as number);
        if (!value !== !current && (typeof value === 'boolean' || STRUCTURAL.includes(name))) onRestructure();
        current = Array.isArray(value) ? Object.freeze([...value]) : value;
      };
      set(current);
      Object.defineProperty(face, name, { get: () => current, set, enumerable: true, configurable: false });
    }
  }

  /** The first argument of a step in C++. */
  get members(): unknown[] {
    return [this.face.params, this.states, this.steps];
  }

  /** The tensors of the numeric options named. One that can be left out is null while it is zero. */
  numbers(...names: (keyof Options & string)[]): (Tensor | null)[] {
    return names.flatMap((name) =>
      STRUCTURAL.includes(name) && !this.face[name] ? null : (this.#numbers.get(name) as Tensor[]),
    );
  }

  dispose(): void {
    for (const tensor of [this.steps, ...this.states.flat(), ...[...this.#numbers.values()].flat()]) tensor?.dispose();
  }
}
