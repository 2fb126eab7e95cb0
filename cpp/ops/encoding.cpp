#include "ops/encoding.h"

#include "ops/transfer.h"

#include <cstring>

namespace tw {
namespace {

/// A bfloat16 is the top half of a float32. From the end backwards, nothing is overwritten before it is read.
void widen_bfloat16(std::byte* bytes, size_t count) {
  for (size_t i = count; i-- > 0;) {
    std::array<uint16_t, 2> halves{};
    std::memcpy(&halves[1], bytes + i * sizeof(uint16_t), sizeof(uint16_t));
    std::memcpy(bytes + i * sizeof(float), halves.data(), sizeof(float));
  }
}

}  // namespace

void decode_(const Tensor& self, std::string_view stored, bool big_endian) {
  const View& view = self.view();
  const auto count = static_cast<size_t>(view.numel());
  const size_t size = item_size(view.dtype());
  std::byte* bytes = view.bytes();
  if (big_endian) {
    for (size_t i = 0; i < count; ++i) std::reverse(bytes + i * size, bytes + (i + 1) * size);
  }
  if (stored == "bfloat16" && view.dtype() == DType::Float32) widen_bfloat16(bytes, count);
  if (stored == "bool")
    std::replace_if(bytes, bytes + count, [](std::byte each) { return each > std::byte{1}; }, std::byte{1});
  if (stored == "uint64") {
    check(std::ranges::none_of(std::span(view.data<int64_t>(), count), [](int64_t each) { return each < 0; }),
          kLimitExceeded, "uint64 loads as int64, but a value is 2^63 or more; save it as float64");
  }
}

Tensor encode(const Tensor& input, bool as_bfloat16) {
  return Tensor(read_values(input, as_bfloat16 ? DType::BFloat16 : input.dtype()));
}

}  // namespace tw
