import { type Arguments, byName, flag, input, number, resolve, tensor } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';
import { configured, type Fill, newParameter, optionsOf, placement } from '../configured.js';
import * as F from '../functional/index.js';
import { count, oneOf } from '../options.js';
import { TAKES_QUANTIZED_WEIGHT } from '../slots.js';

const SIZES = [count('numEmbeddings'), count('embeddingDim')] as const;
const LOOKUP = [number('maxNorm', null), number('normType', 2), flag('scaleGradByFreq', false)] as const;
const paddingIdx = number('paddingIdx', null);

interface Table {
  numEmbeddings: number;
  paddingIdx: number | null;
}

const paddingProblem = ({ paddingIdx: row, numEmbeddings: rows }: Table) =>
  row !== null &&
  !(Number.isInteger(row) && row >= -rows && row < rows) &&
  `paddingIdx ${row} is not one of ${rows} rows`;

const normalRows =
  ({ paddingIdx: row }: Table): Fill =>
  (weight) =>
    row === null ? weight.normal_() : weight.normal_().setAt(row, 0);

function wrapPaddingIdx(table: Table): void {
  if (table.paddingIdx !== null && table.paddingIdx < 0) table.paddingIdx += table.numEmbeddings;
}

const EMBEDDING = [...SIZES, paddingIdx, ...LOOKUP, byName(placement[0]), placement[1]] as const;

/** A table with a row for each index. The row `paddingIdx` starts as zeros, and gets no gradient. */
export class Embedding extends configured(EMBEDDING, paddingProblem) {
  /** After `nn.quantize`, this is a `QuantizedTensor`. */
  weight = newParameter(this, [this.numEmbeddings, this.embeddingDim], normalRows(this));

  constructor(...args: Arguments<typeof EMBEDDING>) {
    super(...args);
    wrapPaddingIdx(this);
  }

  forward(input: Tensor): Tensor {
    return F.embedding(input, this.weight, this.paddingIdx, this.maxNorm, this.normType, this.scaleGradByFreq);
  }

  /** @internal `maxNorm` rescales rows in place. */
  override [TAKES_QUANTIZED_WEIGHT](): boolean {
    return this.maxNorm === null;
  }
}

const BAGGING = [
  ...LOOKUP,
  oneOf('sum', 'mean', 'max')('mode', 'mean'),
  byName(flag('includeLastOffset', false)),
  paddingIdx,
] as const;
const EMBEDDING_BAG = [...SIZES, ...BAGGING, ...placement] as const;
const BAGS = [input, tensor('offsets', null), tensor('perSampleWeights', null)] as const;

/** An `Embedding` that gives the sum, mean or maximum of each bag of rows. The index `paddingIdx` is left out of bags. */
export class EmbeddingBag extends configured(EMBEDDING_BAG, paddingProblem) {
  weight = newParameter(this, [this.numEmbeddings, this.embeddingDim], normalRows(this));

  constructor(...args: Arguments<typeof EMBEDDING_BAG>) {
    super(...args);
    wrapPaddingIdx(this);
  }

  /** A bag is a row of a 2-d `input`, or the part of a 1-d one from one of `offsets` to the next. */
  forward(...args: Arguments<typeof BAGS>): Tensor {
    const [indices, offsets, perSampleWeights] = resolve('EmbeddingBag', BAGS, args) as [
      Tensor,
      Tensor | null,
      Tensor | null,
    ];
    return F.embeddingBag(indices, this.weight, offsets, { ...optionsOf(this, BAGGING), perSampleWeights });
  }
}
