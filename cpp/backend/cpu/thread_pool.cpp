#include "backend/cpu/thread_pool.h"

#include <atomic>

namespace tw::cpu {
namespace {

/// About two milliseconds: enough to wait for the last task of one op and the start of the next, since waking costs as
/// much as a small product, but too little to drain a battery.
constexpr int kSpinsBeforeSleep = 1'000'000;
constexpr int kDismissed = -1;

struct Job {
  TaskFunction function;
  const void* context;
  int count;
};

// A thread reads `job` only after claiming one of its tasks, and the job cannot end until that task has.
Job job;
alignas(64) std::atomic<int> unclaimed;
alignas(64) std::atomic<int> unfinished;
alignas(64) std::atomic<int> sleepers;
std::atomic<int> workers;

#ifdef __wasm_atomics__
void sleep_until_work() { __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&unclaimed), 0, -1); }
void wake(int count) { __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&unclaimed), count); }
#elif defined(__wasm__)
void sleep_until_work() {}
void wake(int /*count*/) {}
#else
void sleep_until_work() { unclaimed.wait(0); }
void wake(int /*count*/) { unclaimed.notify_all(); }
#endif

void run_unclaimed_tasks(Scratch& scratch) {
  for (int left = unclaimed; left > 0;) {
    if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
    job.function(job.context, job.count - left, scratch);
    --unfinished;
    left = unclaimed;
  }
}

}  // namespace

void serve(Scratch& scratch) {
  ++workers;
  while (unclaimed != kDismissed) {
    run_unclaimed_tasks(scratch);
    for (int spins = 0; spins < kSpinsBeforeSleep && unclaimed == 0; ++spins) {}
    if (unclaimed != 0) continue;
    ++sleepers;
    sleep_until_work();
    --sleepers;
  }
  --workers;
}

void dismiss_workers() {
  unclaimed = kDismissed;
  wake(workers);
  while (workers > 0) {}
  unclaimed = 0;
}

int thread_count() { return workers + 1; }

void run_tasks(int count, TaskFunction function, const void* context) {
  static Scratch scratch;
  if (count <= 1 || workers == 0) {
    for (int task = 0; task < count; ++task) function(context, task, scratch);
    return;
  }
  job = {function, context, count};
  unfinished = count;
  unclaimed = count;
  if (sleepers > 0) wake(count - 1);
  run_unclaimed_tasks(scratch);
  while (unfinished > 0) {}  // A browser's main thread may not block.
}

}  // namespace tw::cpu
