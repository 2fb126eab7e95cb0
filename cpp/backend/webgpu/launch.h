// What kernels ask of the device.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>

#include "core/storage.h"

namespace tw::webgpu {

/// What the device offers. The defaults are those of WebGPU itself.
struct Limits {
  int64_t max_binding_bytes = 128 << 20;
  int max_storage_buffers = 8;
  int max_shared_bytes = 16 << 10;
};

const Limits& limits();

/// The bytes that an element takes in a buffer. `int64` keeps 32 bits, and a buffer is a whole number of 16 bytes.
constexpr int stored_size(DType dtype) { return std::min(item_size(dtype), 4); }

/// One dispatch of a compute shader whose entry point is `main`. Binding 0 of group 0 is a uniform that holds
/// `uniforms`, and binding i + 1 is the whole buffer of `bindings[i]`.
struct Launch {
  /// As many as a mask has bits.
  static constexpr size_t kMaxBindings = 32;

  struct Binding {
    Storage* storage;  ///< No two have the same `owner`.
    bool is_written;   ///< `read_write` if so, and otherwise `read`.
  };

  std::string_view name;  ///< The kernel's, for labels and errors.
  /// Launches with equal keys have the same source, and the same number and kinds of bindings.
  std::string_view key;
  /// Writes the WGSL. It is called only when no pipeline has the key.
  std::function<std::string()> source;
  std::span<const Binding> bindings;
  std::span<const int32_t> uniforms;  ///< At most 512 words. The binding always has room for that many.
  std::array<uint32_t, 3> workgroups;
};

/// Queues the dispatch. While the back end prepares a command, it only starts to compile the pipeline.
void launch(const Launch& work);
/// Queues the dispatch with the pipeline in a known slot, so `work` needs no name, key or source.
void launch_again(const Launch& work, uint32_t pipeline);

}  // namespace tw::webgpu
