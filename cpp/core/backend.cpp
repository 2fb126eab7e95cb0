#include "core/backend.h"

#include "core/override.h"

namespace tw {
namespace {

std::array<Backend*, kDeviceNames.size()> backends{};

Interceptor* interceptor = nullptr;

void execute(const Command& command) {
  if (interceptor != nullptr) return interceptor->intercept(command);
  executor(command).execute(command);
  subject(command).storage->forget_packed();
}

}  // namespace

void install_backend(Device device, Backend* backend) { backends[static_cast<int>(device)] = backend; }

bool is_installed(Device device) { return backends[static_cast<int>(device)] != nullptr; }

Backend& backend(Device device) {
  Backend* installed = backends[static_cast<int>(device)];
  check(installed != nullptr, kDeviceUnavailable, "the '", device,
        "' device is not available here; tw.devices() lists those that are");
  return *installed;
}

const View& subject(const Command& command) {
  return std::visit(
      []<class C>(const C& each) -> const View& {
        if constexpr (std::is_same_v<C, Require>) {
          return each.violated;
        } else {
          return each.out;
        }
      },
      command);
}

Backend& executor(const Command& command) {
  // The CPU back end knows no other device, so transfers in both directions belong to the other one.
  const auto* transfer = std::get_if<Transfer>(&command);
  const Device device = subject(command).device();
  return backend(transfer != nullptr && device == Device::Cpu ? transfer->source.device() : device);
}

Interceptor::Interceptor() : outer_(std::exchange(interceptor, this)) {}
Interceptor::~Interceptor() { interceptor = outer_; }

void Interceptor::pass_on(const Command& command) const {
  const Override aside(interceptor, outer_);
  execute(command);
}

void dispatch(const Command& command) {
  const View& out = subject(command);
  if (out.numel() > 0) execute(command);
  out.storage->mark_written();
}

void copy(const View& source, const View& out) {
  dispatch(Map{Expression::identity(), compute_type(source.dtype()), {source.expand(out.shape)}, out});
}

}  // namespace tw
