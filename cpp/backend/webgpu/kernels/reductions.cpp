// The commands that reduce lines: sums and extremes, softmax, moments and normalisation.
#include "backend/webgpu/kernels/kernels.h"
#include "backend/webgpu/kernels/teams.h"
#include "lowering/decompose.h"

namespace tw::webgpu {
namespace {

/// A thread's turn in a chunk. A longer one would add up more rounding error, and leave a GPU idle on few lines.
constexpr int64_t kChunkTurns = 64;
/// The longest turn of a kernel that needs its whole line in one workgroup. Longer lines are decomposed.
constexpr int64_t kMaxTurns = 1024;

Shader& add_variance(Shader& shader, const Teams& teams, const View& input, bool centred, bool scales_up) {
  const auto bound = static_cast<double>(std::bit_ceil(static_cast<uint64_t>(2 * input.shape[1])));
  teams.input(shader, "source", input).include(wgsl::two_pass_variance).float_argument("shrink", 1 / bound);
  shader.constant("IS_CENTRED", centred).constant("LARGEST_SHIFT", Moments::kLargestShift);
  return shader.argument("scales_up", scales_up);
}

}  // namespace

void run(const Reduce& command) {
  const auto& [reduction, input, out] = command;
  Teams teams(input.shape);
  teams.try_quads({&input});
  teams.chunk_size = teams.team_size * kChunkTurns;
  const bool is_last = teams.chunks() == 1;
  const View partial = is_last ? out : View::empty(input.shape.with(1, teams.chunks()), out.dtype(), out.device());
  Shader shader("reduce", wgsl::reduce, out.dtype());
  shader.include(wgsl::reduction).constant("REDUCTION", static_cast<int>(reduction));
  teams.launch(teams.input(shader, "source", input).output("out", partial));
  if (!is_last) run(Reduce{reduction, partial, out});
}

void run(const FindExtreme& command) {
  const auto& [reduction, input, out] = command;
  const Teams teams(input.shape);
  if (teams.turns() > kMaxTurns) return decompose(command);
  Shader shader("find_extreme", wgsl::find_extreme, input.dtype());
  shader.constant("FINDS_MAX", reduction == Reduction::Max);
  teams.launch(shader.input("source", input).output("out", out, DType::Int32));
}

void run(const Softmax& command) {
  const auto& [logarithmic, input, out] = command;
  Teams teams(input.shape);
  if (teams.turns() > kMaxTurns) return decompose(command);
  teams.try_quads({&input, &out});
  Shader shader("softmax", wgsl::softmax, out.dtype());
  shader.include(wgsl::special_functions).constant("IS_LOGARITHMIC", logarithmic);
  teams.launch(teams.output(teams.input(shader, "source", input), out));
}

void run(const Moments& command) {
  enum Stage : uint8_t { kAllAtOnce, kSurvey, kDeviations, kConclude };
  constexpr int64_t kMaxChunks = 512;  // Every team of a later stage merges all of its line's chunks.
  Teams whole(command.input.shape);
  whole.try_quads({&command.input});
  Teams chunked = whole;
  chunked.chunk_size = whole.team_size * std::max(kChunkTurns, ceil_div(whole.turns(), kMaxChunks));

  View surveys;
  View spreads;
  const auto run_stage = [&](Stage stage, const Teams& teams, View out = {}) {
    if (!out) out = View::empty({teams.lines, teams.chunks(), 4}, DType::Float32, Device::WebGpu);
    Shader shader("moments", wgsl::moments, DType::Float32);
    shader.constant("STAGE", stage).argument("stored_chunks", chunked.chunks());
    shader.optional_input("surveys", surveys, 0).optional_input("spreads", spreads, 0).output("out", out);
    teams.launch(add_variance(shader, teams, command.input, command.centred, command.scales_up));
    return out;
  };
  if (chunked.chunks() > 1) {
    surveys = run_stage(kSurvey, chunked);
    spreads = run_stage(kDeviations, chunked);
  }
  run_stage(surveys ? kConclude : kAllAtOnce, whole, command.out);
}

void run(const Normalize& command) {
  const auto& [centred, eps, input, weight, bias, out] = command;
  Teams teams(input.shape + Dims{1});
  if (teams.turns() > kMaxTurns) return decompose(command);
  teams.try_quads({&input, &weight, &bias, &out});
  Shader shader("normalize", wgsl::normalize, out.dtype());
  weight ? teams.input(shader, "weight", weight) : shader.optional_input("weight", weight, 1);
  bias ? teams.input(shader, "bias", bias) : shader.optional_input("bias", bias, 0);
  add_variance(shader, teams, input, centred, eps == 0).float_argument("eps", eps);
  teams.launch(teams.output(shader, out));
}

}  // namespace tw::webgpu
