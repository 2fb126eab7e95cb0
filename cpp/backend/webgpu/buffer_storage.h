#pragma once

#include "backend/webgpu/buffer_pool.h"
#include "core/view.h"

namespace tw::webgpu {

/// Elements in a buffer of their own, `stored_size` bytes each. It takes the buffer when it is first used, so the
/// placeholders on which commands are prepared take none.
class BufferStorage final : public Storage {
 public:
  BufferStorage(DType dtype, int64_t count, Contents contents);
  // NOLINTNEXTLINE(bugprone-exception-escape): it only adds a few bytes to the pool's list or to the stream.
  ~BufferStorage() override { give_up_buffer(); }

  static BufferStorage& of(Storage& storage) { return static_cast<BufferStorage&>(storage.owner()); }
  static BufferStorage& of(const View& view) { return of(*view.storage); }

  /// Whether a fault has taken its elements. Using it then throws, until `revive`.
  bool is_lost() const override { return writes().is_invalidated(written_); }
  /// Makes lost storage usable again, for a command that writes all of it.
  void revive();

  Contents contents() const { return contents_; }
  gpu::WriteId last_write() const { return written_; }

  BufferId buffer_to_read();
  BufferId buffer_to_write();

 private:
  void give_up_buffer();

  Contents contents_;
  Buffer buffer_;
  gpu::WriteId written_ = writes().next();
};

}  // namespace tw::webgpu
