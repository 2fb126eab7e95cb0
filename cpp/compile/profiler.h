#pragma once

#include <chrono>

#include "core/backend.h"

namespace tw::compile {

/// Times each command while it exists. On a GPU it waits for each, so that the time is the command's own.
class Profiler final : Interceptor {
 public:
  struct Event {
    std::string_view name;
    std::string operands;
    double start_ms;
    double duration_ms;
  };

  std::vector<Event> events;

 private:
  void intercept(const Command& command) override;
  double elapsed_ms() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tw::compile
