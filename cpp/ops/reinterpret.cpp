#include "ops/reinterpret.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/views.h"

namespace tw {
namespace {

void check_reinterpretable(const View& view, DType dtype) {
  const int from = item_size(view.dtype());
  const int to = item_size(dtype);
  if (from == to) return;
  check(view.rank() > 0, kShapeMismatch, "a 0-d ", view.dtype(), " tensor cannot be viewed as ", dtype,
        ", whose size differs");
  check(view.strides.back() == 1, kShapeMismatch, "to view ", view.dtype(), " as ", dtype,
        ", the last stride must be 1, but the strides are ", view.strides, "; call contiguous() first");
  const int ratio = std::max(to / from, 1);
  const Dims counts = view.strides.with(view.rank() - 1, view.shape.back());
  check(view.offset % ratio == 0 && std::ranges::all_of(counts, [&](int64_t each) { return each % ratio == 0; }),
        kShapeMismatch, "to view ", view.dtype(), " as ", dtype,
        ", the last size, the other strides and the offset must be multiples of ", ratio, ", but the shape is ",
        view.shape, ", the strides are ", view.strides, " and the offset is ", view.offset);
}

bool can_share(const View& view, DType dtype) {
  const Backend& device = backend(view.device());
  return device.capabilities().has_host_memory || device.can_alias(view.storage->owner().dtype, dtype);
}

Tensor aliased(const Tensor& input, DType dtype) {
  check(can_share(input.view(), dtype), kInvalidDType, "the '", input.device(), "' device cannot view ", input.dtype(),
        " as ", dtype);
  return Tensor(input.view().reinterpret(dtype));
}

DType unsigned_like(DType floating) { return is_16_bit_float(floating) ? DType::UInt16 : DType::UInt32; }

/// Each element's bits in a uint32. An int64, of which the device keeps 32 bits, gives two along the last dimension.
Tensor to_words(const Tensor& input) {
  if (is_floating(input.dtype())) return to(aliased(input, unsigned_like(input.dtype())), DType::UInt32);
  const Tensor words = to(input, DType::UInt32);
  const int size = item_size(input.dtype());
  if (size <= 4) return size == 4 ? words : bitwise_and(words, (1 << (8 * size)) - 1);
  const Tensor signs = to(bitwise_right_shift(to(input, DType::Int32), 31), DType::UInt32);
  return flatten(stack({words, signs}, -1), -2);
}

/// Cuts or joins words that hold `from` bytes each, along the last dimension, so that they hold `to`. Little-endian.
Tensor regroup(const Tensor& words, int from, int to) {
  if (from == to) return words;
  if (from > to) {
    const Tensor shifts = tw::to(iota(from / to, words.device()), DType::UInt32) * (8 * to);
    return flatten(bitwise_and(bitwise_right_shift(unsqueeze(words, -1), shifts), (1 << (8 * to)) - 1), -2);
  }
  const int ratio = to / from;
  const Tensors parts = unbind(unflatten(words, -1, {words.size(-1) / ratio, ratio}), -1);
  Tensor joined = parts[0];
  for (int i = 1; i < ratio; ++i) joined = bitwise_or(joined, bitwise_left_shift(parts[i], 8 * from * i));
  return joined;
}

Tensor from_words(const Tensor& words, DType dtype) {
  if (is_floating(dtype)) return aliased(to(words, unsigned_like(dtype)), dtype);
  if (item_size(dtype) <= 4) return to(words, dtype);
  const Tensors halves = unbind(unflatten(to(words, DType::Int32), -1, {words.size(-1) / 2, 2}), -1);
  require_none(ne(halves[1], bitwise_right_shift(halves[0], 31)), kLimitExceeded,
               concat("the '", words.device(), "' device holds int64 in 32 bits, and these bytes make a larger one"));
  return to(halves[0], dtype);
}

}  // namespace

Tensor view_as_dtype(const Tensor& input, DType dtype) {
  Tensor source = detach(input);
  if (dtype == source.dtype()) return source;
  check(dtype != DType::Float64 || capabilities(source.device()).has_float64, kInvalidDType, "the '", source.device(),
        "' device has no float64");
  check_reinterpretable(source.view(), dtype);
  if (can_share(source.view(), dtype)) return aliased(source, dtype);
  const auto word_bytes = [](DType each) { return std::min(item_size(each), 4); };
  return from_words(regroup(to_words(source), word_bytes(source.dtype()), word_bytes(dtype)), dtype);
}

}  // namespace tw
