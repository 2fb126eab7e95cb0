#pragma once

#include <unordered_map>

#include "compile/buffer.h"
#include "core/backend.h"

namespace tw::program {

/// Lets commands run, and copies them with buffers in place of their storages. It keeps no storage alive that was made
/// while it exists, so a traced call needs no more memory than an eager one.
class Recorder final : Interceptor, StorageWatcher {
 public:
  /// With `defers`, the GPU's commands wait until something needs them to have run.
  explicit Recorder(bool defers);
  ~Recorder() override;

  /// A view from outside, which each call provides anew.
  View provided(const View& view);
  /// One that every call is to find in the same place.
  View captured(const View& view);
  /// One that outlives the call.
  View result(const View& view);

  /// Whether anything made since the start is still alive, other than results.
  bool has_survivors() const;
  void run_deferred();
  void give_up(std::string_view reason);

  Commands commands;
  std::string_view obstacle;

 private:
  struct Entry {
    Ref<Buffer> buffer;  ///< Empty until a command needs one.
    bool is_internal = false;
    /// Whether it derives from anything but the function's own constants.
    bool varies = true;
    /// Whether plain code may have written it since any command did.
    bool was_touched = false;
    bool is_result = false;
    Contents contents = Contents::Undefined;
    int deferred_uses = 0;
  };

  void intercept(const Command& command) override;
  void made(const Storage& storage, Contents contents) override;
  void touched(const Storage& storage) override;
  void freed(const Storage& storage) override { entries_.erase(&storage); }

  void record(Command command);
  bool defer(Command command);
  Entry& entry_for(const Ref<Storage>& storage);
  /// Makes the buffer of an internal storage one that commands may write, with the same elements.
  void make_writable(Entry& entry);

  std::unordered_map<const Storage*, Entry> entries_;
  bool defers_;
  Commands deferred_;
};

}  // namespace tw::program
