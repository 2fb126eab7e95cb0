#pragma once

#include <memory>

#include "core/commands.h"

namespace tw {

enum class Contents : uint8_t { Undefined, Zeros };

/// A copy to the CPU that is under way.
class PendingRead {
 public:
  virtual ~PendingRead() = default;
  virtual bool ready() = 0;
  /// The contiguous CPU copy. Blocks unless `ready`.
  virtual View take() = 0;
};

/// A device: its memory, and its implementation of each command.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Ref<Storage> allocate(DType dtype, int64_t count, Contents contents) = 0;
  /// Starts copying a contiguous view to the CPU. Later writes to it do not affect the copy.
  virtual std::unique_ptr<PendingRead> begin_read(const View& source) = 0;
  /// Visits the command with the back end's overloads. Only `dispatch` calls this.
  virtual void execute(const Command& command) = 0;
};

/// Makes a device available, or with null, unavailable. The back end must outlive its tensors.
void install_backend(Device device, Backend* backend);

Backend& backend(Device device);

/// The one way to run a command, and so the place for tracing and profiling to attach.
void dispatch(const Command& command);

/// Copies between views on one device, converting dtypes and broadcasting `source`.
void copy(const View& source, const View& out);

}  // namespace tw
