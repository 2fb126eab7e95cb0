#pragma once

#include <memory>

#include "core/commands.h"

namespace tw {

/// A copy to the CPU that is under way.
class PendingRead {
 public:
  virtual ~PendingRead() = default;
  virtual bool ready() = 0;
  /// The contiguous CPU copy, once `ready`.
  virtual View take() = 0;
};

/// What a back end can do. Code outside the back ends asks this, and never infers it from which device it is.
struct Capabilities {
  /// Whether storage lies in the module's own memory, where plain code can address it.
  bool has_host_memory;
  bool has_float64;
  /// The bits that an int64 element keeps: 64 or 32.
  int integer_bits;
  /// The most inputs of one `Map`.
  int max_map_inputs;
  /// The most entries in one segment of `ReduceSegments`. Longer segments are reduced in several passes.
  int max_segment_length;
  /// Whether a failed `Require` is reported by the next read, and not at once.
  bool defers_errors;
  /// Whether kernels are compiled at run time, so that `prepare` has work to do.
  bool compiles_kernels;
  /// Whether `Scatter` can write to any view, at the cost of only the elements that it writes.
  bool scatters_in_place;
};

/// What a back end keeps from one run of a compiled program's command, to spend less on the next.
class ReplayMemo {
 public:
  virtual ~ReplayMemo() = default;
};

/// A device: its memory, and its implementation of each command.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Capabilities capabilities() const = 0;
  virtual Ref<Storage> allocate(DType dtype, int64_t count, Contents contents) = 0;
  /// Starts copying a contiguous view to the CPU. Later writes to it do not affect the copy.
  virtual std::unique_ptr<PendingRead> begin_read(const View& source) = 0;
  /// Visits the command with the back end's overloads. Ops reach this through `dispatch`.
  virtual void execute(const Command& command) = 0;
  /// The same for a command that recurs with this `memo`, changing only its views' storages and offsets, or its seed.
  virtual void replay(const Command& command, std::unique_ptr<ReplayMemo>& /*memo*/) { execute(command); }

  /// Whether memory that holds one dtype can also be read and written as the other, as its bytes would be on the CPU.
  virtual bool can_alias(DType /*a*/, DType /*b*/) const { return false; }

  /// Starts compiling the code that a command needs, and computes nothing.
  virtual void prepare(const Command& /*command*/) {}
  /// Whether all such compiling has finished.
  virtual bool is_prepared() { return true; }
  /// The bytes of freed storage that the back end keeps for reuse.
  virtual int64_t pooled_bytes() const { return 0; }
  /// Runs `work`, whose last write is to `out`, and blocks until it is done. Gives the milliseconds that the device
  /// spent on it, if it has a clock of its own.
  virtual std::optional<double> time(const std::function<void()>& work, const View& /*out*/) {
    work();
    return std::nullopt;
  }
};

/// Makes a device available, or with null, unavailable. The back end must outlive its tensors.
void install_backend(Device device, Backend* backend);

bool is_installed(Device device);
Backend& backend(Device device);
inline Capabilities capabilities(Device device) { return backend(device).capabilities(); }
/// Whether every installed back end has compiled the kernels that it was asked to prepare.
bool are_backends_prepared();

/// The device that runs a command. The CPU back end knows no other device, so it runs only the commands whose operands
/// are all on the CPU; a transfer in either direction belongs to the other device.
Device device_of(const Command& command);

/// While an interceptor exists, it receives every dispatched command, ahead of older interceptors. The tracer and the
/// profiler are interceptors.
class Interceptor {
 public:
  Interceptor();
  Interceptor(const Interceptor&) = delete;
  Interceptor& operator=(const Interceptor&) = delete;
  virtual ~Interceptor();

  virtual void intercept(const Command& command) = 0;

 protected:
  /// Hands a command to the next interceptor or to the back end. If they decompose it, this interceptor does not see
  /// the parts.
  void pass_on(const Command& command) const;

 private:
  Interceptor* outer_;
};

/// The one way to run a command. A command with an empty output is skipped. A compiled program passes a `memo`.
void dispatch(const Command& command, std::unique_ptr<ReplayMemo>* memo = nullptr);

/// Copies between views on one device, converting dtypes and broadcasting `source`.
void copy(const View& source, const View& out);

}  // namespace tw
