#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/shape.h"

namespace tw::cpu {

/// Working memory that a task has to itself while it runs.
struct alignas(64) Scratch {
  static constexpr size_t kBytes = size_t{704} << 10;
  std::byte bytes[kBytes];

  template <class T>
  T& as() {
    static_assert(sizeof(T) <= kBytes);
    return *reinterpret_cast<T*>(bytes);
  }
};

/// Joins the pool, and runs tasks on the calling thread until `dismiss_workers`.
/// The embedder makes the threads; the pool uses whichever have arrived, so one that fails to start costs only speed.
void serve(Scratch& scratch);
void dismiss_workers();

/// The workers that have joined, plus the calling thread.
int thread_count();

using TaskFunction = void (*)(const void* context, int task, Scratch& scratch);
void run_tasks(int count, TaskFunction function, const void* context);

/// Runs `body(task, scratch)` for each task below `count`, on the pool and the calling thread. A worker is a bare wasm
/// instance with no runtime of its own: bodies must not throw, allocate, or copy a `Ref`.
template <class Body>
void parallel_tasks(int64_t count, const Body& body) {
  const TaskFunction function = [](const void* context, int task, Scratch& scratch) {
    (*static_cast<const Body*>(context))(task, scratch);
  };
  run_tasks(static_cast<int>(count), function, &body);
}

/// About the number of simple element operations that repays waking a worker.
inline constexpr int64_t kTaskCost = 1 << 15;

/// Runs `body(begin, end, scratch)` over ranges that cover `count` items of about `item_cost` operations each.
template <class Body>
void parallel_ranges(int64_t count, int64_t item_cost, const Body& body) {
  const int64_t length = ceil_div(kTaskCost, std::max<int64_t>(item_cost, 1));
  parallel_tasks(ceil_div(count, length), [&](int task, Scratch& scratch) {
    body(task * length, std::min(count, (task + 1) * length), scratch);
  });
}

}  // namespace tw::cpu
