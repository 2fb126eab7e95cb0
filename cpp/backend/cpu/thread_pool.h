#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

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

/// A thread's state. It lies outside the thread's stack, so that it survives a trap.
struct Worker {
  Scratch scratch;
  /// The task that the thread has claimed and not yet finished.
  std::optional<int> task;
  /// The memory was at least this large when the thread's wasm instance was made.
  size_t memory_pages = 0;
  bool has_joined = false;
};

/// Joins the pool, and runs tasks on the calling thread. Returns false after `dismiss_workers`.
/// The embedder makes the threads; the pool uses whichever have arrived, so one that fails to start costs only speed.
///
/// Returns true if the memory has grown, and must then be called again from a new wasm instance. In Safari 26.2 an
/// instance never learns that another thread grew the memory, and its `memory.copy` and `memory.fill` trap beyond the
/// old size (WebKit bug 303387).
bool serve(Worker& worker);
/// Takes a worker out of the pool, after it has trapped. If it had a task, that task's `run_tasks` throws.
void leave(Worker& worker);
void dismiss_workers();

/// The workers that have joined, plus the calling thread.
int thread_count();

using TaskFunction = void (*)(const void* context, int task, Scratch& scratch);
void run_tasks(int count, int64_t cost, TaskFunction function, const void* context);

/// About the number of simple element operations that repays handing a task to a worker that is awake.
inline constexpr int64_t kTaskCost = 1 << 15;

/// How many threads it pays to share some work among.
inline int threads_for(int64_t cost) {
  return static_cast<int>(std::clamp<int64_t>(cost / kTaskCost, 1, thread_count()));
}

/// Runs `body(task, scratch)` for each task below `count`, on the pool and the calling thread. A worker is a bare wasm
/// instance with no runtime of its own: bodies must not throw, allocate, or copy a `Ref`.
template <class Body>
void parallel_tasks(int64_t count, int64_t task_cost, const Body& body) {
  const TaskFunction function = [](const void* context, int task, Scratch& scratch) {
    (*static_cast<const Body*>(context))(task, scratch);
  };
  run_tasks(static_cast<int>(count), count * task_cost, function, &body);
}

/// Runs `body(begin, end, scratch)` over ranges that cover `count` items of about `item_cost` operations each.
template <class Body>
void parallel_ranges(int64_t count, int64_t item_cost, const Body& body) {
  const int64_t length = ceil_div(kTaskCost, std::max<int64_t>(item_cost, 1));
  parallel_tasks(ceil_div(count, length), length * item_cost, [&](int task, Scratch& scratch) {
    body(task * length, std::min(count, (task + 1) * length), scratch);
  });
}

}  // namespace tw::cpu
