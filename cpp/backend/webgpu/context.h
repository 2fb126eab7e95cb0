#pragma once

#include "backend/gpu/deferred_checks.h"
#include "backend/gpu/lru_map.h"
#include "backend/webgpu/buffer_pool.h"
#include "backend/webgpu/launch.h"

namespace tw::webgpu {

class Recording;

/// Everything that belongs to one GPUDevice.
struct Context {
  Context(const Limits& limits, emscripten::val host) : limits(limits), stream(std::move(host)) {}

  Limits limits;
  Stream stream;
  const bool has_timestamps = stream.host()["offer"]["hasTimestamps"].isTrue();
  BufferPool buffers{stream};
  /// These give slots in the interpreter's tables. A new entry takes the slot of the one that it evicts.
  gpu::LruMap<uint32_t> pipelines{2048};
  gpu::LruMap<uint32_t> bind_groups{16384};
  /// Changes whenever a pipeline loses its slot. No two devices have the same.
  gpu::WriteId pipeline_epoch = writes().next();
  gpu::DeferredChecks deferred_checks;
  /// The last write that a read has shown to be good.
  gpu::WriteId verified = writes().latest();
  /// While this is set, a launch only starts to compile its pipeline.
  bool is_dry_run = false;
  /// Where launches are noted, while a command is being recorded.
  Recording* recording = nullptr;
};

/// Throws while the device is lost.
Context& context();

[[noreturn]] void fail_as_lost();
/// Throws if the write is invalidated, saying why.
void check_intact(gpu::WriteId write);

}  // namespace tw::webgpu
