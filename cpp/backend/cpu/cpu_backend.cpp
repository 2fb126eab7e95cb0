#include "backend/cpu/cpu_backend.h"

#include <cstdlib>
#include <cstring>

#include "backend/cpu/kernels.h"
#include "core/backend.h"

namespace tw::cpu {

static void run(const ProductCommand auto& command) { ContractionLowering{contract, 1}(command); }
static void run(const Transfer& command) { copy(command.source, command.out); }
static void run(const Require& command) {
  check(*command.violated.data<int32_t>() == 0, command.code, command.message);
}

namespace {

constexpr int64_t kAlignment = 16;
/// Kernels load up to two whole vectors at the end of a run and ignore the excess lanes.
constexpr int64_t kSlackBytes = 32;

class HostStorage final : public Storage {
 public:
  HostStorage(DType dtype, int64_t count, Contents contents)
      : Storage(Device::Cpu, dtype, count, count * item_size(dtype)) {
    const int64_t bytes = count * item_size(dtype);
    const auto padded = static_cast<size_t>(round_up(bytes, kAlignment) + kSlackBytes);
    if (std::cmp_greater(padded, bytes)) host_ = static_cast<std::byte*>(std::aligned_alloc(kAlignment, padded));
    check(host_ != nullptr, kOutOfMemory, "out of memory: could not allocate ", bytes, " bytes with ",
          live_bytes(Device::Cpu) - bytes, " in use; free tensors with dispose() or tw.scope()");
    if (contents == Contents::Zeros) std::memset(host_, 0, padded);
  }
  ~HostStorage() override { std::free(host_); }
};

class FinishedRead final : public PendingRead {
 public:
  explicit FinishedRead(const View& source) : copy_(View::empty(source.shape, source.dtype(), Device::Cpu)) {
    copy(source, copy_);
  }
  bool ready() override { return true; }
  View take() override { return copy_; }

 private:
  View copy_;
};

class CpuBackend final : public Backend {
 public:
  Capabilities capabilities() const override {
    return {
        .has_host_memory = true,
        .has_float64 = true,
        .integer_bits = 64,
        .max_map_inputs = Expression::kMaxInputs,
        .max_segment_length = INT32_MAX,
        .defers_errors = false,
        .compiles_kernels = false,
        .scatters_in_place = true,
    };
  }
  Ref<Storage> allocate(DType dtype, int64_t count, Contents contents) override {
    return make_ref<HostStorage>(dtype, count, contents);
  }
  std::unique_ptr<PendingRead> begin_read(const View& source) override {
    return std::make_unique<FinishedRead>(source);
  }
  void execute(const Command& command) override {
    std::visit([](const auto& each) { run(each); }, command);
  }
};

}  // namespace

bool uses_relaxed_simd() {
#ifdef __wasm_relaxed_simd__
  return true;
#else
  return false;
#endif
}

void install() {
  static CpuBackend backend;
  install_backend(Device::Cpu, &backend);
}

}  // namespace tw::cpu
