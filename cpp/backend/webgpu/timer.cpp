#include "backend/webgpu/timer.h"

#include <chrono>

#include "backend/gpu/statistics.h"
#include "backend/webgpu/buffer_storage.h"
#include "backend/webgpu/context.h"
#include "backend/webgpu/transfer.h"
#include "core/override.h"

namespace tw::webgpu {
namespace {

constexpr int64_t kMaxTimedPasses = 256;

/// The time of all the passes that have been timed. A running total lets one profile lie within another.
uint64_t total_nanoseconds = 0;

/// Waits for the GPU, and adds the passes since the timer started to the total.
void stop_timer() {
  // The program did not ask for this read, so it must not notice it.
  const Override<StorageWatcher*> unwatched(StorageWatcher::current, nullptr);
  const Override<gpu::DeferredChecks> unchecked(context().deferred_checks, {});
  const Override uncounted(gpu::statistics().read_backs, 0);

  const View times = View::zeros({4 * kMaxTimedPasses}, DType::UInt32, Device::WebGpu);
  const View host = View::empty(times.shape, times.dtype(), Device::Cpu);
  if (context().has_timestamps) context().stream.add(Opcode::StopTimer, {BufferStorage::of(times).buffer_to_write()});
  download(times, host);
  for (const uint64_t* pass = host.data<uint64_t>(); pass < host.data<uint64_t>() + 2 * kMaxTimedPasses; pass += 2) {
    total_nanoseconds += pass[1] > pass[0] ? pass[1] - pass[0] : 0;  // A GPU may reset its clock.
  }
}

}  // namespace

std::optional<double> time_dispatches(const std::function<void()>& work) {
  const uint64_t before = total_nanoseconds;
  const int64_t dispatches = gpu::statistics().draws;
  if (context().has_timestamps) context().stream.add(Opcode::StartTimer, {});
  const auto start = std::chrono::steady_clock::now();
  try {
    work();
  } catch (const Error&) {
    stop_timer();
    throw;
  }
  const std::chrono::duration<double, std::milli> on_host = std::chrono::steady_clock::now() - start;
  stop_timer();
  // A transfer has no pass to time, and the timer's own read would be most of its elapsed time.
  if (gpu::statistics().draws == dispatches) return on_host.count();
  if (!context().has_timestamps) return std::nullopt;
  return static_cast<double>(total_nanoseconds - before) / 1e6;
}

}  // namespace tw::webgpu
