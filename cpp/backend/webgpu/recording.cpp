#include "backend/webgpu/recording.h"

#include "backend/webgpu/buffer_storage.h"
#include "backend/webgpu/context.h"
#include "backend/webgpu/kernels/compute.h"
#include "core/override.h"

namespace tw::webgpu {
namespace {

/// A recording has all its temporaries alive at once. A command with larger ones is slow enough not to need one.
constexpr int64_t kMaxTemporaryBytes = 32 << 20;
/// The first run of a convolution packs its filter, so only the second can be recorded.
constexpr int kMaxAttempts = 2;

struct Memo final : ReplayMemo {
  std::optional<Recording> recording;
  int failures = 0;
};

/// Whether a command's launches depend on numbers that may change: a seed, or a scalar on the CPU.
bool has_host_values(const Command& command, const Uses& uses) {
  return std::holds_alternative<Random>(command) ||
         std::ranges::any_of(uses, [](const Use& use) { return use.view->device() == Device::Cpu; });
}

}  // namespace

void compute_recorded(const Command& command, std::unique_ptr<ReplayMemo>& memo) {
  if (!memo) memo = std::make_unique<Memo>();
  auto& [kept, failures] = static_cast<Memo&>(*memo);
  const Uses uses = uses_of(command);
  if (kept && kept->suits(uses)) return kept->play(uses);
  kept.reset();
  if (failures == kMaxAttempts || has_host_values(command, uses)) return compute(command);

  Recording recording(uses);
  const Override noting(context().recording, &recording);
  compute(command);
  if (recording.finish()) kept = std::move(recording);
  failures = kept ? 0 : failures + 1;
}

Recording::Operand Recording::operand_of(const Uses& uses, const Use& use) {
  const Use* first = uses.begin();
  while (&first->view->storage->owner() != &use.view->storage->owner()) ++first;
  return {use.view->offset, static_cast<int>(first - uses.begin())};
}

Recording::Recording(const Uses& uses) : uses_(&uses), pipeline_epoch_(context().pipeline_epoch) {
  for (const Use& use : uses) operands_.push_back(operand_of(uses, use));
}

int Recording::source_of(const Launch::Binding& binding) {
  BufferStorage& storage = BufferStorage::of(*binding.storage);
  const int known = static_cast<int>(std::ranges::find(sources_, &storage, &Source::storage) - sources_.begin());
  if (known < std::ssize(sources_)) return known;

  Source& source = sources_.emplace_back(Source::Kind::Temporary, 0, &storage, storage.last_write(), storage.dtype,
                                         storage.count, storage.contents());
  for (const Use& use : *uses_) {
    const bool is_operand = &use.view->storage->owner() == &storage;
    if (is_operand || use.view->storage->has_packed(&storage)) {
      source.kind = is_operand ? Source::Kind::Operand : Source::Kind::PackedCopy;
      return known;
    }
    ++source.operand;
  }
  if (std::ranges::count(tables_, &storage, &Ref<Storage>::get) > 0) {
    source.kind = Source::Kind::Table;
    return known;
  }
  temporaries_.emplace_back(&storage);
  temporary_bytes_ += storage.count * stored_size(storage.dtype);
  return known;
}

void Recording::add(const Launch& work, uint32_t pipeline) {
  if (is_spoilt_) return;
  Dispatch dispatch{pipeline, {}, {work.uniforms.begin(), work.uniforms.end()}, work.workgroups};
  for (const Launch::Binding& binding : work.bindings) {
    const int source = source_of(binding);
    is_spoilt_ |= binding.is_written && sources_[source].kind == Source::Kind::Table;
    dispatch.bindings.emplace_back(source, binding.is_written);
  }
  dispatches_.push_back(std::move(dispatch));
  if (temporary_bytes_ > kMaxTemporaryBytes) spoil();
}

void Recording::add_table(Ref<Storage> table) {
  temporary_bytes_ += table->count * stored_size(table->dtype);
  tables_.push_back(std::move(table));
}

void Recording::spoil() {
  is_spoilt_ = true;
  temporaries_.clear();
}

bool Recording::finish() {
  // Storage that something else still holds, such as a cache, is not the command's own.
  const auto is_shared = [](const Ref<Storage>& each) { return each->use_count() > 1; };
  if (is_spoilt_ || std::ranges::any_of(temporaries_, is_shared) || std::ranges::any_of(tables_, is_shared))
    return false;
  temporaries_.clear();
  for (const Ref<Storage>& table : tables_) table->count_as_packed();
  return true;
}

bool Recording::suits(const Uses& uses) const {
  if (pipeline_epoch_ != context().pipeline_epoch) return false;
  for (const Use& use : uses) {
    if (operand_of(uses, use) != operands_[&use - uses.begin()]) return false;
  }
  return std::ranges::all_of(sources_, [&](const Source& source) {
    if (source.kind != Source::Kind::PackedCopy) return true;
    return uses.begin()[source.operand].view->storage->has_packed(source.storage) &&
           BufferStorage::of(*source.storage).last_write() == source.written;
  });
}

void Recording::play(const Uses& uses) const {
  std::vector<Ref<Storage>> storages;
  storages.reserve(sources_.size());
  for (const Source& source : sources_) {
    if (source.kind == Source::Kind::Temporary) {
      storages.emplace_back(make_ref<BufferStorage>(source.dtype, source.count, source.contents));
    } else {
      const bool is_operand = source.kind == Source::Kind::Operand;
      storages.emplace_back(is_operand ? &uses.begin()[source.operand].view->storage->owner() : source.storage);
    }
  }
  for (const Dispatch& dispatch : dispatches_) {
    std::array<Launch::Binding, Launch::kMaxBindings> bindings;
    size_t count = 0;
    for (const auto& [source, is_written] : dispatch.bindings) bindings[count++] = {storages[source].get(), is_written};
    launch_again(
        {.bindings = {bindings.data(), count}, .uniforms = dispatch.uniforms, .workgroups = dispatch.workgroups},
        dispatch.pipeline);
  }
}

}  // namespace tw::webgpu
