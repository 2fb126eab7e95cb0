// Runs a single node.
import { scope, Tensor } from '../index.js';
import { Call, type Subgraph } from './call.js';
import { malformed, shapeText, within } from './errors.js';
import { describeNode, type Node, OMITTED } from './graph.js';
import type { Lowering, Operator } from './operator.js';
import { reading, scoped, type Task } from './task.js';
import { HOST, Literal, share, type Target, type Value } from './values.js';

type Inputs = readonly (Value | undefined)[];

/** An operator that runs subgraphs. It is a task, because they may have to wait. */
export interface ControlOperator extends Operator {
  task(call: Call): Task<Value[]>;
}

export function describeValue(value: Value | undefined): string {
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  return value ? `${value.dtype} ${shapeText(value.shape)}` : 'nothing';
}

function located(error: unknown, node: Node, inputs: Inputs): unknown {
  const given = inputs.length > 0 ? ` of ${inputs.slice(0, 8).map(describeValue).join(', ')}` : '';
  return within(describeNode(node) + given, error);
}

/** Whether an operator made this handle itself, and in the form that `target` stores. It then needs no new one. */
function isOwnResult(result: Tensor, inputs: Inputs, target: Target): boolean {
  const isBorrowed = result.owner === 'collector' || inputs.some((input) => input === result || Array.isArray(input));
  return !isBorrowed && target !== HOST && !target.half && (target.device === 'cpu' || result.device === target.device);
}

function outputsOf(node: Node, result: ReturnType<Lowering>, target: Target): Value[] {
  const results = Array.isArray(result) ? result : [result];
  return node.outputs.map((id, index) => {
    const value = id === OMITTED ? null : results[index];
    if (value === undefined) return malformed(`there is no output ${index}`);
    return target === HOST && value instanceof Tensor ? Literal.of(value) : share(value, target);
  });
}

/** A node's outputs, as new handles, or as literals on the host. An omitted output is null. */
export function evaluate(node: Node, inputs: Inputs, target: Target): Value[] {
  try {
    return scope(() => {
      const result = node.operator.lower(new Call(node, inputs, target));
      const isDone = result instanceof Tensor && node.outputs.length === 1 && isOwnResult(result, inputs, target);
      return isDone ? [result] : outputsOf(node, result, target);
    });
  } catch (error) {
    throw located(error, node, inputs);
  }
}

/** The same for a node that reads values or runs subgraphs. */
export function* evaluateInTask(
  node: Node,
  inputs: Inputs,
  target: Target,
  findSubgraph: (name: string) => Subgraph | undefined,
): Task<Value[]> {
  const { task } = node.operator as Partial<ControlOperator>;
  if (!task) return yield* reading(() => evaluate(node, inputs, target));
  try {
    return yield* scoped(runControl(task(new Call(node, inputs, target, findSubgraph)), node, target));
  } catch (error) {
    throw located(error, node, inputs);
  }
}

function* runControl(task: Task<Value[]>, node: Node, target: Target): Task<Value[]> {
  return outputsOf(node, yield* task, target);
}
