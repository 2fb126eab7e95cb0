#include "backend/webgpu/launch.h"

#include "backend/gpu/statistics.h"
#include "backend/webgpu/buffer_storage.h"
#include "backend/webgpu/context.h"
#include "backend/webgpu/recording.h"

namespace tw::webgpu {
namespace {

uint32_t written_mask_of(const Launch& work) {
  uint32_t mask = 0;
  for (size_t i = 0; i < work.bindings.size(); ++i) mask |= uint32_t{work.bindings[i].is_written} << i;
  return mask;
}

uint32_t claim_slot(gpu::LruMap<uint32_t>& slots, std::string_view key) {
  const uint32_t slot = slots.is_full() ? slots.entries().back().second : slots.size();
  return slots[key] = slot;
}

uint32_t find_pipeline(Context& gpu, const Launch& work) {
  if (const uint32_t* slot = gpu.pipelines.find(work.key)) {
    gpu::statistics().cache_hits += gpu.is_dry_run ? 0 : 1;
    return *slot;
  }
  const std::string source = work.source();
  if (gpu.pipelines.is_full()) gpu.pipeline_epoch = writes().next();
  const uint32_t slot = claim_slot(gpu.pipelines, work.key);
  gpu.stream.add(Opcode::CreatePipeline, {slot, work.bindings.size(), written_mask_of(work), gpu.is_dry_run});
  gpu.stream.add_text(work.name);
  gpu.stream.add_text(source);
  ++gpu::statistics().shader_compilations;
  return slot;
}

uint32_t find_bind_group(Context& gpu, const Launch& work) {
  const uint32_t written_mask = written_mask_of(work);
  std::array<uint32_t, 1 + Launch::kMaxBindings> words{written_mask};
  size_t count = 0;
  // An input that is lost throws, before any output counts as written.
  for (const auto& [storage, is_written] : work.bindings) words[++count] = BufferStorage::of(*storage).buffer_to_read();
  for (const auto& [storage, is_written] : work.bindings) {
    if (is_written) BufferStorage::of(*storage).buffer_to_write();
  }

  const std::string_view key(reinterpret_cast<const char*>(words.data()), sizeof(uint32_t) * (1 + count));
  if (const uint32_t* slot = gpu.bind_groups.find(key)) return *slot;
  const uint32_t slot = claim_slot(gpu.bind_groups, key);
  gpu.stream.add(Opcode::CreateBindGroup, {slot, count, written_mask});
  for (size_t i = 1; i <= count; ++i) gpu.stream.add_operand(words[i]);
  return slot;
}

void add_dispatch(Context& gpu, const Launch& work, uint32_t pipeline) {
  // First, because it may end the batch, and the writes must be numbered in the batch that makes them.
  const uint32_t uniforms = gpu.stream.add_data(std::as_bytes(work.uniforms));
  const uint32_t bind_group = find_bind_group(gpu, work);
  const auto [x, y, z] = work.workgroups;
  gpu.stream.add(Opcode::Dispatch, {pipeline, bind_group, uniforms, x, y, z});
  ++gpu::statistics().draws;
  gpu.stream.end_dispatch();
}

}  // namespace

const Limits& limits() { return context().limits; }

void launch(const Launch& work) {
  Context& gpu = context();
  check(std::ssize(work.bindings) <= gpu.limits.max_storage_buffers, kInternalError, "the kernel ", work.name,
        " binds more buffers than this GPU allows");
  const uint32_t pipeline = find_pipeline(gpu, work);
  if (gpu.is_dry_run) return;
  add_dispatch(gpu, work, pipeline);
  if (gpu.recording != nullptr) gpu.recording->add(work, pipeline);
}

void launch_again(const Launch& work, uint32_t pipeline) {
  ++gpu::statistics().cache_hits;
  add_dispatch(context(), work, pipeline);
}

}  // namespace tw::webgpu
