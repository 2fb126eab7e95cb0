#include "backend/webgpu/buffer_pool.h"

#include <algorithm>
#include <bit>

#include "backend/webgpu/launch.h"

namespace tw::webgpu {
namespace {

constexpr size_t kMaxIdleBuffers = 8192;

/// Eight sizes to each doubling, so that a growing tensor finds a buffer to reuse and at most an eighth is wasted.
uint32_t size_class(int64_t bytes) {
  const auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8);
  const int64_t rounded = round_up(std::max<int64_t>(bytes, 1), std::max<int64_t>(step, 256));
  return static_cast<uint32_t>(std::min(rounded, limits().max_binding_bytes));
}

}  // namespace

Buffer BufferPool::acquire(int64_t bytes, bool zeroed) {
  Buffer buffer{size_class(bytes)};
  // The lowest id, so that a loop gets the same buffers in each iteration, and finds its bind groups cached.
  if (const auto match = idle_.lower_bound(buffer); match != idle_.end() && match->first.bytes == buffer.bytes) {
    buffer = match->first;
    idle_.erase(match);
    idle_bytes_ -= buffer.bytes;
    if (zeroed) stream_.add(Opcode::Clear, {buffer.id, static_cast<uint32_t>(round_up(bytes, 16))});
  } else {
    buffer.id = ++last_id_;
    stream_.add(Opcode::CreateBuffer, {buffer.id, buffer.bytes});
  }
  used_bytes_ += buffer.bytes;
  peak_used_bytes_ = std::max(peak_used_bytes_, used_bytes_);
  return buffer;
}

void BufferPool::release(const Buffer& buffer) {
  used_bytes_ -= buffer.bytes;
  idle_bytes_ += buffer.bytes;
  idle_.emplace(buffer, ++clock_);
  // A training step frees all of its activations, and the next needs them again. Twice, as sizes do not all match.
  trim(kRestingBytes + 2 * (peak_used_bytes_ - used_bytes_));
}

void BufferPool::discard(const Buffer& buffer) {
  used_bytes_ -= buffer.bytes;
  stream_.add(Opcode::DestroyBuffer, {buffer.id});
}

void BufferPool::trim(int64_t bytes) {
  while (idle_bytes_ > bytes || idle_.size() > kMaxIdleBuffers) {
    const auto oldest = std::ranges::min_element(idle_, {}, [](const auto& entry) { return entry.second; });
    idle_bytes_ -= oldest->first.bytes;
    stream_.add(Opcode::DestroyBuffer, {oldest->first.id});
    idle_.erase(oldest);
  }
}

void BufferPool::rest() {
  peak_used_bytes_ = used_bytes_;
  trim(kRestingBytes);
}

}  // namespace tw::webgpu
