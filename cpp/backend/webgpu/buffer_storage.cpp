#include "backend/webgpu/buffer_storage.h"

#include "backend/gpu/narrowing.h"
#include "backend/webgpu/context.h"

namespace tw::webgpu {
namespace {

int64_t checked_bytes(DType dtype, int64_t count) {
  gpu::refuse_float64(dtype, Device::WebGpu);
  const int64_t most = limits().max_binding_bytes / stored_size(dtype);
  check(count <= most, kLimitExceeded, "a tensor of ", count, " elements does not fit in this GPU's buffers of ",
        limits().max_binding_bytes, " bytes, which hold at most ", most, " of ", dtype);
  return count * stored_size(dtype);
}

}  // namespace

BufferStorage::BufferStorage(DType dtype, int64_t count, Contents contents)
    : Storage(Device::WebGpu, dtype, count, checked_bytes(dtype, count)), contents_(contents) {}

void BufferStorage::give_up_buffer() {
  const Buffer buffer = std::exchange(buffer_, {});
  if (buffer.id == 0 || writes().is_abandoned(written_)) return;
  // The buffer of lost elements may be one that never got its memory.
  is_lost() ? context().buffers.discard(buffer) : context().buffers.release(buffer);
}

void BufferStorage::revive() {
  if (!is_lost()) return;
  give_up_buffer();
  written_ = writes().next();
}

BufferId BufferStorage::buffer_to_read() {
  check_intact(written_);
  if (buffer_.id == 0) {
    buffer_ = context().buffers.acquire(count * stored_size(dtype), contents_ == Contents::Zeros);
    written_ = writes().next();
  }
  return buffer_.id;
}

BufferId BufferStorage::buffer_to_write() {
  const BufferId id = buffer_to_read();
  written_ = writes().next();
  return id;
}

}  // namespace tw::webgpu
