#pragma once

#include <unordered_map>

#include "compile/buffer.h"
#include "core/backend.h"

namespace tw::compile {

/// Records each command as it runs, with buffers in place of its storages. The recorder holds no reference to storage
/// that the traced call allocates, so that call needs no more memory than an eager one.
class Recorder final : Interceptor, StorageWatcher {
 public:
  /// With `defers`, a GPU's commands are held back until something needs their results, so that a warm-up compiles
  /// shaders without waiting for them.
  explicit Recorder(bool defers);
  ~Recorder() override;

  // Each of these three returns the view over its buffer.

  /// An argument, or its gradient: each call provides its own.
  View provided(const View& view);
  /// A captured tensor: every call uses the same storage.
  View captured(const View& view);
  /// A result, which outlives the call.
  View result(const View& view);

  /// Whether any storage that the call allocated is still alive, other than its results.
  bool has_escaped_tensors() const;
  void run_deferred();
  void fall_back(std::string_view reason);

  Commands commands;
  std::string fallback_reason;

 private:
  struct Entry {
    Ref<Buffer> buffer;        ///< Empty until a command needs one.
    bool is_internal = false;  ///< Whether the traced call allocated it.
    /// Whether its values depend on anything but the function's own constants.
    bool varies = true;
    /// Whether host code may have written it directly since the last command did.
    bool was_touched = false;
    bool is_result = false;
    Contents contents = Contents::Undefined;
    int deferred_uses = 0;
  };

  void intercept(const Command& command) override;
  void made(const Storage& storage, Contents contents) override;
  void touched(const Storage& storage) override;
  void aliased(const Storage& /*alias*/) override { fall_back("views a tensor as another dtype"); }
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

}  // namespace tw::compile
