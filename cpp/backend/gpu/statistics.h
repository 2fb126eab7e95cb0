#pragma once

#include <cstdint>

namespace tw::gpu {

/// The work of both GPU back ends, as `tw.stats()` gives it.
struct Statistics {
  int64_t draws = 0;  ///< On WebGPU, dispatches.
  int64_t shader_compilations = 0;
  int64_t cache_hits = 0;
  int64_t read_backs = 0;
};

inline Statistics& statistics() {
  static Statistics counts;
  return counts;
}

}  // namespace tw::gpu
