// The inputs and attributes of one execution of a node. Each is validated when the operator asks for it.

import { type Device, type DType, type Operand, type Scalar, Tensor } from '../index.js';
import { isFloating } from '../types.js';
import { fail, malformed, quoted, shapeText } from './errors.js';
import { dtypeOf } from './format/schema.js';
import { type Node, OMITTED, type Port } from './graph.js';
import { range, wrapAxis } from './lists.js';
import type { Task } from './task.js';
import { HOST, Literal, storedType, type Target, toOperand, type Value } from './values.js';

export interface Subgraph {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  run(inputs: readonly Value[]): Task<Value[]>;
}

const isNumber = (value: unknown): value is number => typeof value === 'number';
const isString = (value: unknown): value is string => typeof value === 'string';
const listOf =
  <T>(is: (value: unknown) => value is T) =>
  (value: unknown): value is T[] =>
    Array.isArray(value) && value.every(is);
const [areNumbers, areStrings] = [listOf(isNumber), listOf(isString)];

export class Call {
  constructor(
    private readonly node: Node,
    /** The inputs as they are; undefined where one is omitted. */
    readonly values: readonly (Value | undefined)[],
    readonly target: Target,
    private readonly findSubgraph?: (name: string) => Subgraph | undefined,
  ) {}

  get opset(): number {
    return this.node.opset;
  }

  get device(): Device {
    return this.target.device;
  }

  get outputCount(): number {
    return this.node.outputs.length;
  }

  /** Whether the graph uses any of these outputs. */
  wants(...outputs: number[]): boolean {
    return outputs.some((index) => (this.node.outputs[index] ?? OMITTED) !== OMITTED);
  }

  /** A value as a tensor on the device. */
  place(value: Value | undefined): Tensor {
    if (value instanceof Tensor) return value;
    if (!(value instanceof Literal)) return malformed('expected a tensor');
    // Host nodes make a new tensor, because reading a captured one is an error while `compile` traces.
    return (this.target !== HOST && value.placed) || value.toTensor(this.target);
  }

  /** An input as it is, without moving it to the device. Use it to get a shape or a dtype. */
  peek(index = 0): Tensor | Literal {
    const value = this.values[index];
    return value instanceof Tensor || value instanceof Literal ? value : malformed(`input ${index} must be a tensor`);
  }

  input(index = 0): Tensor {
    return this.place(this.peek(index));
  }

  optional(index: number): Tensor | null {
    return this.values[index] ? this.input(index) : null;
  }

  /** The first `count` inputs. */
  take(count: 2): [Tensor, Tensor];
  take(count: 3): [Tensor, Tensor, Tensor];
  take(count: number): Tensor[] {
    return range(0, count).map((index) => this.input(index));
  }

  /** All the inputs, of which there must be some. */
  all(): Tensor[] {
    return range(0, Math.max(1, this.values.length)).map((index) => this.input(index));
  }

  sequence(index = 0): Tensor[] {
    const value = this.values[index];
    return Array.isArray(value) ? value : malformed(`input ${index} must be a sequence`);
  }

  /** An input, as a number if it is a 0-d literal. That saves an upload, and lets `compile` fuse the constant. */
  operand(index: number): Operand {
    const value = this.peek(index);
    if (!(value instanceof Literal) || value.shape.length > 0) return this.place(value);
    if (isFloating(value.dtype)) return toOperand(value.elements[0] as number, this.target);
    return value.dtype === 'bool' ? Boolean(value.elements[0]) : (value.elements[0] as Scalar);
  }

  /** Two operands, with at least one tensor to give them a dtype. */
  pair(first = 0): [Operand, Operand] {
    const other = this.operand(first + 1);
    return [other instanceof Tensor ? this.operand(first) : this.input(first), other];
  }

  /** The elements of one of the operator's `hostInputs`, if the node gives it. */
  read(index: number): number[] | undefined {
    return this.values[index] ? Literal.of(this.peek(index)).numbers() : undefined;
  }

  list(index: number): number[] {
    return this.read(index) ?? malformed(`input ${index} is missing`);
  }

  /** The only element of one of the operator's `hostInputs`. */
  scalar(index: number, fallback?: number): number {
    const [value, ...more] = fallback === undefined ? this.list(index) : (this.read(index) ?? [fallback]);
    if (value !== undefined && more.length === 0) return value;
    return fail(
      'SHAPE_MISMATCH',
      `input ${index} must be one value, but has shape ${shapeText(this.peek(index).shape)}`,
    );
  }

  /** A list that older opsets give as an attribute, and newer ones as an input. */
  attributeOrInput(name: string, index: number): number[] | undefined {
    return this.has(name) ? this.numbers(name) : this.read(index);
  }

  has(name: string): boolean {
    return this.node.attributes.has(name);
  }

  number(name: string, fallback?: number): number {
    return this.#attribute(name, isNumber, 'a number', fallback);
  }

  flag(name: string, fallback = false): boolean {
    return this.number(name, Number(fallback)) !== 0;
  }

  numbers(name: string, fallback?: number[]): number[] {
    return this.#attribute(name, areNumbers, 'a list of numbers', fallback);
  }

  string(name: string, fallback?: string): string {
    return this.#attribute(name, isString, 'a string', fallback);
  }

  strings(name: string, fallback?: string[]): string[] {
    return this.#attribute(name, areStrings, 'a list of strings', fallback);
  }

  /** What `choices` has for a string attribute. The first is the default. */
  choice<const T>(name: string, choices: Record<string, T>): T {
    const names = Object.keys(choices);
    const chosen = this.string(name, names[0]);
    if (names.includes(chosen)) return choices[chosen] as T;
    return malformed(`${name} is ${quoted(chosen)}, but must be one of ${names.join(', ')}`);
  }

  /** A string attribute that must be one of `names`. The first is the default. */
  oneOf<const T extends string>(name: string, names: readonly T[]): T {
    return this.choice(name, Object.fromEntries(names.map((each) => [each, each])));
  }

  /** The attribute `axis`, as an index among the dimensions of the first input. */
  axis(fallback?: number, rank = this.peek().shape.length): number {
    return wrapAxis(this.number('axis', fallback), rank);
  }

  /** An attribute that names an element type, as the dtype that this model stores it in. */
  dtype(name: string, fallback?: DType): DType {
    const dtype = dtypeOf(this.number(name, 0)) ?? fallback ?? malformed(`the attribute ${name} is missing`);
    return storedType(dtype, this.target);
  }

  graph(name: string): Subgraph {
    return this.findSubgraph?.(name) ?? malformed(`the graph ${name} is missing`);
  }

  #attribute<T>(name: string, is: (value: unknown) => value is T, expected: string, fallback?: T): T {
    const value = this.node.attributes.get(name) ?? fallback;
    return is(value) ? value : malformed(`the attribute ${name} must be ${expected}`);
  }
}
