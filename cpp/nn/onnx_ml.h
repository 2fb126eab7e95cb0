// The loops of ai.onnx.ml that tensor ops cannot express at speed. They run on the host, on tables that the importer
// has validated.
#pragma once

#include "ops/operands.h"

namespace tw {

/// An ensemble of decision trees, whose nodes may be shared but form no cycle. A link is the index of a node, or the
/// bitwise complement of that of a leaf.
struct Forest {
  Tensor roots;  ///< int32 [trees]: a link to each tree.
  Tensor nodes;  ///< int32 [nodes, 4]: the feature, the outcomes that pass its test, and links for failing and passing.
  Tensor splits;   ///< float64 [nodes]: the threshold, or for a test of membership, where its set starts in `members`.
  Tensor members;  ///< float64: sets of values, each ended by NaN.
  Tensor leaves;   ///< int32 [leaves + 1]: where each leaf's entries start in `targets` and `weights`.
  Tensor targets;  ///< int32 [entries]
  Tensor weights;  ///< float64 [entries]
};

/// For each row of `input`, the 'sum', 'min' or 'max' of the weights that its leaves give to each target, in float64.
/// A target that gets none has 0.
Tensor forest_scores(const Tensor& input, const Forest& forest, int64_t target_count, std::string_view aggregate);

/// The probabilities of `classes` classes, from the probability that the first of each pair of them is the right one.
/// This is the second method of Wu, Lin and Weng (2004), with LIBSVM's stopping rule.
Tensor couple_pairwise(const Tensor& pairwise, int64_t classes);

}  // namespace tw
