// Layer norms fused with the residual or the embeddings before them.
import { type Tensor, zeros } from '../../../index.js';
import type { Call } from '../../call.js';
import type { Operators } from '../../operator.js';
import { F, iota, toComputeType } from '../common.js';
import { inverseRms, layerNorm, layerStatistics, rmsNorm } from '../normalization.js';

const epsilon = (call: Call): number => call.number('epsilon', 1e-12);

/** The input plus the residual and the bias. The sum of 16-bit floats is kept in `float32`, where it cannot overflow. */
function residualSum(call: Call, bias: Tensor | null): Tensor {
  const sum = toComputeType(call.input()).add(call.input(1));
  return bias ? sum.add(bias) : sum;
}

const widened = (x: Tensor | null): Tensor | null => x && toComputeType(x);

function skipLayerNorm(call: Call): (Tensor | undefined)[] {
  const [sum, { dtype }] = [residualSum(call, call.optional(4)), call.peek()];
  const out = layerNorm(sum, -1, widened(call.input(2)), widened(call.optional(3)), epsilon(call));
  const [mean, inverse] = call.wants(1, 2) ? layerStatistics(sum, sum.ndim - 1, epsilon(call)) : [];
  return [out.to(dtype), mean, inverse, call.wants(3) ? sum.to(dtype) : undefined];
}

function skipRmsNorm(call: Call): (Tensor | undefined)[] {
  const [sum, { dtype }] = [residualSum(call, call.optional(3)), call.peek()];
  const out = rmsNorm(sum, -1, widened(call.input(2)), epsilon(call));
  const inverse = call.wants(1, 2) ? inverseRms(sum, sum.ndim - 1, epsilon(call)) : undefined;
  const mean = inverse && zeros(inverse.shape, inverse.dtype, inverse.device);
  return [out.to(dtype), mean, inverse, call.wants(3) ? sum.to(dtype) : undefined];
}

/** BERT's embeddings, summed and normalised. `toFloats` decodes values from the weights at an input. */
function embed(call: Call, positionIds: Tensor | null, toFloats: (values: Tensor, input: number) => Tensor): Tensor[] {
  const [ids, segmentIds, mask] = [call.input(), call.optional(1), call.optional(7)];
  const rows = (input: number, indices: Tensor) => toFloats(F.embedding(indices, call.input(input)), input);
  let sum = rows(2, ids).add(rows(3, positionIds ?? iota(ids.size(1), ids)));
  if (segmentIds) sum = sum.add(rows(4, segmentIds));
  const [scale, bias] = [toFloats(call.input(5), 5), toFloats(call.input(6), 6)];
  const lengths = mask ? mask.eq(1).sum(1).int() : zeros([ids.size(0)], 'int32', ids.device);
  return [layerNorm(sum, -1, scale, bias, epsilon(call)), lengths, sum];
}

/** The five weights at inputs 2 to 6 have their scales at 8 to 12, and their zero points at 13 to 17. */
function quantisedEmbed(call: Call): Tensor[] {
  const dequantise = (levels: Tensor, input: number) =>
    levels
      .float()
      .sub(call.input(input + 11))
      .mul(call.input(input + 6));
  return embed(call, null, dequantise);
}

export const normalization: Operators = {
  EmbedLayerNormalization: (call) => embed(call, call.optional(8), (values) => values),
  QEmbedLayerNormalization: { lower: quantisedEmbed, frozen: [8, 9, 10, 11, 12] },
  SkipLayerNormalization: skipLayerNorm,
  SkipSimplifiedLayerNormalization: skipRmsNorm,
};
