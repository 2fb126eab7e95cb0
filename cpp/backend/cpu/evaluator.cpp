#include "backend/cpu/evaluator.h"

#include <algorithm>

#include "backend/cpu/copy.h"
#include "backend/cpu/simd/bessel_functions.h"
#include "backend/cpu/simd/division.h"
#include "backend/cpu/simd/incomplete_gamma.h"
#include "backend/cpu/simd/special_functions.h"
#include "backend/cpu/simd/widened.h"
#include "elementwise/op.h"

namespace tw::cpu {
namespace {

using Kind = Expression::Step::Kind;

/// `count` is a whole number of vectors.
template <class T>
using Kernel = void (*)(const T* a, const T* b, const T* c, T* out, int count);

template <class T, class Body, int kUnroll>
HWY_FLATTEN void vector_loop(const T* a, const T* b, const T* c, T* out, int count) {
  const auto step = [&](int i) { store<T>(Body()(Tag<T>(), load(a + i), load(b + i), load(c + i)), out + i); };
  constexpr int kStride = kUnroll * kLanes<T>;
  if constexpr (kUnroll > 1) {
    for (; count >= kStride; count -= kStride, a += kStride, b += kStride, c += kStride, out += kStride) {
      for (int i = 0; i < kStride; i += kLanes<T>) step(i);
    }
  }
#pragma clang loop unroll(disable)
  for (int i = 0; i < count; i += kLanes<T>) step(i);
}

template <class T, Typing kTyping, class Body>
constexpr Kernel<T> kernel(Body /*body*/) {
  // Only for plain float32 arithmetic is the loop's own cost worth the longer code.
  constexpr int kUnroll = std::is_same_v<T, float> && kTyping != Typing::ToFloating ? 4 : 1;
  if constexpr (computes_in(kTyping, std::is_floating_point_v<T>)) return vector_loop<T, Body, kUnroll>;
  return nullptr;
}

template <class T>
constexpr std::array<Kernel<T>, kOps.size()> kKernels{
#define TW_ELEMENTWISE(name, arity, typing, highway, glsl) \
  kernel<T, Typing::typing>(                               \
      []([[maybe_unused]] auto d, auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) { return highway; }),
#include "elementwise/definitions.inc"
};

}  // namespace

template <class T>
Evaluator<T>::Evaluator(const Expression& expression, int longest) : expression_(expression) {
  const int filled = std::min(longest + kLanes<T> - 1, kBlock);
  for (int s = 0; s < expression.size(); ++s) {
    const Expression::Step& step = expression.steps[s];
    values_[s] = blocks_[s];
    if (step.kind == Kind::Constant) std::fill_n(blocks_[s], filled, expression.constants[step.operands[0]].as<T>());
  }
}

template <class T>
void Evaluator<T>::evaluate(const T* const* inputs, T* out, int count) {
  const int last = expression_.size() - 1;
  const int padded = (count + kLanes<T> - 1) & -kLanes<T>;
  const T* result = nullptr;
  for (int s = 0; s <= last; ++s) {
    const auto& [kind, op, operands] = expression_.steps[s];
    if (kind == Kind::Input) values_[s] = inputs[operands[0]];
    result = values_[s];
    if (kind != Kind::Apply) continue;
    T* target = s == last && count == padded ? out : blocks_[s];
    kKernels<T>[static_cast<int>(op)](values_[operands[0]], values_[operands[1]], values_[operands[2]], target, padded);
    result = target;
  }
  if (result != out) copy_run(result, out, count);
}

template class Evaluator<uint32_t>;
template class Evaluator<int32_t>;
template class Evaluator<int64_t>;
template class Evaluator<float>;
template class Evaluator<double>;

}  // namespace tw::cpu
