// Work reaches WebGPU as batches of instructions in wasm memory, which js/webgpu/interpreter.ts executes. A batch is
// one call into JavaScript and one submit, and its neighbouring dispatches share a compute pass.
#pragma once

#include <emscripten/val.h>

#include <span>
#include <vector>

#include "backend/gpu/write_log.h"

namespace tw::webgpu {

/// Names a GPUBuffer. No number is used twice, and 0 is for one that is lent (see external.h).
using BufferId = uint32_t;

/// An instruction is its opcode and then these operands, a word each.
enum class Opcode : uint8_t {
  CreateBuffer,     ///< buffer, bytes
  DestroyBuffer,    ///< buffer
  Clear,            ///< buffer, bytes
  Upload,           ///< buffer, offset in the batch's data, bytes
  Copy,             ///< source, offset in it, destination, bytes
  CreatePipeline,   ///< slot, bindings, mask of those written, whether in the background, name (text), WGSL (text)
  CreateBindGroup,  ///< slot, bindings, mask of those written, and each buffer
  Dispatch,         ///< pipeline, bind group, offset of the uniforms in the batch's data, workgroups in x, y and z
  Recover,          ///< Says that the errors so far have been dealt with.
  StartTimer,       ///< Has the compute passes from here on timed.
  StopTimer,        ///< buffer, for the times at which each began and ended
};

/// The writes to every device that there has been, since storage can outlive its device.
gpu::WriteLog& writes();

/// Bytes of a buffer to read. The offset and the size are multiples of 4.
struct Range {
  BufferId buffer;
  uint32_t offset;
  uint32_t bytes;
};

/// One error makes WebGPU drop a whole batch, and says so only later. So each batch ends by advancing a *progress* word
/// on the GPU from the previous batch's last write to its own. A dropped batch breaks that chain, and every read
/// brings the word back.
class Stream {
 public:
  /// The most that `add_data` takes.
  static constexpr size_t kMaxInlineBytes = 16 << 10;

  /// `host` is the `Host` of js/webgpu/host.ts.
  explicit Stream(emscripten::val host);

  void add(Opcode opcode, std::initializer_list<uint32_t> operands);
  /// Appends to the last instruction.
  void add_operand(uint32_t word) { words_.push_back(word); }
  /// Appends a length, and then the bytes in whole words.
  void add_text(std::string_view text);
  /// Gives the offset of a copy of the bytes, which is valid for the next instruction.
  uint32_t add_data(std::span<const std::byte> bytes);
  /// Notes that a dispatch has been added, and submits the batch if it has enough of them.
  void end_dispatch();

  /// Submits the batch, if it has anything in it.
  void flush();
  /// Submits the batch, and then fills the start of a buffer with a whole number of words.
  void flush_and_upload(BufferId buffer, std::span<const std::byte> bytes);
  /// Submits the batch, and reads the progress word followed by the ranges. Gives the host's `Read`.
  emscripten::val flush_and_read(std::span<const Range> ranges, bool blocks);
  /// Mends the chain of batches, given the write at which the progress word stopped.
  void resume_from(gpu::WriteId progress);

  const emscripten::val& host() const { return host_; }

 private:
  template <class... Extras>
  emscripten::val send(const char* method, const Extras&... extras);

  emscripten::val host_;
  std::vector<uint32_t> words_;
  std::vector<std::byte> data_;
  /// What the progress word holds if no batch has been dropped.
  gpu::WriteId progress_ = 0;
  int dispatches_ = 0;
  int batch_dispatches_;
};

}  // namespace tw::webgpu
