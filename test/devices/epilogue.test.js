// What follows a compiled product must give eager code's values, whether or not it is fused into the epilogue.
import { onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  /** Runs `chain` after a product with the identity, eagerly and compiled. Values are text, to keep NaN and infinity. */
  const eagerAndCompiled = (chain, input) =>
    run(
      (tw, device, { source, input }) =>
        tw.scope(() => {
          const row = (...values) => tw.tensor(values, { device });
          const constants = { zeroAndOne: row(0, 1), large: row(10000, -10000), small: row(0.003, 0.007) };
          const identity = tw.eye(2, { device });
          const chain = new Function(`return ${source}`)();
          const eager = (x) => chain(x.matmul(identity), constants);
          const compiled = tw.compile(eager);
          const x = tw.tensor([input], { device });
          // The first call traces, and the second computes the folded constants.
          for (let i = 0; i < 2; i++) compiled(x);
          const { result, commands } = tw.profile(() => compiled(x));
          compiled.dispose();
          const text = (tensor) => Array.from(tensor.toTypedArray(), String);
          return { eager: text(eager(x)), compiled: text(result), commands: commands.map(({ name }) => name).sort() };
        }),
      { source: String(chain), input },
    );

  test('a division by zero gives infinity', async () => {
    const { compiled } = await eagerAndCompiled((y, { zeroAndOne }) => y.div(zeroAndOne), [1, 1]);
    expect(compiled).toEqual(['Infinity', '1']);
  });

  test('a large offset is taken away before the result is scaled', async () => {
    const { compiled } = await eagerAndCompiled((y) => y.sub(10000).div(0.003), [10000.001, 10000]);
    expect(compiled.map(Number)).toEqual([expect.closeTo(0.32552, 4), 0]);
  });

  test.each([
    [(y) => y.mul(Infinity)],
    [(y) => y.add(1).mul(Infinity)],
    [(y, { large, small }) => y.sub(large).mul(small.reciprocal())],
    [(y, { large, small }) => y.sub(large).sub(small).mul(1000)],
    [(y, { large }) => y.add(1e10).sub(1e10).add(large).add(0.5)],
    [(y) => y.mul(1e36).mul(1e-36)],
    [(y) => y.mul(1e-30).mul(1e-30).mul(1e30)],
    [(y, { large }) => large.sub(y).div(0.25)],
    [(y, { large }) => y.sub(large).mul(y)],
  ])('%s is exactly as in eager code', async (chain) => {
    const { eager, compiled } = await eagerAndCompiled(chain, [10000.001, -10000.002]);
    expect(compiled).toEqual(eager);
  });

  test('a bias, a batch norm and an activation need no pass of their own', async () => {
    const chain = (y, { large, small }) => y.add(small).sub(large).mul(small).add(1).relu();
    const { eager, compiled, commands } = await eagerAndCompiled(chain, [10001, -20000]);
    expect(commands).toEqual(['Gemm']);
    expect(compiled.map(Number)).toEqual(eager.map((value) => expect.closeTo(Number(value), 6)));
  });
});
