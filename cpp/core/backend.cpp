#include "core/backend.h"

#include "core/override.h"

namespace tw {
namespace {

std::array<Backend*, kDeviceNames.size()> backends{};

Interceptor* interceptor = nullptr;

Device device_of(const Uses& uses) {
  for (const Use& use : uses) {
    if (use.view->device() != Device::Cpu) return use.view->device();
  }
  return Device::Cpu;
}

/// A back end exchanges data only with the CPU.
bool is_between_gpus(const Transfer& transfer) {
  return transfer.source.device() != Device::Cpu && transfer.out.device() != Device::Cpu;
}

void execute(const Command& command, const Uses& uses, std::unique_ptr<ReplayMemo>* memo = nullptr) {
  if (interceptor != nullptr) return interceptor->intercept(command);
  Backend& device = backend(device_of(uses));
  memo != nullptr ? device.replay(command, *memo) : device.execute(command);
  for (const Use& use : uses) {
    if (use.writes) use.view->storage->forget_packed();
  }
}

}  // namespace

void install_backend(Device device, Backend* backend) { backends[static_cast<int>(device)] = backend; }

bool is_installed(Device device) { return backends[static_cast<int>(device)] != nullptr; }

Backend& backend(Device device) {
  Backend* installed = backends[static_cast<int>(device)];
  check(installed != nullptr, kDeviceUnavailable, "the '", device,
        "' device is not available here; tw.devices() lists those that are",
        device == Device::WebGpu ? ", and `await tw.init({ webgpu: true })` asks for this one" : "");
  return *installed;
}

bool are_backends_prepared() {
  return std::ranges::all_of(backends, [](Backend* each) { return each == nullptr || each->is_prepared(); });
}

Device device_of(const Command& command) { return device_of(uses_of(command)); }

Interceptor::Interceptor() : outer_(std::exchange(interceptor, this)) {}
Interceptor::~Interceptor() { interceptor = outer_; }

void Interceptor::pass_on(const Command& command) const {
  const Override aside(interceptor, outer_);
  execute(command, uses_of(command));
}

void dispatch(const Command& command, std::unique_ptr<ReplayMemo>* memo) {
  if (const auto* transfer = std::get_if<Transfer>(&command); transfer != nullptr && is_between_gpus(*transfer)) {
    const View host = View::empty(transfer->source.shape, transfer->source.dtype(), Device::Cpu);
    dispatch(Transfer{transfer->source, host});
    return dispatch(Transfer{host, transfer->out});
  }
  const Uses uses = uses_of(command);
  const auto is_empty_output = [](const Use& use) { return use.writes && use.view->numel() == 0; };
  if (std::ranges::none_of(uses, is_empty_output)) execute(command, uses, memo);
  for (const Use& use : uses) {
    if (use.writes) use.view->storage->mark_written();
  }
}

void copy(const View& source, const View& out) {
  dispatch(Map{Expression::identity(), compute_type(source.dtype()), {source.expand(out.shape)}, out});
}

}  // namespace tw
