// A variational autoencoder, as in test/oracle/vae.py.
import * as tw from 'tensorweft';

const { nn } = tw;
const { Bernoulli, Independent, Normal, klDivergence } = tw.distributions;

class VAE extends nn.Module {
  encoder = new nn.Sequential(new nn.Linear(9, 8), new nn.Tanh(), new nn.Linear(8, 4));
  decoder = new nn.Sequential(new nn.Linear(2, 8), new nn.Tanh(), new nn.Linear(8, 9));

  /** The negative of the evidence lower bound. */
  forward(images: tw.Tensor) {
    const [loc, logScale] = this.encoder.forward(images).chunk(2, -1);
    const posterior = new Independent(new Normal(loc, logScale.exp()), 1);
    const prior = new Independent(new Normal(images.newZeros([2]), 1), 1);
    const likelihood = new Independent(new Bernoulli({ logits: this.decoder.forward(posterior.rsample()) }), 1);
    return klDivergence(posterior, prior).sub(likelihood.logProb(images)).mean();
  }
}

interface Given {
  state: tw.nn.StateDict;
  images: tw.Tensor;
  seed: number;
  compiles: boolean;
}

export function main(device: tw.Device, { state, images, seed, compiles }: Given) {
  const model = new VAE().to(device);
  model.loadStateDict(state);
  const optimizer = new tw.optim.Adam(model.parameters(), { lr: 0.05 });
  const train = (batch: tw.Tensor) => {
    const loss = model.forward(batch);
    optimizer.zeroGrad();
    loss.backward();
    optimizer.step();
    return loss.detach();
  };
  const step = compiles ? tw.compile(train) : train;

  tw.manualSeed(seed);
  return { losses: Array.from({ length: 40 }, () => tw.scope(() => step(images).item())) };
}
