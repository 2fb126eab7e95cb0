#pragma once

#include <unordered_map>

#include "compile/vmap.h"

namespace tw::compile {

/// The examples of one call of `vmap`. It lasts as long as that call's graph, which saves placeholders.
class Batch final : public RefCounted {
 public:
  Batch(int64_t size, Randomness randomness);
  ~Batch() override;

  /// One example of `all`, whose first dimension counts them, over a new placeholder.
  View add(const View& all, bool is_writable);
  /// Gives each example its own copy of a storage that they have shared so far, with or without its elements.
  void separate(Storage& storage, std::optional<Contents> contents);

  /// Whether the examples have different elements in this storage, so that it is a placeholder.
  bool varies(const Storage& storage) const { return examples_.contains(&storage.owner()); }
  bool is_writable(const Storage& placeholder) const { return examples_.at(&placeholder.owner()).is_writable; }
  /// The view in all the examples, which a new first dimension counts. Its stride is 0 if they share the elements.
  View lift(const View& view) const;

  /// Frees the examples of the placeholders that nothing else refers to.
  void sweep();
  /// Whether anything still refers to a placeholder.
  bool is_referred_to();

  /// Whether a node was recorded while this batch was active.
  bool recorded(const Node& node) const;

  const int64_t size;
  const Randomness randomness;

 private:
  friend class ActiveBatch;

  /// Where a placeholder's elements really are: example i starts at `offset + i * stride` in `storage`.
  struct Examples {
    Ref<Storage> placeholder;
    Ref<Storage> storage;
    int64_t offset;
    int64_t stride;
    bool is_writable;
    uint32_t version = 0;  ///< That of `storage`, when the batch was last active.
  };

  std::unordered_map<const Storage*, Examples> examples_;
  size_t added_since_sweep_ = 0;
  /// The nodes' sequence numbers in each span of activity: after the first, up to and including the second.
  std::vector<std::pair<uint64_t, uint64_t>> spans_;
};

/// While this exists, commands on the batch's placeholders run on all its examples.
class ActiveBatch final : Interceptor, StorageWatcher {
 public:
  explicit ActiveBatch(Batch& batch);
  ~ActiveBatch() override;

 private:
  void intercept(const Command& command) override;
  void made(const Storage& storage, Contents contents) override;
  void touched(const Storage& storage) override;
  void freed(const Storage& storage) override;
  void aliased(const Storage& alias) override;

  bool varies(const Command& command) const;
  void prepare_to_write(const Use& use);

  Batch& batch_;
  StorageWatcher* outer_watcher_;
  /// The storages made while this was active, with their contents unless host code may have changed those.
  std::unordered_map<const Storage*, std::optional<Contents>> own_;
  bool is_rewriting_ = false;
};

/// Dispatches a command whose views have all been lifted, as commands that the back ends take.
void dispatch_lifted(Command command, int64_t size);

}  // namespace tw::compile
