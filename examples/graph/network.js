// A two-layer graph convolutional network, after Kipf and Welling. It runs in Node.js and in a page alike.
import * as tw from 'tensorweft';

const { nn } = tw;

/**
 * @typedef {object} Graph
 * @property {number[][]} friendships The two ends of each edge.
 * @property {number[]} clubs Each member's class.
 */

/**
 * @typedef {object} Recipe
 * @property {Record<string, tw.Nested<number>>} weights The initial weights.
 * @property {number[]} labelled The members whose clubs are the training labels.
 * @property {number} lr
 * @property {number} steps
 */

class GraphNetwork extends nn.Module {
  /** @param {number} features */
  constructor(features, hidden = 8, classes = 2) {
    super();
    this.first = new nn.Linear(features, hidden);
    this.second = new nn.Linear(hidden, classes);
  }

  /**
   * @param {tw.Tensor} adjacency
   * @param {tw.Tensor} features
   */
  forward(adjacency, features) {
    const hidden = adjacency.matmul(this.first.forward(features)).relu();
    return adjacency.matmul(this.second.forward(hidden));
  }
}

/**
 * Trains on a few members, and predicts the clubs of all.
 * @param {Graph} graph
 * @param {Recipe} recipe
 * @param {tw.Device} device
 */
export function train({ friendships, clubs }, { weights, labelled, lr, steps }, device) {
  return tw.scope(() => {
    const members = [...clubs.keys()];
    /** @param {number[][]} edges */
    const matrixOf = (edges) =>
      tw.sparseCooTensor(edges, tw.ones(edges[0].length), [clubs.length, clubs.length], { device }).toSparseCsr();
    // Members have no features, so each gets a one-hot vector: a row of the identity matrix.
    const identity = matrixOf([members, members]);
    const oneWay = matrixOf(friendships);
    const links = oneWay.add(oneWay.t()).add(identity);
    const scale = links.sum(1).rsqrt();
    const adjacency = links.mul(scale).mul(scale.unsqueeze(1));

    const net = new GraphNetwork(clubs.length).to(device);
    net.loadStateDict(Object.fromEntries(Object.entries(weights).map(([key, data]) => [key, tw.tensor(data)])));
    const optimizer = new tw.optim.Adam(net.parameters(), { lr });
    const known = tw.tensor(labelled, { dtype: 'int64', device });
    const labels = tw.tensor(clubs, { dtype: 'int64', device }).indexSelect(0, known);

    const step = () => {
      const loss = nn.functional.crossEntropy(net.forward(adjacency, identity).indexSelect(0, known), labels);
      optimizer.zeroGrad();
      loss.backward();
      optimizer.step();
      return loss.item();
    };
    const losses = Array.from({ length: steps }, () => tw.scope(step));
    const predicted = Array.from(net.forward(adjacency, identity).argmax(1).toTypedArray(), Number);
    for (const owner of [optimizer, net]) owner.dispose();
    return { losses, predicted };
  });
}
