#include "core/backend.h"

namespace tw {
namespace {

std::array<Backend*, kDeviceNames.size()> backends{};

template <class C>
const View& subject(const C& command) {
  return command.out;
}
const View& subject(const Require& command) { return command.violated; }

/// The CPU back end knows no other device, so transfers in both directions belong to the other one.
Device executor(const Command& command, const View& out) {
  const auto* transfer = std::get_if<Transfer>(&command);
  return transfer != nullptr && out.device() == Device::Cpu ? transfer->source.device() : out.device();
}

}  // namespace

void install_backend(Device device, Backend* backend) { backends[static_cast<int>(device)] = backend; }

Backend& backend(Device device) {
  Backend* installed = backends[static_cast<int>(device)];
  check(installed != nullptr, kDeviceUnavailable, "the '", device,
        "' device is not available here; tw.devices() lists those that are");
  return *installed;
}

void dispatch(const Command& command) {
  const View& out = std::visit([](const auto& each) -> const View& { return subject(each); }, command);
  if (out.numel() > 0) backend(executor(command, out)).execute(command);
  out.storage->mark_written();
}

void copy(const View& source, const View& out) {
  dispatch(Map{Expression::identity(), compute_type(source.dtype()), {source.expand(out.shape)}, out});
}

}  // namespace tw
