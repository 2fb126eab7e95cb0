#include "compile/profiler.h"

#include "compile/operands.h"

namespace tw::program {
namespace {

/// The shapes of the first two inputs, and all about the output.
std::string describe(Command& command) {
  std::string text;
  int count = 0;
  for (const Use& use : uses_of(command)) {
    if (use.writes || count == 2 || std::holds_alternative<Map>(command)) continue;
    text += concat(count++ > 0 ? ", " : "", use.view->shape);
  }
  const View& out = subject(command);
  return concat(text, count > 0 ? " -> " : "", out.shape, " ", out.dtype(), " ", out.device());
}

}  // namespace

double Profiler::elapsed_ms() const {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
}

void Profiler::intercept(const Command& command) {
  const double start = elapsed_ms();
  pass_on(command);
  const View& out = subject(command);
  backend(out.device()).wait_for(out);
  const double duration = elapsed_ms() - start;
  Command copy = command;  // Listing operands gives views that can be changed.
  events.push_back({name_of(copy), describe(copy), start, duration});
}

}  // namespace tw::program
