#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "ops/operands.h"

namespace tw::test {

using Values = std::vector<double>;

/// The elements in row-major order.
Values values_of(const Tensor& tensor);
Tensor tensor_of(const Values& values, const Dims& shape, DType dtype = DType::Float32, Device device = Device::Cpu);

/// Makes test data from a fixed seed.
class Generator {
 public:
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }
  bool flip() { return between(0, 1) == 1; }

  /// Small integers, so that every sum is exact in any order, in a random layout: permuted, padded, perhaps offset.
  Tensor tensor(const Dims& shape, DType dtype, Device device);

 private:
  std::mt19937 engine_{1};
};

/// The code of the error that `body` throws, or "none".
template <class Body>
std::string error_code(const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    return std::string(error.code());
  }
  return "none";
}

/// A suite that runs on each device, and fails if a test leaves any storage behind.
class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  void TearDown() override {
    EXPECT_EQ(Storage::live_bytes(Device::Cpu), 0);
    EXPECT_EQ(Storage::live_bytes(Device::WebGl), 0);
  }

  Device device = GetParam();
  Generator random;
};

#ifdef TW_TEST_WEBGL
inline const auto kDevices = testing::Values(Device::Cpu, Device::WebGl);
void make_gl_context();
#else
inline const auto kDevices = testing::Values(Device::Cpu);
#endif

inline std::string device_name(const testing::TestParamInfo<Device>& info) { return concat(info.param); }

}  // namespace tw::test
