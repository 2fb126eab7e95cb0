import { near, onEachDevice } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';

function train(tw, device, { optimizer: name, options, batch, before, losses }) {
  const { nn } = tw;
  const decode = (state) =>
    Object.fromEntries(Object.entries(state).map(([key, { data, ...form }]) => [key, tw.tensor(data, form)]));
  return tw.scope(() => {
    const net = new nn.Sequential(
      new nn.Conv2d(1, 3, 3, { padding: 1, bias: false }),
      new nn.BatchNorm2d(3),
      new nn.ReLU(),
      new nn.MaxPool2d(2),
      new nn.Flatten(),
      new nn.Linear(12, 3),
    );
    const optimizer = new tw.optim[name](net.parameters(), options);
    net.to(device).loadStateDict(decode(before));
    const [images, labels] = Object.values(decode(batch)).map((tensor) => tensor.to(device));

    const steps = losses.map(() => {
      const loss = tw.scope(() => {
        const loss = nn.functional.crossEntropy(net.forward(images), labels);
        optimizer.zeroGrad();
        loss.backward();
        optimizer.step();
        return loss.item();
      });
      return { loss, memory: tw.memory()[device] };
    });
    const after = Object.entries({ ...net.stateDict(), logits: net.eval().forward(images) });
    return { steps, after: after.map(([key, tensor]) => [key, tensor.flatten().tolist()]) };
  });
}

onEachDevice((run) => {
  test.each(readFixture('training.jsonl'))("$optimizer $options follows PyTorch's training", async (expected) => {
    const { steps, after } = await run(train, expected);
    expect(steps.map(({ loss }) => loss)).toEqual(near(expected.losses));
    expect(after).toEqual(Object.entries(expected.after).map(([key, { data }]) => [key, near(data, 3)]));
    expect(steps.at(-1).memory).toEqual(steps[0].memory);
  });
});
