// Lifetimes in the graph, where the sanitizers have most to say. Gradients' values are tested against PyTorch in Jest.
#include "ops/arithmetic.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/reductions.h"
#include "ops/views.h"
#include "test/native/support.h"

namespace tw::test {
namespace {

class Autograd : public OnEachDevice {
 protected:
  Tensor leaf(const Values& values) const {
    Tensor tensor = tensor_of(values, {std::ssize(values)}, DType::Float32, device);
    tensor.set_requires_grad(true);
    return tensor;
  }
};
INSTANTIATE_TEST_SUITE_P(, Autograd, kDevices, device_name);

TEST_P(Autograd, AGradientWithAHistoryDoesNotKeepItsLeafAlive) {
  const Tensor x = leaf({1, 2});
  backward(sum(x * x * x), {}, {}, true);
  EXPECT_EQ(values_of(x.grad()), (Values{3, 12}));
  EXPECT_TRUE(x.grad().requires_grad());
}

TEST_P(Autograd, AGraphOutlivesItsLeaves) {
  const Tensor kept = leaf({2});
  const Tensor loss = exp(leaf({0})) * kept;
  backward(loss);
  EXPECT_EQ(values_of(kept.grad()), Values{1});
}

TEST_P(Autograd, WritingATensorWithItselfLeavesNoCycle) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor y = clone(x);
  scaled_mul(narrow(y, 0, 1, 2), narrow(y, 0, 0, 2), 1, Into::FirstOperand);
  EXPECT_EQ(values_of(y), (Values{1, 2, 6}));
  backward(sum(y));
  EXPECT_EQ(values_of(x.grad()), (Values{3, 4, 2}));
}

TEST(DeepGraph, RunsBackwardAndIsFreedWithoutRecursion) {
  const Tensor x = tensor_of({1}, {});
  x.set_requires_grad(true);
  Tensor y = x;
  for (int i = 0; i < 30'000; ++i) y = y * x;
  backward(y, {}, true);
  EXPECT_EQ(values_of(x.grad()), Values{30'001});
}

}  // namespace
}  // namespace tw::test
