import { full } from '../../ops/creation.js';
import { type Arguments, bind, flag, kind, tensor } from '../../ops/parameters.js';
import { scope } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import { type Layer, placement } from '../configured.js';
import { copyOf } from '../copy.js';
import { xavierUniform_ } from '../init.js';
import { Module } from '../module.js';
import { count, options, positive, ruled } from '../options.js';
import { ModuleList } from './containers.js';
import { LayerNorm } from './normalization.js';
import {
  DECODING,
  FEED_FORWARD,
  LAYOUT,
  mask,
  scopeOfLayers,
  TransformerDecoderLayer,
  TransformerEncoderLayer,
} from './transformer-layers.js';

const aModule = <T>() => ruled(kind<T>(), 'a module', (value) => value instanceof Module);
const DEPTH = [count('numLayers'), aModule<Layer>()('norm', null)] as const;

const copies = <T extends Module>(layer: T, length: number) =>
  new ModuleList(Array.from({ length }, () => copyOf(layer)));

const ENCODER = [aModule<TransformerEncoderLayer>()('encoderLayer'), ...DEPTH] as const;
const ENCODING = [tensor('src'), mask('mask'), mask('srcKeyPaddingMask'), flag('isCausal', null)] as const;

/** A stack of copies of `encoderLayer`, and then perhaps a `norm`. */
export class TransformerEncoder extends Module {
  /** @internal */
  static readonly parameters = ENCODER;
  layers: ModuleList<TransformerEncoderLayer>;
  norm: Layer | null;

  constructor(...args: Arguments<typeof ENCODER>) {
    super();
    const { encoderLayer, numLayers, norm } = options(new.target.name, ENCODER, args);
    [this.layers, this.norm] = [copies(encoderLayer, numLayers), norm];
  }

  forward(...args: Arguments<typeof ENCODING>): Tensor {
    const { src, mask, srcKeyPaddingMask, isCausal } = bind('TransformerEncoder', ENCODING, args);
    return scopeOfLayers(() => {
      const output = [...this.layers].reduce((x, layer) => layer.forward(x, mask, srcKeyPaddingMask, isCausal), src);
      return this.norm?.forward(output) ?? output.to();
    });
  }
}

const DECODER = [aModule<TransformerDecoderLayer>()('decoderLayer'), ...DEPTH] as const;

/** A stack of copies of `decoderLayer`, and then perhaps a `norm`. */
export class TransformerDecoder extends Module {
  /** @internal */
  static readonly parameters = DECODER;
  layers: ModuleList<TransformerDecoderLayer>;
  norm: Layer | null;

  constructor(...args: Arguments<typeof DECODER>) {
    super();
    const { decoderLayer, numLayers, norm } = options(new.target.name, DECODER, args);
    [this.layers, this.norm] = [copies(decoderLayer, numLayers), norm];
  }

  forward(...args: Arguments<typeof DECODING>): Tensor {
    const { tgt, memory, ...masks } = bind('TransformerDecoder', DECODING, args);
    return scopeOfLayers(() => {
      const output = [...this.layers].reduce((x, layer) => layer.forward(x, memory, masks), tgt);
      return this.norm?.forward(output) ?? output.to();
    });
  }
}

const TRANSFORMER = [
  positive('dModel', 512),
  positive('nhead', 8),
  count('numEncoderLayers', 6),
  count('numDecoderLayers', 6),
  ...FEED_FORWARD,
  aModule<TransformerEncoder>()('customEncoder', null),
  aModule<TransformerDecoder>()('customDecoder', null),
  ...LAYOUT,
] as const;

const TRANSLATING = [
  tensor('src'),
  tensor('tgt'),
  mask('srcMask'),
  mask('tgtMask'),
  mask('memoryMask'),
  mask('srcKeyPaddingMask'),
  mask('tgtKeyPaddingMask'),
  mask('memoryKeyPaddingMask'),
  flag('srcIsCausal', null),
  flag('tgtIsCausal', null),
  flag('memoryIsCausal', false),
] as const;

const SQUARE = [count('sz'), ...placement] as const;

/** An encoder and a decoder. */
export class Transformer extends Module {
  /** @internal */
  static readonly parameters = TRANSFORMER;
  encoder: TransformerEncoder;
  decoder: TransformerDecoder;

  constructor(...args: Arguments<typeof TRANSFORMER>) {
    super();
    const { numEncoderLayers, numDecoderLayers, customEncoder, customDecoder, ...layer } = options(
      new.target.name,
      TRANSFORMER,
      args,
    );
    const { dModel, layerNormEps, bias, device, dtype } = layer;
    const stack = <Part extends Module, Stack>(
      Type: new (layer: Part, depth: number, norm: LayerNorm) => Stack,
      model: Part,
      depth: number,
    ) => {
      const made = new Type(model, depth, new LayerNorm(dModel, layerNormEps, { bias, device, dtype }));
      // The caller's activation, if it is a module, is not ours to dispose of.
      Object.assign(model, { activation: null }).dispose();
      return made;
    };
    this.encoder = customEncoder ?? stack(TransformerEncoder, new TransformerEncoderLayer(layer), numEncoderLayers);
    this.decoder = customDecoder ?? stack(TransformerDecoder, new TransformerDecoderLayer(layer), numDecoderLayers);
    for (const parameter of this.parameters()) if (parameter.ndim > 1) xavierUniform_(parameter);
  }

  /** A mask of [sz, sz] that stops each position from attending to later ones. */
  static generateSquareSubsequentMask(...args: Arguments<typeof SQUARE>): Tensor {
    const { sz, ...where } = options('generateSquareSubsequentMask', SQUARE, args);
    return scope(() => full([sz, sz], -Infinity, where).triu(1));
  }

  forward(...args: Arguments<typeof TRANSLATING>): Tensor {
    const { src, srcMask, srcKeyPaddingMask, srcIsCausal, tgt, ...masks } = bind('Transformer', TRANSLATING, args);
    return scopeOfLayers(() =>
      this.decoder.forward(tgt, this.encoder.forward(src, srcMask, srcKeyPaddingMask, srcIsCausal), masks),
    );
  }
}
