// Tracing and replay under the sanitizers. test/devices has the behaviour that users see.
#include "compile/program.h"

#include "compile/profiler.h"
#include "compile/tracer.h"
#include "nn/convolution.h"
#include "nn/pooling.h"
#include "ops/copying.h"
#include "ops/reductions.h"
#include "test/native/support.h"

namespace tw::test {
namespace {

using Programs = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, Programs, kDevices, device_name);

template <class Function>
compile::Program traced(const Function& function, const Tensor& argument, const Tensors& captured) {
  compile::Trace trace = [&] {
    compile::Tracer tracer({argument}, false);
    for (const Tensor& each : captured) tracer.capture(each);
    const Tensors outputs = tracer.seal({function(argument)});
    return tracer.finish();
  }();
  return compile::Program(std::move(trace));
}

TEST_P(Programs, ASmallNetworkIsFusedAndFollowsItsWeights) {
  const Tensor weight = random.tensor({8, 8, 3, 3}, DType::Float32, device);
  const Tensor gain = random.tensor({8, 1, 1}, DType::Float32, device);
  const auto network = [&](const Tensor& x) {
    const auto layer = [&](const Tensor& images) { return convolution(2, images, weight, {}, {1}, Dims{1}, {1}, 1); };
    const Tensor features = relu(layer(relu(layer(x) * gain + 1)) + x);
    return amax(std::get<Tensor>(max_pool(2, features, {2}, {}, Dims{0}, {1}, false, false)), Dims{2, 3});
  };
  const auto images = [&] {
    return contiguous(random.tensor({2, 8, 6, 6}, DType::Float32, device), "contiguous_format");
  };
  compile::Program compiled = traced(network, images(), {weight, gain});
  ASSERT_EQ(compiled.fallback_reason(), "");
  compiled.prepare();

  for (int round = 0; round < 3; ++round) {
    const Tensor x = images();
    const Values expected = values_of(network(x));
    const compile::Profiler profiler;
    const Tensors outputs = compiled.try_run({x}).value_or(Tensors());
    // Two convolutions, the pool and the reduction; before those, the scale and the bias whenever they are stale.
    EXPECT_EQ(profiler.events.size(), round == 1 ? 4 : 6);
    ASSERT_EQ(values_of(outputs.at(0)), expected);
    if (round == 1) copy_(gain, gain * 2);
  }
  EXPECT_FALSE(compiled.try_run({gain}));
}

TEST_P(Programs, ReadingAnArgumentIsAnObstacle) {
  const auto function = [](const Tensor& x) { return x * values_of(x)[0]; };
  EXPECT_EQ(traced(function, tensor_of({2}, {1}, DType::Float32, device), {}).fallback_reason(),
            "reads a tensor's values");
}

}  // namespace
}  // namespace tw::test
