#include "compile/profiler.h"

namespace tw::compile {
namespace {

/// The shapes of the first two inputs, then the shape, dtype and device of the last output.
std::string describe(const Command& command) {
  std::string text;
  int count = 0;
  for (const Use& use : uses_of(command)) {
    if (use.writes || count == 2 || std::holds_alternative<Map>(command)) continue;
    text += concat(count++ > 0 ? ", " : "", use.view->shape);
  }
  const View& out = *uses_of(command).back().view;
  return concat(text, count > 0 ? " -> " : "", out.shape, " ", out.dtype(), " ", out.device());
}

}  // namespace

double Profiler::elapsed_ms() const {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
}

void Profiler::intercept(const Command& command) {
  const double start = elapsed_ms();
  const View& out = *uses_of(command).back().view;
  const std::optional<double> on_device = backend(out.device()).time([&] { pass_on(command); }, out);
  const double duration = on_device.value_or(elapsed_ms() - start);
  events.push_back({name_of(command), describe(command), start, duration});
}

}  // namespace tw::compile
