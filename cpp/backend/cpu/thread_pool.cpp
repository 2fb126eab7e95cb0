#include "backend/cpu/thread_pool.h"

#include <atomic>
#include <utility>

#include "core/error.h"

namespace tw::cpu {
namespace {

/// About two milliseconds: enough to wait for the last task of one op and the start of the next, since waking costs as
/// much as a small product, but too little to drain a battery.
constexpr int kSpinsBeforeSleep = 1'000'000;
/// About 100 microseconds of work. Waking takes the caller a quarter of that, and a worker arrives later still.
constexpr int64_t kCostToWake = 16 * kTaskCost;
constexpr int kDismissed = -1;

struct Job {
  TaskFunction function;
  const void* context;
  int count;
  /// The size of the memory when the job started. Its tasks touch nothing beyond that.
  size_t memory_pages;
};

// A thread reads `job` only after claiming one of its tasks, and the job cannot end until that task has.
Job job;
alignas(64) std::atomic<int> unclaimed;
alignas(64) std::atomic<int> unfinished;
alignas(64) std::atomic<int> sleepers;
std::atomic<int> workers;
std::atomic<bool> has_failed_task;

#ifdef __wasm_atomics__
void sleep_until_work() { __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&unclaimed), 0, -1); }
void wake(int count) { __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&unclaimed), count); }
size_t memory_pages() { return __builtin_wasm_memory_size(0); }
#elif defined(__wasm__)
void sleep_until_work() {}
void wake(int /*count*/) {}
size_t memory_pages() { return 0; }
#else
void sleep_until_work() { unclaimed.wait(0); }
void wake(int /*count*/) { unclaimed.notify_all(); }
size_t memory_pages() { return 0; }
#endif

/// Sets `task` to a task of the current job that no other thread has, if there is one.
bool claim(std::optional<int>& task) {
  for (int left = unclaimed; left > 0;) {
    if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
    task = job.count - left;
    return true;
  }
  return false;
}

void finish(std::optional<int>& task) {
  task.reset();
  --unfinished;
}

void run(Worker& worker) {
  job.function(job.context, *worker.task, worker.scratch);
  finish(worker.task);
}

/// One small job leaves the workers asleep, but a run of them does not.
void wake_if_worthwhile(int tasks, int64_t cost) {
  static int64_t cost_while_asleep = 0;
  cost_while_asleep = sleepers > 0 ? cost_while_asleep + cost : 0;
  if (cost_while_asleep < kCostToWake) return;
  cost_while_asleep = 0;
  wake(tasks - 1);
}

/// A browser's main thread may not block, so it spins.
void wait_for_tasks() {
  while (unfinished > 0) {}
}

}  // namespace

bool serve(Worker& worker) {
  if (!std::exchange(worker.has_joined, true)) ++workers;
  while (unclaimed != kDismissed) {
    while (worker.task || claim(worker.task)) {
      if (job.memory_pages > worker.memory_pages) {
        worker.memory_pages = job.memory_pages;
        return true;
      }
      run(worker);
    }
    for (int spins = 0; spins < kSpinsBeforeSleep && unclaimed == 0; ++spins) {}
    if (unclaimed != 0) continue;
    ++sleepers;
    sleep_until_work();
    --sleepers;
  }
  leave(worker);
  return false;
}

void leave(Worker& worker) {
  if (std::exchange(worker.has_joined, false)) --workers;
  if (!worker.task) return;
  has_failed_task = true;
  finish(worker.task);
}

void dismiss_workers() {
  unclaimed = kDismissed;
  wake(workers);
  while (workers > 0) {}
  unclaimed = 0;
}

int thread_count() { return workers + 1; }

void run_tasks(int count, int64_t cost, TaskFunction function, const void* context) {
  static Worker caller;
  if (count <= 1 || workers == 0) {
    for (int task = 0; task < count; ++task) function(context, task, caller.scratch);
    return;
  }
  if (caller.task) [[unlikely]] {
    // This thread trapped in the previous job, which must end before another can start.
    unfinished -= unclaimed.exchange(0);
    finish(caller.task);
    wait_for_tasks();
    has_failed_task = false;
  }
  job = {function, context, count, memory_pages()};
  unfinished = count;
  unclaimed = count;
  wake_if_worthwhile(count, cost);
  while (claim(caller.task)) run(caller);
  wait_for_tasks();
  check(!has_failed_task.exchange(false), kInternalError,
        "a worker thread crashed, and what this op was writing is incomplete; later ops use the remaining threads");
}

}  // namespace tw::cpu
