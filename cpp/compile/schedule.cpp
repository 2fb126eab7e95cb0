#include "compile/schedule.h"

#include <cstring>
#include <map>
#include <unordered_map>

#include "core/backend.h"

namespace tw::program {
namespace {

using Role = Buffer::Role;

/// A cache line, so that threads writing neighbouring buffers share none.
constexpr int64_t kAlignment = 64;

int64_t bytes_of(const Storage& storage) { return storage.count * item_size(storage.dtype); }

/// Part of the arena.
class Window final : public Storage {
 public:
  Window(const Buffer& buffer, const Storage& arena, int64_t place)
      : Storage(Device::Cpu, buffer.dtype, buffer.count, 0) {
    host_ = arena.host() + (-reinterpret_cast<uintptr_t>(arena.host()) % kAlignment) + place;
    if (buffer.contents == Contents::Zeros) std::memset(host_, 0, bytes_of(buffer));
  }
};

}  // namespace

Schedule::Schedule(Commands commands) : commands_(std::move(commands)), steps_(commands_.size()) {
  struct Life {
    size_t index;
    size_t last_step;
  };
  std::unordered_map<Buffer*, Life> lives;
  for (size_t i = 0; i < commands_.size(); ++i) {
    if (const auto* random = std::get_if<Random>(&commands_[i])) steps_[i].draw = random->draw;
    for (const auto& [view, reads, writes] : uses_of(commands_[i])) {
      Buffer* buffer = &Buffer::of(*view);
      const auto [life, is_new] = lives.try_emplace(buffer, Life{buffers_.size(), i});
      if (is_new) buffers_.emplace_back(buffer, false);
      const Role role = buffer->role;
      if (is_new && (role == Role::Temporary || role == Role::Result || (role == Role::Folded && writes))) {
        steps_[i].births.push_back({buffer, -1});
      }
      life->second.last_step = i;
      buffers_[life->second.index].second |= writes;
      steps_[i].bindings.push_back({view, buffer, view->offset});
    }
  }
  for (const auto& [buffer, is_written] : buffers_) {
    if (buffer->role == Role::Temporary) steps_[lives[buffer.get()].last_step].deaths.push_back(buffer.get());
  }
  plan_arena();
  release();
}

void Schedule::plan_arena() {
  std::map<int64_t, const Buffer*> occupants;  // By place.
  std::unordered_map<const Buffer*, int64_t> places;
  const auto room_for = [](const Buffer* buffer) { return round_up(bytes_of(*buffer) + 1, kAlignment); };
  for (Step& step : steps_) {
    for (auto& [buffer, place] : step.births) {
      if (buffer->role != Role::Temporary || !capabilities(buffer->device).has_host_memory) continue;
      place = 0;
      for (const auto& [start, occupant] : occupants) {
        if (start - place >= room_for(buffer)) break;
        place = start + room_for(occupant);
      }
      occupants[places[buffer] = place] = buffer;
      arena_bytes_ = std::max(arena_bytes_, place + room_for(buffer));
    }
    for (const Buffer* buffer : step.deaths) {
      if (const auto found = places.find(buffer); found != places.end()) occupants.erase(found->second);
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
  const Step& step = steps_[index];
  for (const auto& [buffer, place] : step.births) {
    place < 0 ? buffer->allocate() : void(buffer->actual = make_ref<Window>(*buffer, *arena, place));
  }
  for (const auto& [view, buffer, offset] : step.bindings) {
    view->storage = buffer->actual;
    view->offset = offset + buffer->shift;
  }
  dispatch(commands_[index]);
  for (const Binding& binding : step.bindings) binding.view->storage = nullptr;
  for (Buffer* buffer : step.deaths) buffer->actual = nullptr;
}

void Schedule::release() {
  for (const Step& step : steps_) {
    for (const Binding& binding : step.bindings) binding.view->storage = nullptr;
    for (Buffer* buffer : step.deaths) buffer->actual = nullptr;
  }
}

// The commands run on stand-ins, which on a GPU take no memory until something is really drawn.
void Schedule::prepare() const {
  std::unordered_map<const Buffer*, Ref<Storage>> stand_ins;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const std::vector<Binding>& bindings = steps_[i].bindings;
    Backend& device = backend(bindings.back().buffer->device);
    if (!device.capabilities().compiles_kernels || std::holds_alternative<Transfer>(commands_[i])) continue;
    for (const auto& [view, buffer, offset] : bindings) {
      Ref<Storage>& stand_in = stand_ins[buffer];
      if (!stand_in) stand_in = View::zeros({buffer->count}, buffer->dtype, buffer->device).storage;
      view->storage = stand_in;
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

}  // namespace tw::program
