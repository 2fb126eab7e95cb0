#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/conversions.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

using Words = Vector<uint32_t>;

template <int kFirst, int kSecond>
HWY_INLINE void mix(Words& a, Words& b, Words& c, Words& d) {
  a = a + b;
  b = hn::RotateLeft<kFirst>(b) ^ a;
  c = c + d;
  d = hn::RotateLeft<kSecond>(d) ^ c;
}

/// Threefry-4x32 with 20 rounds, one block per lane. It needs no multiplication, whose high word GLSL ES 3.0 lacks.
/// glsl/random.glsl is its twin.
std::array<Words, 4> threefry(std::array<Words, 4> counter, uint64_t seed) {
  const auto low = static_cast<uint32_t>(seed);
  const auto high = static_cast<uint32_t>(seed >> 32);
  const std::array<uint32_t, 5> key{low, high, 0, 0, 0x1BD11BDAU ^ low ^ high};
  auto& [x0, x1, x2, x3] = counter;
  for (uint32_t injection = 0;; ++injection) {
    for (uint32_t i = 0; i < 4; ++i) {
      counter[i] = counter[i] + splat(Tag<uint32_t>(), key[(injection + i) % 5] + (i == 3 ? injection : 0));
    }
    if (injection == 5) return counter;
    if (injection % 2 == 0) {
      mix<10, 26>(x0, x1, x2, x3);
      mix<11, 21>(x0, x3, x2, x1);
      mix<13, 27>(x0, x1, x2, x3);
      mix<23, 5>(x0, x3, x2, x1);
    } else {
      mix<6, 20>(x0, x1, x2, x3);
      mix<17, 11>(x0, x3, x2, x1);
      mix<25, 10>(x0, x1, x2, x3);
      mix<18, 20>(x0, x3, x2, x1);
    }
  }
}

}  // namespace

void run(const Iota& command) {
  auto* out = command.out.data<int32_t>();
  std::iota(out, out + command.out.numel(), 0);
}

void run(const Random& command) {
  constexpr int kBatch = 16;  // Four blocks of four words.
  const int64_t count = command.out.numel();
  parallel_ranges(ceil_div(count, kBatch), int64_t{4} * kBatch, [&](int64_t begin, int64_t end, Scratch&) {
    const Tag<uint32_t> d;
    const Tag<float> floats;
    const auto uniform = [&](Words bits) {
      return signed_to_floats(hn::ShiftRight<8>(bits)) * splat(floats, 0x1p-24F);
    };
    for (int64_t batch = begin; batch < end; ++batch) {
      const auto words = threefry({hn::Iota(d, 4 * batch), zero(d), splat(d, static_cast<uint32_t>(command.draw)),
                                   splat(d, static_cast<uint32_t>(command.draw >> 32))},
                                  command.seed);
      std::array<float, kBatch> values;
      hn::StoreInterleaved4(uniform(words[0]), uniform(words[1]), uniform(words[2]), uniform(words[3]), floats,
                            values.data());
      std::copy_n(values.begin(), std::min<int64_t>(kBatch, count - batch * kBatch),
                  command.out.data<float>() + batch * kBatch);
    }
  });
}

}  // namespace tw::cpu
