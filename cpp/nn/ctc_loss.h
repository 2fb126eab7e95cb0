// Connectionist temporal classification.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

/// A length for each sequence of the batch.
using SequenceLengths = std::variant<Tensor, std::vector<int64_t>>;

/// `log_probs` is [time, batch, classes]. `targets` has a padded row for each sequence, or is all of them joined.
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const SequenceLengths& input_lengths,
                const SequenceLengths& target_lengths, int64_t blank, std::string_view reduction, bool zero_infinity);

}  // namespace tw
