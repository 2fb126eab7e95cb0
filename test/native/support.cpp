#include "test/native/support.h"

#include <thread>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"
#include "backend/webgl/webgl_backend.h"
#include "ops/backward.h"
#include "ops/transfer.h"

namespace tw::test {

Values values_of(const Tensor& tensor) {
  const View host = contiguous(on_device(tensor.view(), Device::Cpu), DType::Float64);
  return {host.data<double>(), host.data<double>() + host.numel()};
}

Tensor tensor_of(const Values& values, const Dims& shape, DType dtype, Device device) {
  const View host = View::empty(shape, DType::Float64, Device::Cpu);
  std::ranges::copy(values, host.data<double>());
  return Tensor(on_device(contiguous(host, dtype), device));
}

Tensor Generator::tensor(const Dims& shape, DType dtype, Device device) {
  Dims order = Dims::iota(shape.size());
  if (flip()) std::ranges::shuffle(order, engine_);
  Dims room = shape;
  const int64_t padding = between(0, 2);
  for (int64_t& size : room) size = padding == 0 ? size : padding == 1 ? round_up(size, 4) : size + between(0, 2);
  const int64_t offset = padding == 2 ? between(0, 5) : 0;

  Values values(offset + numel(room));
  for (double& value : values) value = static_cast<double>(between(is_unsigned(dtype) ? 0 : -3, 3));
  const Tensor whole = tensor_of(values, {std::ssize(values)}, dtype, device);
  return Tensor({whole.view().storage, offset, shape, strides_in_order(room, order)});
}

}  // namespace tw::test

// NOLINTNEXTLINE(bugprone-exception-escape): if there is no GL context, the uncaught error says why, and the run fails.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  tw::cpu::install();
  tw::install_gradient_ops();
#ifdef TW_TEST_WEBGL
  tw::test::make_gl_context();
  tw::webgl::install();
#endif
  static tw::cpu::Worker state;
  std::thread worker([] { tw::cpu::serve(state); });
  while (tw::cpu::thread_count() < 2) std::this_thread::yield();

  const int status = RUN_ALL_TESTS();
  tw::cpu::dismiss_workers();
  worker.join();
#ifdef TW_TEST_WEBGL
  tw::webgl::uninstall();
#endif
  return status;
}
