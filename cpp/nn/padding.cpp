#include "nn/padding.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/resampling.h"
#include "ops/views.h"

namespace tw {
namespace {

enum class Border : uint8_t { Constant, Reflect, Replicate, Circular };

Tensor pad_with_value(const Tensor& input, const Dims& before, const Dims& shape, Scalar value) {
  Tensor out(View::empty(shape, input.view().memory_order(), input.dtype(), input.device()));
  fill_(out, value);
  Tensor from = input;
  Tensor into = out;
  for (int d = 0; d < shape.size(); ++d) {
    const int64_t cropped = std::max<int64_t>(-before[d], 0);
    const int64_t count = std::max<int64_t>(0, std::min(input.size(d) - cropped, shape[d] - before[d] - cropped));
    from = slice(from, d, cropped, count);
    into = slice(into, d, before[d] + cropped, count);
  }
  copy_(into, from);
  return out;
}

Tensor pad_from_input(const Tensor& input, int dim, int64_t before, int64_t after, Border border) {
  const int64_t size = input.size(dim);
  const int64_t most = border == Border::Replicate ? kMaxElements : border == Border::Reflect ? size - 1 : size;
  check(size > 0 && std::max(before, after) <= most, kShapeMismatch, "in this mode, dimension ", dim, " of shape ",
        input.shape(), " cannot be padded by ", std::max(before, after));
  // A circle closes over what remains after cropping.
  const int64_t first = std::max<int64_t>(-before, 0);
  const int64_t period = std::max<int64_t>(size - first + std::min<int64_t>(after, 0), 1);
  return pick(input, dim, before + size + after, [&](int64_t position) {
    const int64_t i = position - before;
    if (border == Border::Replicate) return std::clamp<int64_t>(i, 0, size - 1);
    if (border == Border::Reflect) return i < size ? std::abs(i) : 2 * (size - 1) - i;
    return first + ((i - first) % period + period) % period;
  });
}

}  // namespace

Tensor pad(const Tensor& input, const std::vector<int64_t>& amounts, std::string_view mode,
           std::optional<Scalar> value) {
  const auto border = static_cast<Border>(choose("mode", mode, {"constant", "reflect", "replicate", "circular"}));
  check(amounts.size() % 2 == 0 && std::ssize(amounts) <= 2 * input.rank(), kInvalidArgument,
        "pad must be a pair for each of up to ", input.rank(), " dimensions");
  check(border == Border::Constant || value.value_or(0) == 0, kInvalidArgument,
        "only 'constant' padding takes a value");
  Dims before = Dims::filled(input.rank(), 0);
  Dims shape = input.shape();
  for (size_t i = 0; i < amounts.size(); i += 2) {
    const int d = input.rank() - 1 - static_cast<int>(i / 2);
    const Dims pair = per_dimension({amounts[i], amounts[i + 1]}, 2, "pad", -kMaxElements);
    before[d] = pair[0];
    shape[d] += pair[0] + pair[1];
  }
  checked_numel(shape);
  if (border == Border::Constant || amounts.empty()) return pad_with_value(input, before, shape, value.value_or(0));
  Tensor out = input;
  for (int d = input.rank() - static_cast<int>(amounts.size() / 2); d < input.rank(); ++d) {
    out = pad_from_input(out, d, before[d], shape[d] - before[d] - input.size(d), border);
  }
  return out;
}

}  // namespace tw
