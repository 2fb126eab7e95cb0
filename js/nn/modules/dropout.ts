import { flag } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';
import { type Configured, configured, type Unary } from '../configured.js';
import * as F from '../functional/index.js';
import { fraction } from '../options.js';

const OPTIONS = [fraction('p', 0.5), flag('inplace', false)] as const;

function dropping(op: typeof F.dropout): Configured<typeof OPTIONS, Unary> {
  return class extends configured(OPTIONS) {
    forward(input: Tensor): Tensor {
      return op(input, this.p, this.training, this.inplace);
    }
  };
}

/** In training, zeroes each element with probability `p`, and scales up the rest. */
export class Dropout extends dropping(F.dropout) {}
/** `Dropout` of whole channels of [batch, channels, length]. */
export class Dropout1d extends dropping(F.dropout1d) {}
/** `Dropout` of whole channels of [batch, channels, height, width]. */
export class Dropout2d extends dropping(F.dropout2d) {}
/** `Dropout` of whole channels of [batch, channels, depth, height, width]. */
export class Dropout3d extends dropping(F.dropout3d) {}
/** The dropout for `SELU`, which keeps a mean of 0 and a variance of 1. */
export class AlphaDropout extends dropping(F.alphaDropout) {}
