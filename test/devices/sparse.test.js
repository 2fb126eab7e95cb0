import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('unsorted and repeated entries are sorted and summed, in both layouts', async () => {
    const results = await run((tw, device) =>
      tw.scope(() => {
        const coo = tw.sparseCooTensor(
          [
            [2, 0, 2, 0],
            [1, 2, 1, 0],
          ],
          [1, 2, 3, 4],
          null,
          { device },
        );
        const csr = tw.sparseCsrTensor([0, 2, 2, 4], Int32Array.of(2, 0, 1, 1), [2, 4, 1, 3], [3, 3], { device });
        const rows = tw.sparseCooTensor(
          [Uint8Array.of(1, 1)],
          [
            [1, 2],
            [3, 4],
          ],
          [3, 2],
          'int16',
          device,
        );
        return {
          forms: [coo, csr, rows, rows.toDense()].map((x) => [
            x.layout,
            x.shape,
            x.dtype,
            x.nnz,
            x.sparseDim(),
            x.denseDim(),
          ]),
          coo: [coo.coalesce().indices(), coo.values(), coo.toDense()].map((x) => x.tolist()),
          csr: [csr.crowIndices(), csr.colIndices(), csr.values()].map((x) => x.tolist()),
          rows: rows.toDense().tolist(),
          indices: [coo.indices().dtype, coo.indices().device === device, coo.isCoalesced()],
        };
      }),
    );
    expect(results).toEqual({
      forms: [
        ['sparse_coo', [3, 3], 'float32', 3, 2, 0],
        ['sparse_csr', [3, 3], 'float32', 3, 2, 0],
        ['sparse_coo', [3, 2], 'int16', 1, 1, 1],
        ['strided', [3, 2], 'int16', 6, 0, 2],
      ],
      coo: [
        [
          [0, 0, 2],
          [0, 2, 1],
        ],
        [4, 2, 4],
        [
          [4, 0, 2],
          [0, 0, 0],
          [0, 4, 0],
        ],
      ],
      csr: [
        [0, 2, 2, 3],
        [0, 2, 1],
        [4, 2, 4],
      ],
      rows: [
        [0, 0],
        [4, 6],
        [0, 0],
      ],
      indices: ['int32', true, true],
    });
  });

  test('gradients reach the given values, a sparse leaf, and weights that are trained in place', async () => {
    const results = await run((tw, device) =>
      tw.scope(() => {
        const x = tw.tensor([10, 20], { device });
        const given = tw.tensor([1, 2, 3], { device, requiresGrad: true });
        tw.sparseCooTensor(
          [
            [1, 0, 1],
            [1, 0, 1],
          ],
          given,
        )
          .matmul(x)
          .sum()
          .backward();

        const leaf = tw.sparseCsrTensor([0, 1, 2], [1, 0], [1, 2], null, { device, requiresGrad: true });
        leaf.matmul(x).sum().backward();
        leaf.mul(2).backward(
          tw.tensor(
            [
              [1, 2],
              [3, 4],
            ],
            { device },
          ),
        );
        const accumulated = [leaf.isLeaf, leaf.grad.layout, leaf.grad.toDense().tolist()];
        tw.noGrad(() => leaf.sub_(leaf.grad, 0.5));
        leaf.grad = null;

        const weights = tw.tensor([1, 2], { device, requiresGrad: true });
        const tied = leaf.detach().mapValues(() => weights);
        const optimizer = new tw.optim.SGD([weights], { lr: 0.5 });
        for (let step = 0; step < 2; step++) {
          optimizer.zeroGrad();
          tied.matmul(x).sum().backward();
          optimizer.step();
        }
        return [given.grad.tolist(), accumulated, leaf.values().tolist(), leaf.grad, tied.values().tolist()];
      }),
    );
    expect(results).toEqual([
      [20, 10, 20],
      [
        true,
        'sparse_csr',
        [
          [0, 24],
          [16, 0],
        ],
      ],
      [-11, -6],
      null,
      [-19, -8],
    ]);
  });

  test('an absent entry stays zero in products, and counts as a zero in reductions', async () => {
    const results = await run((tw, device) =>
      tw.scope(() => {
        const make = (values) =>
          tw.sparseCooTensor(
            [
              [0, 1, 1],
              [0, 0, 1],
            ],
            values,
            [3, 2],
            { device },
          );
        const [plain, wild] = [make([2, 1, 0]), tw.tensor([3, 1 / 0], { device })];
        return [
          plain.matmul(wild),
          plain.mul(wild),
          plain.div(tw.zeros(2, { device })),
          make([1, 1, 1]).div(plain.indexSelect(0, tw.tensor([2, 1, 0], 'int32'))),
          make([Number.NaN, -1, -2]).amax(1),
          make([1 / 0, 2, 3]).prod(1),
          tw.sparseCooTensor([[0, 1, 2]], [1e30, 1e30, 1e30], [4], { device }).prod(),
          make([-1000, 1000, 1000]).logsumexp(1).round(),
          make([-1000, 1000, 1000]).logsumexp(1, { storedOnly: true }).round(),
          tw.sparse.softmax(make([-1000, 1000, -1 / 0]), 1),
          tw.sparse.sampledAddmm(make([Number.NaN, 1, 1]), tw.ones(3, 4, { device }), tw.ones(4, 2, { device }), 0),
        ].map((x) => x.toDense().toTypedArray().join(' '));
      }),
    );
    expect(results).toEqual([
      '6 NaN 0',
      '6 0 3 NaN 0 0',
      'Infinity 0 Infinity NaN 0 0',
      'Infinity 0 1 Infinity 0 0',
      'NaN -1 0',
      'NaN 6 0',
      '0',
      '0 1001 1',
      '-1000 1001 -Infinity',
      '1 0 1 0 0 0',
      '4 0 4 4 0 0',
    ]);
  });

  test('a few entries in an enormous shape take a few bytes', async () => {
    const { results, bytes } = await run((tw, device) =>
      tw.scope(() => {
        const used = () => Object.values(tw.memory()).reduce((sum, { bytes }) => sum + bytes, 0);
        const before = used();
        const side = 2 ** 31 - 1;
        const x = tw.sparseCooTensor(
          [
            [side - 1, 5, 5],
            [0, side - 1, 7],
          ],
          [1, 2, 3],
          [side, side],
          { device },
        );
        const row = tw.sparseCooTensor([[7]], [10], [side], { device });
        const results = [
          x.t().toSparseCsr(),
          x.add(x.t()).mul(x),
          x.mul(row),
          x.div(row),
          x.reshape(side, 1, side).transpose(0, 2),
          x.indexSelect(0, tw.tensor([side - 1, 5], 'int32')),
          tw.sparse.softmax(x, 0),
        ].map((each) => `${each.indices().tolist().join(' ')}: ${each.values().tolist()}`);
        const totals = [x.sum(), x.amin(), x.amin({ storedOnly: true }), x.mean().mul(side).mul(side).round()];
        return { results: [...results, totals.map((total) => total.item())], bytes: used() - before };
      }),
    );
    const last = 2 ** 31 - 2;
    expect(results).toEqual([
      `0,7,${last} ${last},5,5: 1,3,2`,
      `5,5,${last} 7,${last},0: 9,4,1`,
      '5 7: 30',
      `5,5,${last} 7,${last},0: ${Math.fround(0.3)},Infinity,Infinity`,
      `0,7,${last} 0,0,0 ${last},5,5: 1,3,2`,
      `0,1,1 0,7,${last}: 1,3,2`,
      `5,5,${last} 7,${last},0: 1,1,1`,
      [6, 0, 1, 6],
    ]);
    expect(bytes).toBeLessThan(2000);
  });

  test('one very heavy row among light ones is summed accurately', async () => {
    const [sums, products, peaks, gradient] = await run((tw, device) =>
      tw.scope(() => {
        const count = 40_000;
        const columns = tw.cat([tw.arange(count), tw.arange(1)]);
        const matrix = tw.sparseCsrTensor([0, 0, count, count + 1], columns, tw.full([count + 1], 0.1), null, {
          device,
        });
        const x = tw.ones(count, 5, { device, requiresGrad: true });
        matrix.matmul(x).sum().backward();
        const peaks = matrix.mul(tw.arange(count, { device })).amax(1);
        return [matrix.sum(1), matrix.matmul(x).select(1, 4), peaks, x.grad.at(':2', 0)].map((each) => each.tolist());
      }),
    );
    expect([sums, products, peaks]).toEqual(
      near(
        [
          [0, 4000, 0.1],
          [0, 4000, 0.1],
          [0, 3999.9, 0],
        ],
        1,
      ),
    );
    expect(gradient).toEqual(near([0.2, 0.1]));
  });

  test('a compiled training step follows the eager one, without running again', async () => {
    const [eager, compiled] = await run((tw, device) =>
      [(step) => step, tw.compile].map((wrap) =>
        tw.scope(() => {
          const graph = tw.sparseCooTensor(
            [
              [0, 1, 2, 2],
              [1, 2, 0, 1],
            ],
            [1, 2, 3, 4],
            null,
            { device },
          );
          const w = tw.tensor(
            [
              [1, -1],
              [0.5, 2],
              [-2, 1],
            ],
            { device, requiresGrad: true },
          );
          const optimizer = new tw.optim.SGD([w], { lr: 0.01 });
          let calls = 0;
          const step = wrap((scale) => {
            calls++;
            const scores = tw.sparse.sampledAddmm(graph.add(graph.t()), w, w.t()).tanh();
            const loss = tw.sparse.softmax(scores, 1).matmul(graph.matmul(w)).mul(scale).square().sum();
            optimizer.zeroGrad();
            loss.backward();
            optimizer.step();
            return loss;
          });
          const losses = [1, 2, 1, 0.5, 1, 2].map((scale) => step(tw.tensor(scale, { device })).item());
          return { losses, calls };
        }),
      ),
    );
    expect(compiled.losses).toEqual(near(eager.losses, 3));
    expect(compiled.calls).toBeLessThanOrEqual(3);
  });
});
