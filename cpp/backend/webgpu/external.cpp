#include "backend/webgpu/external.h"

#include "backend/webgpu/buffer_storage.h"
#include "backend/webgpu/context.h"
#include "core/backend.h"

namespace tw::webgpu {
namespace {

constexpr BufferId kLent = 0;

uint32_t whole_words(const View& view) { return round_up(view.numel() * stored_size(view.dtype()), 4); }

}  // namespace

View copy_from_lent_buffer(const Dims& shape, DType dtype, int64_t available) {
  View out = View::empty(shape, dtype, Device::WebGpu);
  check(whole_words(out) <= available, kShapeMismatch, "shape ", shape, " of ", dtype, " takes ", whole_words(out),
        " bytes, but the buffer has ", available);
  out.storage->touch();
  // A buffer that WebGPU refuses takes its batch with it, so the work so far goes in another.
  Stream& stream = context().stream;
  stream.flush();
  stream.add(Opcode::Copy, {kLent, 0, BufferStorage::of(out).buffer_to_write(), whole_words(out)});
  stream.flush();
  return out;
}

void copy_to_lent_buffer(const View& source) {
  const auto offset = static_cast<uint32_t>(source.offset * stored_size(source.dtype()));
  if (offset % 4 != 0) {
    const View aligned = View::empty(source.shape, source.dtype(), Device::WebGpu);
    copy(source, aligned);
    return copy_to_lent_buffer(aligned);
  }
  source.storage->touch();
  Stream& stream = context().stream;
  stream.add(Opcode::Copy, {BufferStorage::of(source).buffer_to_read(), offset, kLent, whole_words(source)});
  stream.flush();
}

uint32_t buffer_to_fill(const View& out) {
  out.storage->touch();
  // As for any upload, the write is numbered in the batch that goes before it.
  const BufferId buffer = BufferStorage::of(out).buffer_to_write();
  context().stream.flush();
  return buffer;
}

}  // namespace tw::webgpu
