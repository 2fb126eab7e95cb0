#include "backend/webgpu/stream.h"

#include <array>
#include <cstring>

#include "core/shape.h"

namespace tw::webgpu {
namespace {

/// WebGPU's alignment for the offset of a uniform. The first such slot of a batch's data is for the progress word.
constexpr size_t kSlotBytes = 256;
/// The size of the interpreter's buffer for a batch's data.
constexpr size_t kMaxDataBytes = 256 << 10;

/// A submit costs as much as eight dispatches, but the GPU has nothing to do until the first. So after a read, which
/// leaves it idle, batches start small and double.
constexpr int kMinBatchDispatches = 16;
constexpr int kMaxBatchDispatches = 128;

template <class Element, class T>
auto typed_array(std::span<T> items) {
  return emscripten::typed_memory_view(items.size_bytes() / sizeof(Element),
                                       reinterpret_cast<const Element*>(items.data()));
}

}  // namespace

gpu::WriteLog& writes() {
  static gpu::WriteLog log;
  return log;
}

Stream::Stream(emscripten::val host)
    : host_(std::move(host)), data_(kSlotBytes), batch_dispatches_(kMinBatchDispatches) {}

void Stream::add(Opcode opcode, std::initializer_list<uint32_t> operands) {
  if (words_.empty()) host_.call<void>("flushSoon");
  words_.push_back(static_cast<uint32_t>(opcode));
  words_.insert(words_.end(), operands);
}

void Stream::add_text(std::string_view text) {
  words_.push_back(text.size());
  const size_t start = words_.size();
  words_.resize(start + ceil_div(std::ssize(text), 4));
  std::memcpy(words_.data() + start, text.data(), text.size());
}

uint32_t Stream::add_data(std::span<const std::byte> bytes) {
  if (data_.size() + bytes.size() > kMaxDataBytes) flush();
  const size_t offset = data_.size();
  data_.resize(round_up(std::ssize(data_) + std::ssize(bytes), kSlotBytes));
  std::memcpy(data_.data() + offset, bytes.data(), bytes.size());
  return offset;
}

void Stream::end_dispatch() {
  if (++dispatches_ < batch_dispatches_) return;
  flush();
  batch_dispatches_ = std::min(2 * batch_dispatches_, kMaxBatchDispatches);
}

template <class... Extras>
emscripten::val Stream::send(const char* method, const Extras&... extras) {
  const std::array step{static_cast<uint32_t>(progress_), static_cast<uint32_t>(writes().next())};
  std::memcpy(data_.data(), step.data(), sizeof step);
  auto result = host_.call<emscripten::val>(method, typed_array<uint32_t>(std::span(words_)),
                                            typed_array<uint8_t>(std::span(data_)), extras...);
  progress_ = writes().latest();
  words_.clear();
  data_.resize(kSlotBytes);
  dispatches_ = 0;
  return result;
}

void Stream::flush() {
  if (!words_.empty()) send("submit");
}

void Stream::flush_and_upload(BufferId buffer, std::span<const std::byte> bytes) {
  flush();
  host_.call<void>("upload", buffer, typed_array<uint8_t>(bytes));
}

emscripten::val Stream::flush_and_read(std::span<const Range> ranges, bool blocks) {
  batch_dispatches_ = kMinBatchDispatches;
  return send("read", typed_array<uint32_t>(ranges), blocks);
}

void Stream::resume_from(gpu::WriteId progress) {
  flush();
  progress_ = progress;
  add(Opcode::Recover, {});
  flush();
}

}  // namespace tw::webgpu
