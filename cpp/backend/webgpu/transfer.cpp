#include "backend/webgpu/transfer.h"

#include "backend/gpu/narrowing.h"
#include "backend/gpu/statistics.h"
#include "backend/webgpu/buffer_storage.h"
#include "backend/webgpu/context.h"

namespace tw::webgpu {
namespace {

/// Invalidates the writes after `good`, and forgets every object that may have failed to be made.
void recover(gpu::WriteId good, gpu::WriteId progress) {
  Context& gpu = context();
  gpu.stream.resume_from(progress);
  writes().invalidate_after(good);
  gpu.verified = writes().latest();
  gpu.deferred_checks = {};
  gpu.buffers.trim(0);
  gpu.pipelines.clear();
  gpu.pipeline_epoch = writes().next();
  gpu.bind_groups.clear();
}

/// One read. Its reply holds the progress word, the flag of any deferred checks, and the words that cover the view.
class BufferRead final : public PendingRead {
 public:
  BufferRead(const View& source, bool blocks) : dtype_(source.dtype()), shape_(source.shape) {
    const int64_t start = source.offset * stored_size(dtype_);
    const int64_t lead = start % 4;
    const auto bytes = static_cast<uint32_t>(round_up(lead + source.numel() * stored_size(dtype_), 4));
    std::vector<Range> ranges{{BufferStorage::of(source).buffer_to_read(), static_cast<uint32_t>(start - lead), bytes}};

    const gpu::DeferredChecks checks = std::exchange(context().deferred_checks, {});
    if (checks.first_violated) {
      ranges.insert(ranges.begin(), {BufferStorage::of(checks.first_violated).buffer_to_read(), 0, 4});
      checks_.errors = checks.errors;
    }
    first_element_ = 4 * ranges.size() + static_cast<size_t>(lead);
    reply_ = context().stream.flush_and_read(ranges, blocks);
    batch_ = writes().latest();
    ++gpu::statistics().read_backs;
  }

  ~BufferRead() override { reply_.call<void>("release"); }

  bool ready() override { return writes().is_abandoned(batch_) || reply_["isDone"].isTrue(); }

  View take() override {
    View out = View::empty(shape_, dtype_, Device::Cpu);
    take_into(out);
    return out;
  }

  void deliver() {
    check_all();
    reply_.call<void>("deliver", first_element_);
  }

  void take_into(const View& out) {
    check_all();
    const View stored = dtype_ == DType::Int64 ? View::empty(shape_, DType::Int32, Device::Cpu) : out;
    copy_out(first_element_, stored.bytes(), stored.numel() * stored_size(dtype_));
    if (dtype_ == DType::Int64) std::copy_n(stored.data<int32_t>(), stored.numel(), out.data<int64_t>());
  }

 private:
  void check_all() const {
    check_reply();
    if (!checks_.errors.empty()) checks_.raise(word(1));
  }

  void copy_out(size_t offset, void* to, size_t bytes) const {
    reply_.call<void>("copyTo", emscripten::typed_memory_view(bytes, static_cast<uint8_t*>(to)), offset);
  }

  int32_t word(size_t index) const {
    int32_t value = 0;
    copy_out(4 * index, &value, sizeof value);
    return value;
  }

  /// Throws unless all the work before the read was done.
  void check_reply() const {
    check_intact(batch_);
    const auto code = reply_["code"].as<std::string>();
    const auto message = reply_["message"].as<std::string>();
    if (code == kDeviceUnavailable.name) fail_as_lost();
    if (code == kUnsupported.name) fail(kUnsupported, message);
    const ErrorCode cause = code == kInternalError.name ? kInternalError : kOutOfMemory;
    if (!reply_["hasBytes"].isTrue()) fail(cause, "could not read from the GPU: ", message);

    // The word holds only the low bits of a write's number. It starts at 0, whatever came before this device.
    gpu::WriteId& verified = context().verified;
    const gpu::WriteId progress = batch_ - static_cast<uint32_t>(batch_ - word(0));
    if (progress == batch_ && code.empty()) {
      verified = std::max(verified, batch_);
      return;
    }
    // An error that dropped no batch may have been in any upload since the last read.
    recover(progress == batch_ ? verified : std::max(verified, progress), progress);
    if (code == kInternalError.name) fail(kInternalError, "WebGPU reported an error: ", message);
    fail(kOutOfMemory, code.empty() ? "the GPU failed, most likely for lack of memory," : "out of GPU memory,",
         " which invalidated the tensors written since then; free some with dispose() or tw.scope(), and make those "
         "again");
  }

  DType dtype_;
  Dims shape_;
  gpu::DeferredChecks checks_;
  size_t first_element_;
  emscripten::val reply_;
  gpu::WriteId batch_;
};

}  // namespace

void upload(const View& source, const View& out) {
  const View stored = source.dtype() == DType::Int64 ? gpu::narrow_int64(source, Device::WebGpu) : source;
  // WebGPU copies whole words. CPU storage has slack at its end.
  const std::span<const std::byte> bytes(stored.bytes(), round_up(stored.numel() * item_size(stored.dtype()), 4));
  Stream& stream = context().stream;
  BufferStorage& storage = BufferStorage::of(out);
  if (bytes.size() > Stream::kMaxInlineBytes) return stream.flush_and_upload(storage.buffer_to_write(), bytes);
  const uint32_t offset = stream.add_data(bytes);
  stream.add(Opcode::Upload, {storage.buffer_to_write(), offset, bytes.size()});
}

void download(const View& source, const View& out) { BufferRead(source, true).take_into(out); }

std::unique_ptr<PendingRead> begin_download(const View& source) { return std::make_unique<BufferRead>(source, false); }

void deliver(PendingRead& read) { static_cast<BufferRead&>(read).deliver(); }

}  // namespace tw::webgpu
