// The attention command against the plain formula in float64.
import { onEachDevice } from '../support/devices.js';

/** The largest errors of the result and, if asked, of its three gradients. */
function errorsOf(tw, device, { query, key, width, mask, gradients, ...options }) {
  return tw.scope(() => {
    tw.manualSeed(3);
    const [queries, keys] = [query.at(-2), key.at(-2)];
    const inputs = [query, key, key.with(-1, width ?? key.at(-1))].map((shape) => tw.randn(shape));
    const masks = {
      float: () => tw.randn(queries, keys).maskedFill(tw.rand(queries, keys).lt(0.3), -Infinity),
      bool: () => tw.rand(queries, keys).lt(0.7).setAt(0, false),
      transposed: () => tw.rand(keys, queries).lt(0.7).t(),
      padding: () => tw.arange(keys).lt(Math.floor(keys * 0.6)),
      lowest: () => tw.full([queries, 1], -3.4028234663852886e38),
    };
    const attnMask = mask ? masks[mask]() : null;

    const formula = (q, k, v) => {
      const shared = (heads) => (options.enableGqa ? heads.repeatInterleave(q.size(-3) / heads.size(-3), -3) : heads);
      const visible = options.isCausal ? tw.ones(queries, keys).tril().bool() : attnMask;
      const bias = visible?.dtype === 'bool' ? tw.where(visible, 0, -Infinity) : (visible ?? tw.zeros(1));
      const blind = bias.amax(-1, true).eq(-Infinity);
      const scores = q.matmul(shared(k).transpose(-1, -2)).mul(options.scale ?? query.at(-1) ** -0.5);
      return scores.add(bias.maskedFill(blind, 0)).softmax(-1).maskedFill(blind, 0).matmul(shared(v));
    };
    const fused = (q, k, v) =>
      tw.nn.functional.scaledDotProductAttention(q, k, v, { ...options, attnMask: attnMask?.to(device) ?? null });

    const seed = tw.randn(query.with(-1, inputs[2].size(-1)));
    const outputsOf = (attend, convert) => {
      const leaves = inputs.map((each) => convert(each).detach().requiresGrad_(Boolean(gradients)));
      const out = attend(...leaves);
      return [out, ...(gradients ? tw.autograd.grad(out, leaves, { gradOutputs: [convert(seed)] }) : [])];
    };
    const expected = outputsOf(formula, (each) => each.double());
    const { result, commands } = tw.profile(() => outputsOf(fused, (each) => each.to(device)));
    return {
      errors: result.map((each, i) => each.to('cpu').sub(expected[i]).abs().div(expected[i].abs().add(1)).max().item()),
      commands: commands
        .map(({ name }) => name)
        .filter((name) => name.startsWith('Attention'))
        .sort(),
    };
  });
}

onEachDevice((run, device) => {
  test.each([
    { query: [2, 3, 131, 20], key: [2, 3, 300, 20], width: 13 },
    { query: [1, 2, 263, 16], key: [1, 2, 263, 16], isCausal: true },
    { query: [2, 9, 8], key: [2, 4, 8], isCausal: true, scale: 3 },
    { query: [2, 6, 1, 64], key: [2, 2, 600, 64], enableGqa: true, mask: 'padding' },
    { query: [1, 4, 1, 12], key: [1, 2, 263, 12], width: 5, enableGqa: true, mask: 'float' },
    { query: [10, 1, 8], key: [2, 21, 8], enableGqa: true },
    { query: [2, 3, 8], key: [2, 9, 8], mask: 'bool' },
    { query: [4, 2, 7], key: [1, 259, 7], mask: 'bool' },
    { query: [2, 4, 33, 8], key: [2, 2, 270, 8], enableGqa: true, mask: 'float' },
    { query: [17, 200], key: [190, 200], width: 256, mask: 'transposed' },
    { query: [5, 300], key: [6, 300], mask: 'bool' },
    { query: [2, 6, 8], key: [2, 11, 8], mask: 'lowest' },
  ])('%j', async (call) => {
    const { errors, commands } = await run(errorsOf, call);
    expect(commands).toEqual(['Attention']);
    expect(errors[0]).toBeLessThan(5e-6);
  });

  test.each([
    { query: [1, 4, 530, 8], key: [1, 2, 520, 8], enableGqa: true, isCausal: true },
    { query: [3, 600, 4], key: [1, 600, 4], width: 6, mask: 'bool' },
  ])('gradients of %j', async (call) => {
    const { errors, commands } = await run(errorsOf, { ...call, gradients: true });
    expect(commands).toEqual(['Attention', 'AttentionGradient']);
    expect(errors.map((error) => error < 2e-5)).toEqual([true, true, true, true]);
  });

  test('the graph holds no scores, and still has a second derivative', async () => {
    const { held, close } = await run((tw, device) =>
      tw.scope(() => {
        const x = tw.randn([1030, 4], { device, requiresGrad: true });
        const before = tw.memory()[device].bytes;
        const fused = tw.nn.functional.scaledDotProductAttention(x, x, x);
        const held = tw.memory()[device].bytes - before;
        const [got, wanted] = [fused, x.matmul(x.t()).div(2).softmax(-1).matmul(x)].map((out) => {
          const [gradient] = tw.autograd.grad(out.square().sum(), x, { createGraph: true });
          return tw.autograd.grad(gradient.square().sum(), x)[0];
        });
        return { held, close: tw.allclose(got, wanted, 1e-3, 1e-3) };
      }),
    );
    expect([held, close]).toEqual([1030 * 4 * 4, true]);
  });

  if (device !== 'cpu') return;
  test('a NaN reaches only the queries that see it', async () => {
    const rows = await run((tw) =>
      tw.scope(() => {
        const [x, keys] = [tw.ones(6, 4), tw.ones(6, 4).setAt([4, 1], NaN)];
        return tw.nn.functional.scaledDotProductAttention(x, keys, x, { isCausal: true }).isnan().all(1).tolist();
      }),
    );
    expect(rows).toEqual([0, 0, 0, 0, 1, 1]);
  });
});
