#pragma once

#include "compile/buffer.h"
#include "core/backend.h"

namespace tw::compile {

/// Commands with a memory plan. On the CPU, temporaries have offsets in one arena, which is allocated for each run. On
/// a GPU, each temporary returns to the back end's pool after its last use. Either way, later ones reuse the space.
class Schedule {
 public:
  Schedule() = default;
  /// `Random` commands count their draws from zero.
  explicit Schedule(Commands commands);
  Schedule(Schedule&&) = default;
  Schedule& operator=(Schedule&&) = default;

  /// Every argument and folded buffer that it reads must be bound.
  void run(uint64_t seed = 0, uint64_t first_draw = 0);
  /// Starts compiling the shaders that `run` needs.
  void prepare() const;

  int64_t arena_bytes() const { return arena_bytes_; }
  /// The buffers that it uses, and whether it writes each.
  const std::vector<std::pair<Ref<Buffer>, bool>>& buffers() const { return buffers_; }

 private:
  struct Binding {
    View* view;
    Buffer* buffer;
    int64_t offset;
  };
  struct Allocation {
    Buffer* buffer;
    int64_t place;  ///< In the arena, in bytes; negative for a buffer with storage of its own.
  };
  struct Step {
    std::vector<Binding> bindings;
    std::vector<Allocation> allocations;
    std::vector<Buffer*> releases;
    uint64_t draw = 0;
    std::unique_ptr<ReplayMemo> memo;
  };

  void plan_arena();
  void run_step(size_t index, const Ref<Storage>& arena);
  void release();

  Commands commands_;
  std::vector<Step> steps_;
  std::vector<std::pair<Ref<Buffer>, bool>> buffers_;
  int64_t arena_bytes_ = 0;
};

}  // namespace tw::compile
