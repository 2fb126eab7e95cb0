#include "ops/pieces.h"

#include "ops/creation.h"
#include "ops/rearranging.h"

namespace tw {
namespace {

class Join final : public Node {
 public:
  Join(int dim, int count, Form piece) : Node("pieces", count), dim_(dim), piece_(std::move(piece)) {}

  std::vector<Tensor> backward(std::span<const Tensor> gradients, const std::vector<bool>& /*wanted*/) override {
    Tensors parts;
    for (const Tensor& each : gradients)
      parts.push_back(each ? each : zeros(piece_.shape, piece_.dtype, piece_.device));
    return {cat(parts, dim_)};
  }

 private:
  int dim_;
  Form piece_;
};

}  // namespace

Tensors pieces(const Tensor& input, int dim, int64_t count) {
  const int64_t size = input.size(dim) / count;
  Tensors parts;
  for (int64_t i = 0; i < count; ++i) parts.emplace_back(input.view().slice(dim, i * size, size));
  if (!is_tracked(input)) return parts;
  const auto node = make_ref<Join>(dim, static_cast<int>(count), parts[0].form());
  node->add_input(input);
  for (int i = 0; i < count; ++i) parts[i].set_edge({node, i});
  return parts;
}

}  // namespace tw
