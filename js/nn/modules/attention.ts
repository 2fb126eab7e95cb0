import { type Arguments, flag, resolve, tensor } from '../../ops/parameters.js';
import { QuantizedTensor } from '../../quantized.js';
import { scope } from '../../runtime/lifetime.js';
import { NativeFunction } from '../../runtime/message.js';
import type { Tensor } from '../../tensor.js';
import { bias, configured, factoryOptions, filledWith, newBias, newParameter, placement } from '../configured.js';
import { linear } from '../functional/linear.js';
import { xavierNormal_, xavierUniform_, zeros_ } from '../init.js';
import { fraction, positive, toggle } from '../options.js';
import { TAKES_QUANTIZED_WEIGHT } from '../slots.js';
import type { Parameter } from '../state.js';
import { Linear } from './basic.js';

const OPTIONS = [
  positive('embedDim'),
  positive('numHeads'),
  fraction('dropout', 0),
  bias,
  toggle('addBiasKv', false),
  toggle('addZeroAttn', false),
  positive('kdim', null),
  positive('vdim', null),
  toggle('batchFirst', false),
  ...placement,
] as const;

const INPUTS = [
  tensor('query'),
  tensor('key'),
  tensor('value'),
  tensor('keyPaddingMask', null),
  flag('needWeights', true),
  tensor('attnMask', null),
  flag('averageAttnWeights', true),
  flag('isCausal', false),
] as const;

const attend = new NativeFunction<[Tensor, Tensor | null]>('multi_head_attention', 'MultiheadAttention', [
  ...INPUTS.map(({ name }) => name),
  'the module',
]);

type Weight = Tensor | QuantizedTensor;

/** The queries', the keys' or the values' rows of a stacked weight. */
function thirdOf(weight: QuantizedTensor, index: number): QuantizedTensor {
  const [codes, scales, offsets] = weight.handles.map((part) => part.chunk(3)[index]) as [Tensor, Tensor, Tensor];
  return new QuantizedTensor({ codes, scales, offsets, bits: weight.bits });
}

/** The input projections, where a weight is quantised. The core applies any others itself. */
function project(sequences: Tensor[], weights: Weight[], bias: Tensor | null): Tensor[] {
  const biases = bias?.chunk(3);
  return sequences.map((sequence, index) => {
    const weight = weights.length === 1 ? thirdOf(weights[0] as QuantizedTensor, index) : (weights[index] as Weight);
    return linear(sequence, weight, biases?.[index] ?? null);
  });
}

/** Attention in several heads, between projections. Sequences are [length, batch, features] unless `batchFirst`. */
export class MultiheadAttention extends configured(
  OPTIONS,
  ({ embedDim, numHeads }) => embedDim % numHeads !== 0 && `${embedDim} features do not split into ${numHeads} heads`,
) {
  declare kdim: number;
  declare vdim: number;
  /** The three projections together. They are apart if `kdim` or `vdim` differs from `embedDim`. */
  in_proj_weight: Parameter | null = null;
  q_proj_weight: Parameter | null = null;
  k_proj_weight: Parameter | null = null;
  v_proj_weight: Parameter | null = null;
  in_proj_bias = newBias(this, [3 * this.embedDim], filledWith(0));
  bias_k = this.addBiasKv ? newParameter(this, [1, 1, this.embedDim], xavierNormal_) : null;
  bias_v = this.addBiasKv ? newParameter(this, [1, 1, this.embedDim], xavierNormal_) : null;
  out_proj = new Linear(this.embedDim, this.embedDim, factoryOptions(this));

  constructor(...args: Arguments<typeof OPTIONS>) {
    super(...args);
    this.kdim ??= this.embedDim;
    this.vdim ??= this.embedDim;
    const { embedDim, kdim, vdim } = this;
    const projection = (rows: number, columns: number) => newParameter(this, [rows, columns], xavierUniform_);
    if (kdim === embedDim && vdim === embedDim) {
      this.in_proj_weight = projection(3 * embedDim, embedDim);
    } else {
      this.q_proj_weight = projection(embedDim, embedDim);
      this.k_proj_weight = projection(embedDim, kdim);
      this.v_proj_weight = projection(embedDim, vdim);
    }
    if (this.out_proj.bias) zeros_(this.out_proj.bias);
  }

  /**
   * The output, and the attention weights unless `needWeights` is false. A floating mask is added to the scores, and a
   * bool one is true where attention is forbidden.
   */
  forward(...args: Arguments<typeof INPUTS>): [output: Tensor, weights: Tensor | null] {
    const weights = (
      this.in_proj_weight ? [this.in_proj_weight] : [this.q_proj_weight, this.k_proj_weight, this.v_proj_weight]
    ) as Weight[];
    const isQuantized = weights.some((weight) => weight instanceof QuantizedTensor);
    const layer = [
      isQuantized ? [] : weights,
      ...[this.in_proj_bias, this.bias_k, this.bias_v],
      ...[this.numHeads, this.addZeroAttn, this.batchFirst, this.training ? this.dropout : 0],
    ];
    const inputs = resolve('MultiheadAttention', INPUTS, args);
    return scope(() => {
      const sequences = isQuantized
        ? project(inputs.slice(0, 3) as Tensor[], weights, this.in_proj_bias)
        : inputs.slice(0, 3);
      const [heads, attention] = attend.call([...sequences, ...inputs.slice(3), layer]);
      return [linear(heads, this.out_proj.weight, this.out_proj.bias), attention];
    });
  }

  /** @internal */
  override [TAKES_QUANTIZED_WEIGHT](): boolean {
    return true;
  }
}
