#include "compile/rewriter.h"

namespace tw::compile {

void Rewriter::run(Commands& commands, const std::function<void(Command&, Rewriter&)>& rewrite) {
  Rewriter rewriter;
  rewriter.emitted_.reserve(commands.size());  // A command is kilobytes long, and slow to move.
  // Buffers are known by their addresses, so none may be freed, and its address reused, before the end.
  for (Command& command : commands) rewriter.count(command, 1);
  for (Command command : commands) {
    rewriter.count(command, -1);
    rewrite(command, rewriter);
  }
  commands.clear();
  for (std::optional<Command>& command : rewriter.emitted_) {
    if (command) commands.push_back(std::move(*command));
  }
}

void Rewriter::count(Command& command, int change) {
  for (const auto& [view, reads, writes] : uses_of(command)) {
    Usage& usage = usage_[view->storage.get()];
    usage.reads += reads ? change : 0;
    usage.writes += writes ? change : 0;
  }
}

void Rewriter::emit(Command command) {
  count(command, 1);
  for (const Use& use : uses_of(command)) {
    if (use.writes) usage_[use.view->storage.get()].last_writer = static_cast<int>(emitted_.size());
  }
  emitted_.emplace_back(std::move(command));
}

bool Rewriter::is_only_write(const View& out) const {
  return Buffer::of(out).role == Buffer::Role::Temporary && is_whole(out) && usage_.at(out.storage.get()).writes == 0;
}

Command* Rewriter::producer(const View& view, const Map& consumer) {
  const Buffer& buffer = Buffer::of(view);
  const auto [reads, writes, writer] = usage_[&buffer];
  if (buffer.role != Buffer::Role::Temporary || reads > 0 || writes != 1 || writer < 0 || !is_whole(view))
    return nullptr;
  // An invariant value is computed once. Merged into a consumer that is not invariant, it would be computed in each
  // call.
  if (view.storage == consumer.out.storage || buffer.is_invariant != Buffer::of(consumer.out).is_invariant)
    return nullptr;
  const auto is_another_view = [&](const View& each) {
    return each.storage == view.storage && !each.same_elements(view);
  };
  if (std::ranges::any_of(consumer.inputs, is_another_view)) return nullptr;

  std::optional<Command>& command = emitted_[writer];
  if (!command) return nullptr;
  const auto can_move = [&](const Use& use) {
    return use.writes ? is_whole(*use.view) : usage_[use.view->storage.get()].last_writer < writer;
  };
  return std::ranges::all_of(uses_of(*command), can_move) ? &*command : nullptr;
}

void Rewriter::drop_producer(const View& view) {
  std::optional<Command>& command = emitted_[usage_[view.storage.get()].last_writer];
  if (command) count(*command, -1);
  command.reset();
}

std::optional<View> reindexed(const View& view, const View& from, const View& to) {
  const Dims order = to.memory_order();
  const std::optional<View> ordered = view.permute(from.memory_order()).reshape(to.permute(order).shape);
  if (!ordered) return std::nullopt;
  Dims inverse = order;
  for (int d = 0; d < order.size(); ++d) inverse[order[d]] = d;
  return ordered->permute(inverse);
}

}  // namespace tw::compile
