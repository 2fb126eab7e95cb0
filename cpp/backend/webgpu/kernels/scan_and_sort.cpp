#include "backend/webgpu/kernels/kernels.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// A reduce-then-scan over `shape`, in which an item takes `width` elements, and a run's total `total_width`.
void scan_in_place(Reduction reduction, const View& items, const Dims& shape, int width, int total_width) {
  constexpr int64_t kRun = 16;
  const Dims runs = shape.with(1, ceil_div(shape[1], kRun));
  const auto sweep = [&](bool is_upward, const View& totals) {
    Shader shader("scan", wgsl::scan, items.dtype());
    shader.include(wgsl::reduction).constant("REDUCTION", static_cast<int>(reduction)).constant("RUN", kRun);
    shader.constant("IS_UPWARD", is_upward).constant("WIDTH", width).constant("TOTAL_WIDTH", total_width);
    shader.input("items", items).input("totals", totals).output("out", is_upward ? totals : items);
    shader.argument("size", shape[1]).argument("runs", runs[1]).argument("inner", shape[2]).launch_over(numel(runs));
  };
  const View totals = View::empty({runs[1] > 1 ? numel(runs) * total_width : 1}, items.dtype(), items.device());
  if (runs[1] > 1) {
    sweep(true, totals);
    scan_in_place(reduction, totals, runs, total_width, total_width);
  }
  sweep(false, totals);
}

}  // namespace

void run(const Scan& command) {
  const auto& [reduction, out] = command;
  scan_in_place(reduction, out, out.shape, 1, reduction == Reduction::Prod && is_floating(out.dtype()) ? 2 : 1);
}

void run(const Sort& command) {
  // Merging more runs at once takes more searches, but fewer dispatches.
  constexpr int64_t kWays = 8;
  const auto& [input, descending, out, first, count] = command;
  const int64_t size = out.shape.back();
  const auto temporary = [&](DType dtype) { return View::empty(input.shape, dtype, input.device()); };

  View keys = input;
  View positions = View::empty({1}, DType::Int32, out.device());  // The first pass does not read them.
  for (int64_t run_size = 1; positions.storage != out.storage; run_size *= kWays) {
    const View merged_keys = temporary(input.dtype());
    const View merged_positions = run_size * kWays >= size ? out : temporary(DType::Int32);
    Shader shader("merge_sort", wgsl::merge_sort, input.dtype());
    shader.constant("WAYS", kWays).argument("is_descending", descending).argument("kept", first + count);
    shader.argument("size", size).argument("run_size", run_size).argument("runs", ceil_div(size, run_size));
    shader.input("keys", keys).input("positions", positions, DType::Int32).output("merged_keys", merged_keys);
    shader.output("merged_positions", merged_positions, DType::Int32).launch_over(input.numel());
    keys = merged_keys;
    positions = merged_positions;
  }
}

}  // namespace tw::webgpu
