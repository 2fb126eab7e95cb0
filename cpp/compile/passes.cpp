#include "compile/passes.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/backend.h"

namespace tw::compile {
namespace {

using Role = Buffer::Role;

void remove_dead_code(Commands& commands) {
  std::unordered_set<const Storage*> needed;
  Commands live;
  live.reserve(commands.size());
  for (Command& command : std::views::reverse(commands)) {
    const Uses uses = uses_of(command);
    const auto matters = [&](const Use& use) {
      const Buffer& buffer = Buffer::of(*use.view);
      return use.writes && (buffer.role != Role::Temporary || needed.contains(&buffer));
    };
    if (!std::holds_alternative<Require>(command) && std::ranges::none_of(uses, matters)) continue;
    for (const Use& use : uses) {
      if (use.reads) needed.insert(use.view->storage.get());
    }
    live.push_back(std::move(command));
  }
  commands.assign(std::move_iterator(live.rbegin()), std::move_iterator(live.rend()));
}

/// Whether a command's outputs are larger than its inputs by the size of a weight, as when it widens one. Folding it
/// would hold that memory for as long as the program lives.
bool inflates(Command& command) {
  constexpr int64_t kWeightBytes = 256 << 10;
  int64_t growth = 0;
  for (const auto& [view, reads, writes] : uses_of(command)) {
    const int64_t bytes = std::min(view->numel(), view->storage->count) * item_size(view->dtype());
    growth += (writes ? bytes : 0) - (reads ? bytes : 0);
  }
  return growth > kWeightBytes;
}

bool can_fold(Command& command) {
  // An immediate check is folded along with the command that relies on it. A deferred check must report in every call.
  const bool reports_later = std::holds_alternative<Require>(command) && capabilities(device_of(command)).defers_errors;
  return !std::holds_alternative<Random>(command) && !reports_later && !inflates(command) &&
         std::ranges::all_of(uses_of(command), [](const Use& use) { return Buffer::of(*use.view).is_invariant; });
}

void mark_weights(Command& command) {
  if (auto* gemm = std::get_if<Gemm>(&command)) {
    // A matrix that is broadcast over a batch is not cached, because packing would repeat it for each item.
    gemm->b_is_weight |= Buffer::of(gemm->b).is_invariant && !gemm->b.overlaps_itself();
  } else if (auto* convolution = std::get_if<Convolution>(&command)) {
    convolution->weight_is_fixed = Buffer::of(convolution->weight).is_invariant;
  }
}

Optimised fold_constants(Commands commands) {
  Optimised parts;
  parts.body.reserve(commands.size());
  for (Command& command : commands) {
    if (can_fold(command)) {
      parts.prologue.push_back(std::move(command));
      continue;
    }
    for (const Use& use : uses_of(command)) {
      Buffer& buffer = Buffer::of(*use.view);
      if (buffer.is_invariant && buffer.role == Role::Temporary) buffer.role = Role::Folded;
    }
    mark_weights(command);
    parts.body.push_back(std::move(command));
  }
  return parts;
}

}  // namespace

void find_invariant_buffers(Commands& commands) {
  std::unordered_map<const Buffer*, int> last_write;
  for (int i = 0; i < std::ssize(commands); ++i) {
    for (const Use& use : uses_of(commands[i])) {
      Buffer& buffer = Buffer::of(*use.view);
      int& last = last_write.try_emplace(&buffer, -1).first->second;
      if (use.writes) last = i;
      const bool is_held = buffer.role == Role::Captured || buffer.role == Role::Constant;
      buffer.is_invariant = last < 0 ? is_held : buffer.role == Role::Temporary;
    }
  }
  // If a command cannot be constant-folded, its outputs are not invariant. Nor is an input that a later command
  // overwrites, since folding would move that write ahead of this read.
  for (bool changed = true; std::exchange(changed, false);) {
    for (int i = 0; i < std::ssize(commands); ++i) {
      if (can_fold(commands[i])) continue;
      for (const Use& use : uses_of(commands[i])) {
        Buffer& buffer = Buffer::of(*use.view);
        if (last_write[&buffer] >= i) changed |= std::exchange(buffer.is_invariant, false);
      }
    }
  }
}

Optimised optimise(Commands commands) {
  remove_dead_code(commands);
  // Epilogues go first, while a residual is still a plain addition, and again for activations that were several ops.
  for (const auto pass : {fuse_epilogues, fuse_maps, fuse_epilogues, prefer_channels_last}) {
    find_invariant_buffers(commands);
    pass(commands);
  }
  find_invariant_buffers(commands);
  return fold_constants(std::move(commands));
}

}  // namespace tw::compile
