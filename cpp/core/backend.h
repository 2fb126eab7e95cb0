#pragma once

#include <memory>

#include "core/commands.h"

namespace tw {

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
  /// Visits the command with the back end's overloads. Ops reach this through `dispatch`.
  virtual void execute(const Command& command) = 0;

  /// Starts compiling the code that a command needs, and computes nothing.
  virtual void prepare(const Command& /*command*/) {}
  /// Whether all such compiling has finished.
  virtual bool is_prepared() { return true; }
  /// Blocks until the commands that write `view` have run.
  virtual void wait_for(const View& /*view*/) {}
};

/// Makes a device available, or with null, unavailable. The back end must outlive its tensors.
void install_backend(Device device, Backend* backend);

bool is_installed(Device device);
Backend& backend(Device device);

/// What a command writes, or for `Require`, examines.
const View& subject(const Command& command);
/// The back end that runs a command.
Backend& executor(const Command& command);

/// Takes each command that is dispatched while it exists, ahead of older interceptors. Tracing and profiling do this.
class Interceptor {
 public:
  Interceptor();
  Interceptor(const Interceptor&) = delete;
  Interceptor& operator=(const Interceptor&) = delete;
  virtual ~Interceptor();

  virtual void intercept(const Command& command) = 0;

 protected:
  /// Hands a command to the next interceptor or the back end. The commands that those make of it do not come back here.
  void pass_on(const Command& command) const;

 private:
  Interceptor* outer_;
};

/// The one way to run a command.
void dispatch(const Command& command);

/// Copies between views on one device, converting dtypes and broadcasting `source`.
void copy(const View& source, const View& out);

}  // namespace tw
