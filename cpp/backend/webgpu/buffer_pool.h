#pragma once

#include <map>

#include "backend/webgpu/stream.h"

namespace tw::webgpu {

struct Buffer {
  uint32_t bytes = 0;
  BufferId id = 0;

  auto operator<=>(const Buffer&) const = default;
};

/// Recycles buffers, because making one costs far more than a dispatch, and because bind groups are cached by buffer.
class BufferPool {
 public:
  /// What the pool keeps while no work is being queued.
  static constexpr int64_t kRestingBytes = int64_t{256} << 20;

  explicit BufferPool(Stream& stream) : stream_(stream) {}

  /// A buffer of at least `bytes`, which are zero if `zeroed` and otherwise undefined.
  Buffer acquire(int64_t bytes, bool zeroed);
  void release(const Buffer& buffer);
  /// Destroys a buffer in use, which must not be used again.
  void discard(const Buffer& buffer);
  /// Destroys idle buffers, least recently used first, until they take at most `bytes`.
  void trim(int64_t bytes);
  /// Gives back what a burst of work left idle.
  void rest();
  int64_t idle_bytes() const { return idle_bytes_; }

 private:
  Stream& stream_;
  /// Each idle buffer, with the time of its release.
  std::map<Buffer, int64_t> idle_;
  BufferId last_id_ = 0;
  int64_t clock_ = 0;
  int64_t idle_bytes_ = 0;
  int64_t used_bytes_ = 0;
  int64_t peak_used_bytes_ = 0;
};

}  // namespace tw::webgpu
