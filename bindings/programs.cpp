// tw.compile, tw.profile, and what runs ONNX plans. js/compile and js/onnx are the other end.
#include <map>
#include <unordered_set>

#include "bindings/complex_forms.h"
#include "compile/profiler.h"
#include "compile/program.h"
#include "compile/tracer.h"
#include "nn/kv_cache.h"
#include "ops/read_replay.h"

namespace tw::bindings {
namespace {

/// The handles through which a function reached its captured tensors. Once one of them is disposed of, the program is
/// out of date: eager code would fail, or would find another tensor in that place.
using Captures = std::vector<std::pair<int, Tensor>>;

/// A trace in progress. A tensor whose handle existed before tracing began is a captured input.
class Tracing final : HandleWatcher {
 public:
  Tracing(const FieldTensors& arguments, bool defers)
      : tracer(data_of(arguments), defers), argument_kinds(kinds_of(arguments)) {
    handles().watcher = this;
  }
  ~Tracing() override { handles().watcher = nullptr; }

  compile::Tracer tracer;
  Captures captures;
  any_field::Kinds argument_kinds;
  any_field::Kinds output_kinds;

 private:
  void added(int handle) override { own_.insert(handle); }
  void used(int handle, const Tensor& tensor) override {
    if (!own_.contains(handle) && tracer.capture(tensor)) captures.emplace_back(handle, tensor);
  }

  std::unordered_set<int> own_;
};

struct Compiled {
  compile::Program program;
  Captures captures;
  any_field::Kinds argument_kinds;
  any_field::Kinds output_kinds;

  bool is_outdated() const {
    return std::ranges::any_of(captures, [](const auto& each) { return !handles().holds(each.first, each.second); });
  }
};

std::unique_ptr<Tracing> tracing;
std::map<int64_t, Compiled> programs;
std::vector<std::unique_ptr<compile::Profiler>> profilers;
std::unique_ptr<ReadReplay> read_replay;

/// The program's number, its fallback_reason, and whether the call made state.
std::vector<std::variant<int64_t, std::string, bool>> end_trace() {
  static int64_t last_id = 0;
  std::unique_ptr<Tracing> ended = std::move(tracing);
  compile::Trace trace = ended->tracer.finish();
  Captures captures = std::move(ended->captures);
  const std::array kinds{ended->argument_kinds, ended->output_kinds};
  ended = nullptr;
  const std::string fallback_reason(trace.fallback_reason);
  const bool made_state = trace.made_state;
  programs.emplace(++last_id, Compiled{compile::Program(std::move(trace)), std::move(captures), kinds[0], kinds[1]});
  return {last_id, fallback_reason, made_state};
}

/// Runs the first of the programs that suits the call. Gives its position, or -1, and its outputs.
std::vector<std::variant<int64_t, FieldTensors>> replay(const std::vector<int64_t>& candidates,
                                                        const FieldTensors& arguments) {
  const Tensors data = data_of(arguments);
  for (int64_t i = 0; i < std::ssize(candidates); ++i) {
    Compiled& compiled = programs.at(candidates[i]);
    const bool has_same_kinds = std::ranges::equal(arguments, compiled.argument_kinds, {}, &FieldTensor::is_complex);
    if (!has_same_kinds || compiled.is_outdated()) continue;
    if (const auto outputs = compiled.program.try_run(data))
      return {i, any_field::with_kinds(*outputs, compiled.output_kinds)};
  }
  return {int64_t{-1}, FieldTensors()};
}

void define_compile() {
  define("begin_trace", [](const FieldTensors& arguments, bool defers) {
    tracing = std::make_unique<Tracing>(arguments, defers);
    return arguments;
  });
  define("give_up_trace", [](std::string_view reason) {
    if (tracing) tracing->tracer.fall_back(reason);
  });
  define("seal_trace", [](const FieldTensors& outputs) {
    tracing->output_kinds = kinds_of(outputs);
    return any_field::with_kinds(tracing->tracer.seal(data_of(outputs)), tracing->output_kinds);
  });
  define("end_trace", end_trace);
  define("abandon_trace", [] {
    if (const std::unique_ptr<Tracing> ended = std::move(tracing)) ended->tracer.fall_back("throws");
  });
  define("replay", replay);
  define("is_program_outdated", [](int64_t id) { return programs.at(id).is_outdated(); });
  define("is_program_pure", [](int64_t id) { return programs.at(id).program.is_pure(); });
  define("largest_arena", [] {
    int64_t bytes = 0;
    for (const auto& [id, compiled] : programs) bytes = std::max(bytes, compiled.program.arena_bytes());
    return bytes;
  });
  define("release_program", [](int64_t id) { programs.erase(id); });
  define("prepare_program", [](int64_t id) { programs.at(id).program.prepare(); });
  define("is_prepared", are_backends_prepared);
}

void define_profile() {
  define("begin_profile", [] { profilers.push_back(std::make_unique<compile::Profiler>()); });
  define("end_profile", [] {
    const std::unique_ptr<compile::Profiler> profiler = std::move(profilers.back());
    profilers.pop_back();
    std::vector<std::vector<std::variant<std::string, double>>> rows;
    for (const auto& [name, operands, start, duration] : profiler->events) {
      rows.push_back({std::string(name), operands, start, duration});
    }
    return rows;
  });
}

void define_plans() {
  define("append_to_cache", append_to_cache);
  define("begin_read_replay", [](const Tensors& answers) { read_replay = std::make_unique<ReadReplay>(answers); });
  define("end_read_replay", [] { return OptionalTensor(std::exchange(read_replay, nullptr)->wanted); });
}

}  // namespace

void define_programs() {
  define_compile();
  define_profile();
  define_plans();
}

}  // namespace tw::bindings
