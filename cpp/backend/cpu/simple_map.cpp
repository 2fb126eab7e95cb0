// One cheap op of a float32 tensor and numbers, such as `relu`, `clamp` or scaling. It runs at the speed of memory only
// without the evaluator's blocks, and with the numbers in registers.
#include "backend/cpu/copy.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/special_functions.h"
#include "backend/cpu/simd/widened.h"
#include "backend/cpu/thread_pool.h"
#include "elementwise/op.h"

namespace tw::cpu {
namespace {

using Kind = Expression::Step::Kind;
using Loop = void (*)(const float* from, float b, float c, float* out, int count);

template <class Body>
HWY_FLATTEN void loop(const float* from, float b, float c, float* out, int count) {
  const Floats second = splat(F32(), b);
  const Floats third = splat(F32(), c);
  transform_run<8>(from, out, count, [&](Floats first) { return Body()(F32(), first, second, third); });
}

template <Op kOp, class Body>
constexpr Loop loop_if_cheap(Body /*body*/) {
  constexpr std::array kCheap{Op::relu, Op::neg, Op::abs, Op::add, Op::sub, Op::mul, Op::clip, Op::bounded};
  if constexpr (std::ranges::count(kCheap, kOp) > 0) return loop<Body>;
  return nullptr;
}

constexpr std::array<Loop, kOps.size()> kLoops{
#define TW_ELEMENTWISE(name, arity, typing, highway, glsl) \
  loop_if_cheap<Op::name>(                                 \
      []([[maybe_unused]] auto d, auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) { return highway; }),
#include "elementwise/definitions.inc"
};

}  // namespace

bool try_simple_map(const Map& command, const AccessPlan& plan) {
  const auto& [expression, compute, inputs, out] = command;
  const auto& [kind, op, operands] = expression.steps.back();
  const Loop run_loop = kind == Kind::Apply ? kLoops[static_cast<int>(op)] : nullptr;
  if (run_loop == nullptr || compute != DType::Float32) return false;
  const Expression::Step& first = expression.steps[operands[0]];
  if (first.kind != Kind::Input) return false;
  const View& input = inputs[first.operands[0]];
  if (input.dtype() != compute || plan.access(first.operands[0]) != Access::Contiguous) return false;
  if (out.dtype() != compute || plan.access(inputs.size()) != Access::Contiguous) return false;

  std::array<float, 3> numbers{};
  for (int i = 1; i < info(op).arity; ++i) {
    const Expression::Step& step = expression.steps[operands[i]];
    const int index = step.operands[0];
    if (step.kind == Kind::Apply || (step.kind == Kind::Input && plan.access(index) != Access::Broadcast)) return false;
    numbers[i] = (step.kind == Kind::Input ? host_scalar(inputs[index]) : expression.constants[index]).as<float>();
  }
  const float* const from = input.data<float>();
  float* const to = out.data<float>();
  parallel_ranges(out.numel(), 1, [&](int64_t begin, int64_t end, Scratch&) {
    run_loop(from + begin, numbers[1], numbers[2], to + begin, static_cast<int>(end - begin));
  });
  return true;
}

}  // namespace tw::cpu
