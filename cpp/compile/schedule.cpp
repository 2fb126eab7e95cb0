#include "compile/schedule.h"

#include <cstring>
#include <map>
#include <unordered_map>

namespace tw::compile {
namespace {

using Role = Buffer::Role;

/// A cache line, so that threads writing neighbouring buffers share none.
constexpr int64_t kAlignment = 64;

int64_t bytes_of(const Storage& storage) { return storage.count * item_size(storage.dtype); }

/// Part of the arena.
class ArenaSlice final : public Storage {
 public:
  ArenaSlice(const Buffer& buffer, const Storage& arena, int64_t place)
      : Storage(Device::Cpu, buffer.dtype, buffer.count, 0) {
    host_ = arena.host() + (-reinterpret_cast<uintptr_t>(arena.host()) % kAlignment) + place;
    if (buffer.contents == Contents::Zeros) std::memset(host_, 0, bytes_of(buffer));
  }
};

}  // namespace

Schedule::Schedule(Commands commands) : commands_(std::move(commands)), steps_(commands_.size()) {
  struct LiveRange {
    size_t index;
    size_t last_step;
  };
  std::unordered_map<Buffer*, LiveRange> live_ranges;
  for (size_t i = 0; i < commands_.size(); ++i) {
    if (const auto* random = std::get_if<Random>(&commands_[i])) steps_[i].draw = random->draw;
    for (const auto& [view, reads, writes] : uses_of(commands_[i])) {
      Buffer* buffer = &Buffer::of(*view);
      const auto [range, is_new] = live_ranges.try_emplace(buffer, LiveRange{buffers_.size(), i});
      if (is_new) buffers_.emplace_back(buffer, false);
      const Role role = buffer->role;
      if (is_new && (role == Role::Temporary || role == Role::Result || (role == Role::Folded && writes))) {
        steps_[i].allocations.push_back({buffer, -1});
      }
      range->second.last_step = i;
      buffers_[range->second.index].second |= writes;
      steps_[i].bindings.push_back({view, buffer, view->offset});
    }
  }
  for (const auto& [buffer, is_written] : buffers_) {
    if (buffer->role == Role::Temporary) steps_[live_ranges[buffer.get()].last_step].releases.push_back(buffer.get());
  }
  plan_arena();
  release();
}

// First fit, in order of allocation.
void Schedule::plan_arena() {
  std::map<int64_t, const Buffer*> occupants;  // By place.
  std::unordered_map<const Buffer*, int64_t> offsets;
  const auto padded_size = [](const Buffer* buffer) { return round_up(bytes_of(*buffer) + 1, kAlignment); };
  for (Step& step : steps_) {
    for (auto& [buffer, place] : step.allocations) {
      if (buffer->role != Role::Temporary || !capabilities(buffer->device).has_host_memory) continue;
      place = 0;
      for (const auto& [start, occupant] : occupants) {
        if (start - place >= padded_size(buffer)) break;
        place = start + padded_size(occupant);
      }
      occupants[offsets[buffer] = place] = buffer;
      arena_bytes_ = std::max(arena_bytes_, place + padded_size(buffer));
    }
    for (const Buffer* buffer : step.releases) {
      if (const auto found = offsets.find(buffer); found != offsets.end()) occupants.erase(found->second);
    }
  }
}

void Schedule::run(uint64_t seed, uint64_t first_draw) {
  const View arena = View::empty({(arena_bytes_ + kAlignment) / 8}, DType::Int64, Device::Cpu);
  try {
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (auto* random = std::get_if<Random>(&commands_[i])) {
        random->seed = seed;
        random->draw = first_draw + steps_[i].draw;
      }
      run_step(i, arena.storage);
    }
  } catch (...) {
    release();
    throw;
  }
}

void Schedule::run_step(size_t index, const Ref<Storage>& arena) {
  Step& step = steps_[index];
  for (const auto& [buffer, place] : step.allocations) {
    place < 0 ? buffer->allocate() : void(buffer->bound = make_ref<ArenaSlice>(*buffer, *arena, place));
  }
  for (const auto& [view, buffer, offset] : step.bindings) {
    view->storage = buffer->bound;
    view->offset = offset + buffer->shift;
  }
  dispatch(commands_[index], &step.memo);
  for (const Binding& binding : step.bindings) binding.view->storage = nullptr;
  for (Buffer* buffer : step.releases) buffer->bound = nullptr;
}

void Schedule::release() {
  for (const Step& step : steps_) {
    for (const Binding& binding : step.bindings) binding.view->storage = nullptr;
    for (Buffer* buffer : step.releases) buffer->bound = nullptr;
  }
}

// The commands are prepared on placeholder storage, which on a GPU takes no memory until something is drawn.
void Schedule::prepare() const {
  std::unordered_map<const Buffer*, Ref<Storage>> placeholders;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const std::vector<Binding>& bindings = steps_[i].bindings;
    Backend& device = backend(bindings.back().buffer->device);
    if (!device.capabilities().compiles_kernels || std::holds_alternative<Transfer>(commands_[i])) continue;
    for (const auto& [view, buffer, offset] : bindings) {
      Ref<Storage>& placeholder = placeholders[buffer];
      if (!placeholder) placeholder = View::zeros({buffer->count}, buffer->dtype, buffer->device).storage;
      view->storage = placeholder;
      view->offset = offset;
    }
    const Command command = commands_[i];
    for (const Binding& binding : bindings) binding.view->storage = nullptr;
    device.prepare(command);
    for (const Use& use : uses_of(command)) {
      if (use.writes) use.view->storage->mark_written();
    }
  }
}

}  // namespace tw::compile
