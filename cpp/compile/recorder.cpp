#include "compile/recorder.h"

#include <cstring>

#include "compile/map_builder.h"
#include "core/override.h"

namespace tw::compile {
namespace {

using Role = Buffer::Role;

View all_of(const Ref<Storage>& storage) { return {storage, 0, {storage->count}, {1}}; }
View over(const View& view, const Ref<Buffer>& buffer) { return {buffer, view.offset, view.shape, view.strides}; }

Ref<Buffer> snapshot(const Storage& storage) {
  const auto buffer = make_ref<Buffer>(Role::Constant, storage);
  buffer->allocate();
  std::memcpy(buffer->bound->host(), storage.host(), storage.count * item_size(storage.dtype));
  return buffer;
}

/// Numbers reach an op as 0-d tensors. Turning them into constants of its expression frees inputs for fusion.
Map inline_scalars(const Map& map) {
  const Override unwatched(StorageWatcher::current, nullptr);
  MapBuilder builder(map.compute, map.out);
  const auto step_for = [&](int i) {
    const Buffer& buffer = Buffer::of(map.inputs[i]);
    if (buffer.role != Role::Constant || buffer.count != 1) return builder.input(map.inputs[i]);
    return builder.constant(host_scalar(all_of(buffer.bound)));
  };
  return builder.finish(builder.splice(map.expression, step_for).back());
}

}  // namespace

Recorder::Recorder(bool defers) : defers_(defers) { StorageWatcher::current = this; }
Recorder::~Recorder() { StorageWatcher::current = nullptr; }

void Recorder::made(const Storage& storage, Contents contents) {
  entries_[&storage] = {.is_internal = true, .varies = false, .contents = contents};
}

void Recorder::touched(const Storage& storage) {
  const auto found = entries_.find(&storage);
  if (found == entries_.end() || found->second.varies) return fall_back("reads a tensor's values");
  Entry& entry = found->second;
  if (entry.deferred_uses > 0) run_deferred();
  if (!capabilities(storage.device).has_host_memory) return;
  entry.buffer = nullptr;
  entry.was_touched = true;
}

void Recorder::fall_back(std::string_view reason) {
  if (fallback_reason.empty()) fallback_reason = reason;
  run_deferred();
}

Recorder::Entry& Recorder::entry_for(const Ref<Storage>& storage) {
  Entry& entry = entries_[storage.get()];
  if (entry.buffer) return entry;
  const Override unwatched(StorageWatcher::current, nullptr);
  if (entry.was_touched) {
    entry.buffer = snapshot(*storage);
  } else {
    entry.buffer = make_ref<Buffer>(entry.is_internal ? Role::Temporary : Role::Captured, *storage);
    entry.buffer->contents = entry.contents;
    if (!entry.is_internal) entry.buffer->bound = storage;
  }
  return entry;
}

void Recorder::make_writable(Entry& entry) {
  if (entry.buffer->role != Role::Constant) return;
  const Ref<Buffer> constant = std::exchange(entry.buffer, make_ref<Buffer>(Role::Temporary, *entry.buffer));
  commands.emplace_back(
      Map{Expression::identity(), compute_type(constant->dtype), {all_of(constant)}, all_of(entry.buffer)});
}

View Recorder::provided(const View& view) {
  Entry& entry = entries_[view.storage.get()];
  if (!entry.buffer) entry.buffer = make_ref<Buffer>(Role::Argument, *view.storage);
  return over(view, entry.buffer);
}

View Recorder::captured(const View& view) {
  const Ref<Buffer> buffer = entry_for(view.storage).buffer;
  // Commands cannot tell this tensor from an argument that shares its storage, so that argument becomes captured too.
  if (buffer->role == Role::Argument) {
    buffer->role = Role::Captured;
    buffer->bound = view.storage;
  }
  return over(view, buffer);
}

View Recorder::result(const View& view) {
  Entry& entry = entry_for(view.storage);
  if (entry.is_internal) {
    make_writable(entry);
    entry.buffer->role = Role::Result;
    entry.is_result = true;
  }
  return over(view, entry.buffer);
}

bool Recorder::has_escaped_tensors() const {
  return std::ranges::any_of(entries_, [](const auto& pair) {
    const auto& [storage, entry] = pair;
    return entry.is_internal && !entry.is_result && storage->use_count() > entry.deferred_uses;
  });
}

void Recorder::record(Command command) {
  bool varies = std::holds_alternative<Random>(command);
  for (const auto& [view, reads, writes] : uses_of(command)) {
    Entry& entry = entry_for(view->storage);
    if (writes && !reads && entry.is_internal && is_whole(*view)) {
      // A storage that is wholly overwritten becomes another buffer, so that most buffers have a single writer.
      entry.buffer = make_ref<Buffer>(Role::Temporary, *view->storage);
      entry.varies = false;
    } else if (writes) {
      make_writable(entry);
    }
    if (writes) entry.varies |= varies;
    varies |= reads && entry.varies;
    view->storage = entry.buffer;
  }
  if (const Map* map = std::get_if<Map>(&command)) command = inline_scalars(*map);
  commands.push_back(std::move(command));
}

bool Recorder::defer(Command command) {
  const Uses uses = uses_of(command);
  const bool is_transfer = std::holds_alternative<Transfer>(command);
  const bool is_deferrable = capabilities(device_of(command)).compiles_kernels && !is_transfer;
  const auto must_run_now = [&](const Use& use) {
    const Entry& entry = entries_[use.view->storage.get()];
    if (use.writes && !entry.is_internal) return true;
    return !is_deferrable && entry.deferred_uses > 0 &&
           (use.writes || !capabilities(use.view->device()).has_host_memory);
  };
  if (std::ranges::any_of(uses, must_run_now)) run_deferred();
  if (!defers_ || !is_deferrable) return false;
  for (const Use& use : uses) ++entries_[use.view->storage.get()].deferred_uses;
  deferred_.push_back(std::move(command));
  return true;
}

void Recorder::run_deferred() {
  if (!std::exchange(defers_, false)) return;
  for (auto& [storage, entry] : entries_) entry.deferred_uses = 0;
  for (const Command& command : std::exchange(deferred_, {})) {
    const Override unwatched(StorageWatcher::current, nullptr);
    pass_on(command);
  }
}

void Recorder::intercept(const Command& command) {
  if (fallback_reason.empty()) record(command);
  if (defers_ && defer(command)) return;
  const Override unwatched(StorageWatcher::current, nullptr);
  try {
    pass_on(command);
  } catch (...) {
    if (fallback_reason.empty()) fallback_reason = "catches an op's error";
    throw;
  }
}

}  // namespace tw::compile
