#include "compile/vmap_batch.h"

#include <unordered_set>

#include "compile/buffer.h"
#include "core/override.h"

namespace tw::compile {
namespace {

std::unordered_set<Batch*> live_batches;
int active_batches = 0;

/// A sweep looks at every placeholder, so it waits until one in this many is new.
constexpr size_t kSweepInterval = 32;

}  // namespace

bool is_batching() { return active_batches > 0; }

Batch::Batch(int64_t size, Randomness randomness) : size(size), randomness(randomness) { live_batches.insert(this); }
Batch::~Batch() { live_batches.erase(this); }

View Batch::add(const View& all, bool is_writable) {
  View example{nullptr, 0, all.shape.from(1), all.strides.from(1)};
  int64_t extent = 1;
  for (int d = 0; d < example.rank(); ++d) extent += (example.shape[d] - 1) * example.strides[d];
  example.storage = View::empty({example.numel() == 0 ? 0 : extent}, all.dtype(), all.device()).storage;
  examples_[example.storage.get()] = {example.storage, all.storage, all.offset, all.strides[0],
                                      is_writable && !all.overlaps_itself()};
  return example;
}

void Batch::separate(Storage& storage, std::optional<Contents> contents) {
  if (++added_since_sweep_ * kSweepInterval >= examples_.size()) sweep();
  const Dims shape{size, storage.count};
  const View all = contents == Contents::Zeros ? View::zeros(shape, storage.dtype, storage.device)
                                               : View::empty(shape, storage.dtype, storage.device);
  if (!contents) copy({Ref(&storage), 0, {storage.count}, {1}}, all);
  examples_[&storage] = {Ref(&storage), all.storage, 0, storage.count, true};
}

View Batch::lift(const View& view) const {
  View all{view.storage, view.offset, Dims{size} + view.shape, Dims{0} + view.strides};
  const auto found = examples_.find(&view.storage->owner());
  if (found == examples_.end()) return all;
  const Examples& examples = found->second;
  const auto in_elements = [&](int64_t count) {
    const int64_t bytes = count * item_size(examples.storage->dtype);
    check(bytes % item_size(view.dtype()) == 0, kShapeMismatch,
          "under vmap, the examples are not aligned for a view as ", view.dtype(), "; clone() them first");
    return bytes / item_size(view.dtype());
  };
  all.storage = view.dtype() == examples.storage->dtype ? examples.storage : alias_of(*examples.storage, view.dtype());
  all.offset += in_elements(examples.offset);
  all.strides[0] = in_elements(examples.stride);
  return all;
}

void Batch::sweep() {
  added_since_sweep_ = 0;
  std::erase_if(examples_, [](const auto& entry) { return entry.second.placeholder->use_count() == 1; });
}

bool Batch::is_referred_to() {
  // A batch that ran inside this one keeps its examples in this one's placeholders, until it is swept in its turn.
  for (bool has_freed = true; has_freed && !examples_.empty();) {
    has_freed = false;
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): any order reaches the same fixed point.
    for (Batch* batch : live_batches) {
      const size_t before = batch->examples_.size();
      batch->sweep();
      has_freed |= batch->examples_.size() < before;
    }
  }
  return !examples_.empty();
}

bool Batch::recorded(const Node& node) const {
  return std::ranges::any_of(
      spans_, [&](const auto& span) { return span.first < node.sequence() && node.sequence() <= span.second; });
}

ActiveBatch::ActiveBatch(Batch& batch) : batch_(batch), outer_watcher_(StorageWatcher::current) {
  StorageWatcher::current = this;
  ++active_batches;
  batch.spans_.emplace_back(Node::last_sequence(), UINT64_MAX);
  // The graph saved placeholders, and must notice if an input or a result has since been changed in place.
  for (auto& [key, examples] : batch.examples_) {
    if (examples.storage->version() != examples.version) examples.placeholder->mark_written();
  }
}

ActiveBatch::~ActiveBatch() {
  for (auto& [key, examples] : batch_.examples_) examples.version = examples.storage->version();
  batch_.spans_.back().second = Node::last_sequence();
  --active_batches;
  StorageWatcher::current = outer_watcher_;
}

void ActiveBatch::made(const Storage& storage, Contents contents) {
  own_[&storage] = contents;
  if (outer_watcher_ != nullptr) outer_watcher_->made(storage, contents);
}

void ActiveBatch::touched(const Storage& storage) {
  check(!batch_.varies(storage), kInvalidArgument,
        "under vmap, a tensor's values cannot be read, nor decide a shape, since each example has its own");
  if (const auto found = own_.find(&storage.owner()); found != own_.end()) found->second.reset();
  if (outer_watcher_ != nullptr) outer_watcher_->touched(storage);
}

void ActiveBatch::freed(const Storage& storage) {
  own_.erase(&storage);
  if (outer_watcher_ != nullptr) outer_watcher_->freed(storage);
}

void ActiveBatch::aliased(const Storage& alias) {
  if (outer_watcher_ != nullptr) outer_watcher_->aliased(alias);
}

bool ActiveBatch::varies(const Command& command) const {
  if (std::holds_alternative<Random>(command)) {
    check(batch_.randomness != Randomness::Error, kInvalidArgument,
          "random numbers under vmap need { randomness: 'same' } or { randomness: 'different' }");
    return batch_.randomness == Randomness::Different;
  }
  return std::ranges::any_of(uses_of(command), [&](const Use& use) { return batch_.varies(*use.view->storage); });
}

void ActiveBatch::prepare_to_write(const Use& use) {
  Storage& storage = use.view->storage->owner();
  if (batch_.varies(storage)) {
    return check(batch_.is_writable(storage), kInvalidArgument,
                 "under vmap, an input that requires a gradient or is expanded cannot be changed in place");
  }
  const auto found = own_.find(&storage);
  check(found != own_.end(), kInvalidArgument,
        "under vmap, a tensor that all the examples share cannot be changed in place with the values of one");
  const bool is_overwritten = !use.reads && use.view->storage.get() == &storage && is_whole(*use.view);
  const std::optional<Contents> untouched = storage.version() == 0 ? found->second : std::nullopt;
  batch_.separate(storage, is_overwritten ? Contents::Undefined : untouched);
}

void ActiveBatch::intercept(const Command& command) {
  if (is_rewriting_ || !varies(command)) {
    const Override unwatched(StorageWatcher::current, outer_watcher_);
    return pass_on(command);
  }
  const Override rewriting(is_rewriting_, true);
  // Reads come first among the uses, so they are lifted while the examples still share what they are about to write.
  Command lifted = command;
  for (const Use& use : uses_of(lifted)) {
    if (use.writes) prepare_to_write(use);
    *use.view = batch_.lift(*use.view);
  }
  if (batch_.size > 0) dispatch_lifted(std::move(lifted), batch_.size);
}

}  // namespace tw::compile
