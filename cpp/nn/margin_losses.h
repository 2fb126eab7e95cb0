// The losses for ranking, for metric learning, and for targets of 1 and -1.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                             std::string_view reduction);
Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target, double margin, std::string_view reduction);
Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                           std::string_view reduction);
Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                                   std::string_view reduction);
Tensor soft_margin_loss(const Tensor& input, const Tensor& target, std::string_view reduction);
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative, double margin,
                           double p, double eps, bool swap, std::string_view reduction);

}  // namespace tw
