#include "backend/webgpu/webgpu_backend.h"

#include "backend/webgpu/buffer_storage.h"
#include "backend/webgpu/context.h"
#include "backend/webgpu/kernels/compute.h"
#include "backend/webgpu/recording.h"
#include "backend/webgpu/timer.h"
#include "backend/webgpu/transfer.h"
#include "core/override.h"

namespace tw::webgpu {
namespace {

Context* current = nullptr;
/// Kept apart from the context, since ops ask for capabilities even while the device is lost.
int max_map_inputs = 0;

/// Lets a command overwrite lost storage, if it writes all of it.
void revive_outputs(const Command& command) {
  const Uses uses = uses_of(command);
  for (const auto& [view, reads, writes] : uses) {
    if (!BufferStorage::of(*view).is_lost()) continue;
    if (reads || view->numel() != view->storage->count) return;
    BufferStorage::of(*view).revive();
  }
}

class WebGpuBackend final : public Backend {
 public:
  Capabilities capabilities() const override {
    return {
        .has_host_memory = false,
        .has_float64 = false,
        .integer_bits = 32,
        .max_map_inputs = max_map_inputs,
        .max_segment_length = 1024,
        .defers_errors = true,
        .compiles_kernels = true,
        .scatters_in_place = true,
    };
  }
  int64_t pooled_bytes() const override { return current != nullptr ? current->buffers.idle_bytes() : 0; }
  bool can_alias(DType a, DType b) const override { return item_size(a) <= 4 && item_size(b) <= 4; }
  Ref<Storage> allocate(DType dtype, int64_t count, Contents contents) override {
    return make_ref<BufferStorage>(dtype, count, contents);
  }
  std::unique_ptr<PendingRead> begin_read(const View& source) override { return begin_download(source); }
  void execute(const Command& command) override {
    if (writes().has_invalidated_any()) revive_outputs(command);
    if (is_computation(command)) return compute(command);
    Recording* recording = context().recording;
    const auto* transfer = std::get_if<Transfer>(&command);
    if (transfer != nullptr && transfer->source.device() == Device::Cpu) {
      upload(transfer->source, transfer->out);
      if (recording != nullptr) recording->add_table(transfer->out.storage);
      return;
    }
    if (recording != nullptr) recording->spoil();
    if (transfer != nullptr) return download(transfer->source, transfer->out);
    context().deferred_checks.add(std::get<Require>(command));
  }
  void replay(const Command& command, std::unique_ptr<ReplayMemo>& memo) override {
    if (!is_computation(command)) return execute(command);
    if (writes().has_invalidated_any()) revive_outputs(command);
    compute_recorded(command, memo);
  }
  void prepare(const Command& command) override {
    const Override dry_run(context().is_dry_run, true);
    execute(command);
  }
  bool is_prepared() override {
    if (current == nullptr) return true;
    current->stream.flush();
    return current->stream.host().call<bool>("isPrepared");
  }
  std::optional<double> time(const std::function<void()>& work, const View& /*out*/) override {
    return time_dispatches(work);
  }
};

}  // namespace

Context& context() {
  if (current == nullptr) fail_as_lost();
  return *current;
}

void fail_as_lost() {
  fail(kDeviceUnavailable,
       "the WebGPU device was lost, and with it every tensor on 'webgpu'; use 'cpu', or load them again after "
       "'contextrestored' on tw.events");
}

void check_intact(gpu::WriteId write) {
  if (writes().is_abandoned(write)) fail_as_lost();
  if (writes().is_invalidated(write)) gpu::fail_as_invalidated();
}

void install(emscripten::val host) {
  static WebGpuBackend backend;
  const emscripten::val offer = host["offer"];
  const Limits offered{
      .max_binding_bytes = offer["maxBindingBytes"].as<int>(),
      .max_storage_buffers = offer["maxStorageBuffers"].as<int>(),
      .max_shared_bytes = offer["maxSharedBytes"].as<int>(),
  };
  max_map_inputs = std::min<int>(offered.max_storage_buffers - 1, Expression::kMaxInputs);
  current = new Context(offered, std::move(host));
  install_backend(Device::WebGpu, &backend);
}

void abandon() {
  writes().abandon();
  delete std::exchange(current, nullptr);
}

void flush() {
  if (current != nullptr) current->stream.flush();
}

void rest() {
  if (current != nullptr) current->buffers.rest();
}

}  // namespace tw::webgpu
