// The elementwise ops that wasm has no vector instruction for, on a million elements.
import * as tw from 'tensorweft';
import { ours } from './contenders.js';
import { compare, randomValues } from './harness.js';
import { loadNumpyTs } from './numpy-peers.js';

const COUNT = 1_000_000;

export async function* divisions() {
  const np = await loadNumpyTs();
  np.configureWasm({ maxMemory: 2 ** 30 });
  const [first, second] = [randomValues([COUNT]), randomValues([COUNT])];
  const [whole, small] = [first.map((x) => Math.round(x * 1e4)), second.map((x) => Math.round(8 + 7 * x))];
  /** @type {[tw.DType, Float32Array[], Record<string, string>][]} Each op has its name here, and in NumPy. */
  const groups = [
    ['float32', [first, second], { atan2: 'arctan2', fmod: 'fmod', remainder: 'remainder' }],
    ['int32', [whole, small], { floorDivide: 'floor_divide', remainder: 'remainder', bitwiseLeftShift: 'left_shift' }],
  ];
  for (const [dtype, values, names] of groups) {
    const tensors = values.map((each) => tw.tensor(each).to(dtype));
    const arrays = values.map((each) => np.array(Array.from(each), dtype));
    for (const [name, theirName] of Object.entries(names)) {
      const theirs = () => np[theirName](...arrays);
      const peer = { name: 'numpy-ts', isPeer: true, run: () => theirs().dispose(), values: () => theirs().data };
      yield compare(`${name}, ${dtype}`, [ours(() => Reflect.get(tw, name)(...tensors)), peer]);
    }
  }
}
