// model.runAsync: the results of `run`, without blocking, and until a signal says to stop.
import { onEachDevice } from '../support/devices.js';
import { floats, ints, values } from '../support/onnx-builder.js';
import { modelRunner } from '../support/onnx-running.js';

const branch = (op) => ({ nodes: [[op, 'picked', 'result']], outputs: { result: 'float32' } });

/** It reads back a count, a shape, a matrix, a branch's condition and a loop's. */
const dependsOnData = {
  inputs: { x: ['float32', 'length'] },
  weights: { zero: floats(0), limit: floats(100), yes: values('bool', 1), square: ints([1, 1]) },
  nodes: [
    ['Greater', 'x zero', 'positive'],
    ['Compress', 'x positive', 'picked'],
    ['Unique', 'x', 'distinct'],
    ['ArgMax', 'x', 'size'],
    ['ConstantOfShape', 'size', 'zeros'],
    ['ReduceSum', 'x', 'sum', { keepdims: 0 }],
    ['Reshape', 'sum square', 'matrix'],
    ['Det', 'matrix', 'determinant'],
    ['Greater', 'determinant zero', 'up'],
    ['If', 'up', 'signed', { then_branch: branch('Abs'), else_branch: branch('Neg') }],
    [
      'Loop',
      '_ yes picked',
      'doubled',
      {
        body: {
          inputs: { i: ['int64'], go: ['bool'], value: 'float32' },
          nodes: [
            ['Add', 'value value', 'next'],
            ['ReduceMax', 'next', 'largest', { keepdims: 0 }],
            ['Less', 'largest limit', 'more'],
          ],
          outputs: { more: ['bool'], next: 'float32' },
        },
      },
    ],
  ],
  outputs: ['distinct', 'zeros', 'signed', 'doubled'],
};

const endless = {
  inputs: { x: ['float32', 2] },
  weights: { yes: values('bool', 1) },
  nodes: [
    [
      'Loop',
      '_ yes x',
      'y',
      {
        body: {
          inputs: { i: ['int64'], go: ['bool'], value: 'float32' },
          nodes: [
            ['Neg', 'value', 'next'],
            ['ReduceMax', 'next', 'largest', { keepdims: 0 }],
            ['Equal', 'largest largest', 'more'],
          ],
          outputs: { more: ['bool'], next: 'float32' },
        },
      },
    ],
  ],
  outputs: ['y'],
};

onEachDevice((run) => {
  const withModel = modelRunner(run);

  test('shapes and branches that depend on data need no blocking read, in runs that overlap', async () => {
    const { results, blockingReads } = await withModel(dependsOnData, async (tw, model, device) => {
      // Every asynchronous read goes through `read`, so any other that the device counts has blocked.
      const { read } = tw.Tensor.prototype;
      let blockingReads = -tw.stats().readBacks;
      tw.Tensor.prototype.read = async function () {
        const before = tw.stats().readBacks;
        const elements = read.call(this);
        blockingReads -= tw.stats().readBacks - before;
        return elements;
      };
      const runs = [
        [3, -1, 5, 3],
        [-9, 2],
        [3, -1, 5, 3],
      ].map((x) => {
        let pending;
        tw.scope(() => {
          pending = model.runAsync({ x: tw.tensor(x, 'float32', device) });
        });
        return pending;
      });
      const outputs = await Promise.all(runs);
      tw.Tensor.prototype.read = read;
      blockingReads += tw.stats().readBacks;
      const results = outputs.map((each) => Object.values(each).map((y) => y.tolist()));
      for (const y of outputs.flatMap(Object.values)) y.dispose();
      return { results, blockingReads };
    });
    const first = [
      [-1, 3, 5],
      [0, 0],
      [3, 5, 3],
      [96, 160, 96],
    ];
    expect(results).toEqual([first, [[-9, 2], [0], [-2], [128]], first]);
    expect(blockingReads).toBe(0);
  });

  test('a signal stops a run, before or after it starts, and nothing is leaked', async () => {
    const reasons = await withModel(endless, async (tw, model) => {
      const x = tw.ones(2);
      const [late, atOnce] = [new AbortController(), new AbortController()];
      setTimeout(() => late.abort('late'), 60);
      const runs = [AbortSignal.abort('early'), atOnce.signal, late.signal].map((signal) =>
        model.runAsync({ x }, { signal }).catch((reason) => reason),
      );
      atOnce.abort('at once');
      x.dispose();
      return Promise.all(runs);
    });
    expect(reasons).toEqual(['early', 'at once', 'late']);
  });

  test('disposing of the model stops its runs', async () => {
    const code = await withModel(endless, async (tw, model) => {
      const x = tw.ones(2);
      setTimeout(() => model.dispose(), 40);
      const { code } = await model.runAsync({ x }).catch((error) => error);
      x.dispose();
      return code;
    });
    expect(code).toBe('DISPOSED');
  });

  test('bad feeds, options and data reject', async () => {
    const model = {
      inputs: { shape: ['int64', 1] },
      weights: { table: ints([1, 2, 3]) },
      nodes: [['Reshape', 'table shape', 'y']],
      outputs: ['y'],
    };
    const messages = await withModel(model, async (tw, model, device) => {
      const shape = tw.tensor([2], 'int64', device);
      const runs = [model.runAsync({}), model.runAsync({ shape }, { signal: 1 }), model.runAsync({ shape })];
      const errors = await Promise.all(runs.map((each) => each.catch((error) => error.message)));
      shape.dispose();
      return errors;
    });
    expect(messages).toEqual([
      expect.stringMatching(/^runAsync: the input 'shape' .* is missing/),
      expect.stringMatching(/^runAsync: signal .* AbortSignal/),
      expect.stringMatching(/^runAsync: Reshape/),
    ]);
  });

  test('a run keeps the grad mode of its call', async () => {
    const model = { inputs: { x: ['float32', 2] }, nodes: [['Exp', 'x', 'y']], outputs: ['y'] };
    const tracked = await withModel(model, async (tw, model) => {
      const x = tw.ones([2], { requiresGrad: true });
      const runs = [model.runAsync({ x })];
      tw.noGrad(() => void runs.push(model.runAsync({ x })));
      const outputs = (await Promise.all(runs)).map(({ y }) => y);
      const tracked = outputs.map((y) => y.requiresGrad);
      for (const each of [x, ...outputs]) each.dispose();
      return tracked;
    });
    expect(tracked).toEqual([true, false]);
  });
});
