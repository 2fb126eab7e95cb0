import { type Arguments, bind, flag, kind, tensor, type Values } from '../../ops/parameters.js';
import { scopeOf } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import { bias, type Layer, placement } from '../configured.js';
import * as F from '../functional/index.js';
import { Module } from '../module.js';
import { amount, fraction, options, positive, ruled, toggle } from '../options.js';
import { MultiheadAttention } from './attention.js';
import { Linear } from './basic.js';
import { Dropout } from './dropout.js';
import { LayerNorm } from './normalization.js';

/** A function or a module to apply between the two linear layers. */
export type Activation = ((input: Tensor) => Tensor) | Layer;

const activation = ruled(
  kind<'relu' | 'gelu' | Activation>(),
  "'relu', 'gelu', a function or a module",
  (value) => value === 'relu' || value === 'gelu' || typeof value === 'function' || value instanceof Module,
);

export const FEED_FORWARD = [
  positive('dimFeedforward', 2048),
  fraction('dropout', 0.1),
  activation('activation', 'relu'),
] as const;
export const LAYOUT = [
  amount('layerNormEps', 1e-5),
  toggle('batchFirst', false),
  toggle('normFirst', false),
  bias,
  ...placement,
] as const;
const LAYER = [positive('dModel'), positive('nhead'), ...FEED_FORWARD, ...LAYOUT] as const;

type LayerOptions = Values<typeof LAYER>;

const factoryOptions = ({ bias, device, dtype }: LayerOptions) => ({ bias, device, dtype });
const newAttention = (given: LayerOptions) =>
  new MultiheadAttention(given.dModel, given.nhead, given.dropout, {
    batchFirst: given.batchFirst,
    ...factoryOptions(given),
  });
const newNorm = (given: LayerOptions) => new LayerNorm(given.dModel, given.layerNormEps, factoryOptions(given));
const newFeedForward = (given: LayerOptions): [Linear, Dropout, Linear] => [
  new Linear(given.dModel, given.dimFeedforward, factoryOptions(given)),
  new Dropout(given.dropout),
  new Linear(given.dimFeedforward, given.dModel, factoryOptions(given)),
];
const resolveActivation = ({ activation }: LayerOptions): Activation =>
  activation === 'relu' ? F.relu : activation === 'gelu' ? F.gelu : activation;

export const scopeOfLayers = scopeOf('the transformer in whose forward it was made', 'give it to tw.keep()');

type EitherLayer = TransformerEncoderLayer | TransformerDecoderLayer;

/** Adds what `block` makes of `x` to `x`, and normalises before the block or after the sum. */
function residual(
  { normFirst }: EitherLayer,
  x: Tensor,
  norm: LayerNorm,
  dropout: Dropout,
  block: (x: Tensor) => Tensor,
): Tensor {
  return normFirst ? x.add(dropout.forward(block(norm.forward(x)))) : norm.forward(x.add(dropout.forward(block(x))));
}

function feedForward({ linear1, activation, dropout, linear2 }: EitherLayer, x: Tensor): Tensor {
  const hidden = linear1.forward(x);
  return linear2.forward(
    dropout.forward(typeof activation === 'function' ? activation(hidden) : activation.forward(hidden)),
  );
}

/** The attention mask, the key padding mask, and whether attention is causal. */
type Masks = [Tensor | null, Tensor | null, boolean | null];

function attend(
  attention: MultiheadAttention,
  query: Tensor,
  source: Tensor,
  [attnMask, keyPaddingMask, isCausal]: Masks,
): Tensor {
  return attention.forward(query, source, source, {
    attnMask,
    keyPaddingMask,
    isCausal: isCausal ?? false,
    needWeights: false,
  })[0];
}

export const mask = <const Name extends string>(name: Name) => tensor(name, null);
export const ENCODING = [tensor('src'), mask('srcMask'), mask('srcKeyPaddingMask'), flag('isCausal', null)] as const;
export const DECODING = [
  tensor('tgt'),
  tensor('memory'),
  mask('tgtMask'),
  mask('memoryMask'),
  mask('tgtKeyPaddingMask'),
  mask('memoryKeyPaddingMask'),
  flag('tgtIsCausal', null),
  flag('memoryIsCausal', false),
] as const;

/** Self-attention, and then a feed-forward network. */
export class TransformerEncoderLayer extends Module {
  /** @internal */
  static readonly parameters = LAYER;
  self_attn: MultiheadAttention;
  linear1: Linear;
  dropout: Dropout;
  linear2: Linear;
  norm1: LayerNorm;
  norm2: LayerNorm;
  dropout1: Dropout;
  dropout2: Dropout;
  activation: Activation;
  normFirst: boolean;

  constructor(...args: Arguments<typeof LAYER>) {
    super();
    const given = options(new.target.name, LAYER, args);
    this.self_attn = newAttention(given);
    [this.linear1, this.dropout, this.linear2] = newFeedForward(given);
    [this.norm1, this.norm2] = [newNorm(given), newNorm(given)];
    [this.dropout1, this.dropout2] = [new Dropout(given.dropout), new Dropout(given.dropout)];
    this.activation = resolveActivation(given);
    this.normFirst = given.normFirst;
  }

  forward(...args: Arguments<typeof ENCODING>): Tensor {
    const { src, srcMask, srcKeyPaddingMask, isCausal } = bind('TransformerEncoderLayer', ENCODING, args);
    return scopeOfLayers(() => {
      const attended = residual(this, src, this.norm1, this.dropout1, (x) =>
        attend(this.self_attn, x, x, [srcMask, srcKeyPaddingMask, isCausal]),
      );
      return residual(this, attended, this.norm2, this.dropout2, (x) => feedForward(this, x));
    });
  }
}

/** Self-attention, attention to an encoder's output, and then a feed-forward network. */
export class TransformerDecoderLayer extends Module {
  /** @internal */
  static readonly parameters = LAYER;
  self_attn: MultiheadAttention;
  multihead_attn: MultiheadAttention;
  linear1: Linear;
  dropout: Dropout;
  linear2: Linear;
  norm1: LayerNorm;
  norm2: LayerNorm;
  norm3: LayerNorm;
  dropout1: Dropout;
  dropout2: Dropout;
  dropout3: Dropout;
  activation: Activation;
  normFirst: boolean;

  constructor(...args: Arguments<typeof LAYER>) {
    super();
    const given = options(new.target.name, LAYER, args);
    const { dropout } = given;
    [this.self_attn, this.multihead_attn] = [newAttention(given), newAttention(given)];
    [this.linear1, this.dropout, this.linear2] = newFeedForward(given);
    [this.norm1, this.norm2, this.norm3] = [newNorm(given), newNorm(given), newNorm(given)];
    [this.dropout1, this.dropout2, this.dropout3] = [new Dropout(dropout), new Dropout(dropout), new Dropout(dropout)];
    this.activation = resolveActivation(given);
    this.normFirst = given.normFirst;
  }

  forward(...args: Arguments<typeof DECODING>): Tensor {
    const given = bind('TransformerDecoderLayer', DECODING, args);
    const own: Masks = [given.tgtMask, given.tgtKeyPaddingMask, given.tgtIsCausal];
    const cross: Masks = [given.memoryMask, given.memoryKeyPaddingMask, given.memoryIsCausal];
    return scopeOfLayers(() => {
      const attended = residual(this, given.tgt, this.norm1, this.dropout1, (x) => attend(this.self_attn, x, x, own));
      const informed = residual(this, attended, this.norm2, this.dropout2, (x) =>
        attend(this.multihead_attn, x, given.memory, cross),
      );
      return residual(this, informed, this.norm3, this.dropout3, (x) => feedForward(this, x));
    });
  }
}
