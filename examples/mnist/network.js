import * as tw from 'tensorweft';

const { nn } = tw;

/** A small convolutional network from [batch, 1, 28, 28] to the logits of ten digits. */
export const newNetwork = () =>
  new nn.Sequential(
    new nn.Conv2d(1, 8, 5),
    new nn.MaxPool2d(2),
    new nn.ReLU(),
    new nn.Conv2d(8, 16, 5),
    new nn.MaxPool2d(2),
    new nn.ReLU(),
    new nn.Flatten(),
    new nn.Linear(16 * 4 * 4, 64),
    new nn.ReLU(),
    new nn.Linear(64, 10),
  );
