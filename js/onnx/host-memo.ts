// Memoises shape arithmetic. A model's layers repeat each other's, and most of it is the same from one run to the next.
import { evaluate } from './evaluate.js';
import type { Node } from './graph.js';
import { sameItems } from './lists.js';
import { functionOf } from './subexpressions.js';
import { type Frame, HOST, Literal, MAX_LITERAL_SIZE, type Value } from './values.js';

/** Once this many results are held, they are all forgotten. */
const MAX_RESULTS = 4096;

/** A trie, whose path is a node's function and then the key of each input. */
interface Trie {
  next?: Map<string, Trie>;
  outputs?: Value[];
}

function childOf(trie: Trie, key: string): Trie {
  trie.next ??= new Map();
  let child = trie.next.get(key);
  if (!child) {
    child = {};
    trie.next.set(key, child);
  }
  return child;
}

const isLarge = (value: Value | undefined): boolean =>
  value instanceof Literal && value.elements.length > MAX_LITERAL_SIZE;

export class HostMemo {
  #root: Trie = {};
  #count = 0;

  /** A function that evaluates `node`. Equal inputs give the very same literals, which later nodes compare at once. */
  evaluatorOf(node: Node): (inputs: Frame) => Value[] {
    const name = functionOf(node);
    if (node.operator.shapeOnly) return (inputs) => this.#lookUp(node, name, inputs);
    let [lastInputs, lastOutputs]: [Frame | undefined, Value[]] = [undefined, []];
    return (inputs) => {
      if (!lastInputs || !sameItems(inputs, lastInputs)) {
        lastOutputs = this.#lookUp(node, name, inputs);
        lastInputs = inputs;
      }
      return lastOutputs;
    };
  }

  #lookUp(node: Node, name: string, inputs: Frame): Value[] {
    const { shapeOnly } = node.operator;
    let trie = childOf(this.#root, name);
    for (const input of inputs) {
      if (!input || Array.isArray(input) || (!shapeOnly && isLarge(input))) {
        if (input !== undefined) return evaluate(node, inputs, HOST);
        trie = childOf(trie, '');
      } else {
        trie = childOf(trie, shapeOnly ? input.shape.join() : (input as Literal).key);
      }
    }
    if (trie.outputs) return trie.outputs;
    const outputs = evaluate(node, inputs, HOST);
    if (!outputs.some(isLarge)) trie.outputs = outputs;
    if (++this.#count === MAX_RESULTS) [this.#root, this.#count] = [{}, 0];
    return outputs;
  }
}
