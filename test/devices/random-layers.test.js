import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test.each([
    ['dropout1d', [40, 50, 3], 2],
    ['dropout1d', [2000, 3], 1],
    ['dropout2d', [40, 50, 2, 3], 2],
    ['dropout2d', [40, 50, 3], 2],
    ['dropout3d', [40, 50, 2, 1, 3], 2],
    ['dropout3d', [2000, 2, 1, 3], 1],
  ])('%s of %j zeroes whole channels, and scales up the rest', async (...sample) => {
    const found = await run(
      (tw, device, [name, shape, drawn]) =>
        tw.scope(() => {
          tw.manualSeed(1);
          const drop = tw.nn.functional[name];
          const x = tw.ones(shape, { device, requiresGrad: true });
          const y = drop(x, 0.75);
          y.sum().backward();
          const channels = y.detach().flatten(drawn);
          const own = x.detach().clone();
          return {
            isWhole: channels.amin(-1).equal(channels.amax(-1)),
            values: channels.unique().tolist(),
            dropped: channels.eq(0).float().mean().item(),
            gradientIsMask: x.grad.equal(y),
            evaluates: drop(x, 0.75, false).equal(x),
            writes: drop(own, 1, true, true) === own && own.sum().item() === 0,
          };
        }),
      sample,
    );
    // The share of 2,000 channels has a standard deviation of 0.01.
    expect(found).toEqual({
      isWhole: true,
      values: [0, 4],
      dropped: near(0.75, 1),
      gradientIsMask: true,
      evaluates: true,
      writes: true,
    });
  });

  test('alphaDropout keeps the mean and the variance of a standard normal input', async () => {
    const found = await run((tw, device) =>
      tw.scope(() => {
        tw.manualSeed(1);
        const x = tw.randn(40000, { device });
        const y = tw.nn.functional.alphaDropout(x, 0.25, true);
        const [saturated] = y.mode();
        return [...tw.varMean(y), y.eq(saturated).float().mean(), saturated].map((each) => each.item());
      }),
    );
    // With p = 0.25, PyTorch gives a dropped element this value.
    expect(found).toEqual([near(1, 1), near(0, 1), near(0.25, 1.7), near(-1.1435, 3)]);
  });

  test('gumbelSoftmax draws classes with the probabilities of its logits, and passes the soft gradient', async () => {
    const found = await run((tw, device) =>
      tw.scope(() => {
        const logits = tw.tensor([0.1, 0.3, 0.6], { device }).log().requiresGrad_();
        const [soft, hard] = [false, true].map((isHard) => {
          tw.manualSeed(1);
          return tw.nn.functional.gumbelSoftmax(logits.expand(20000, 3), 0.5, isHard);
        });
        const [softSlope, hardSlope] = [soft, hard].map((y) => tw.autograd.grad(y.select(1, 0).mean(), [logits])[0]);
        return {
          shares: hard.mean(0).tolist(),
          isOneHot: hard.equal(tw.nn.functional.oneHot(soft.argmax(1), 3).float()),
          sharesGradient: hardSlope.equal(softSlope) && hardSlope.at(0).item() > 0,
        };
      }),
    );
    expect(found).toEqual({ shares: near([0.1, 0.3, 0.6], 1.5), isOneHot: true, sharesGradient: true });
  });
});
