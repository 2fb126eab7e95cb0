#pragma once

#include <vector>

#include "backend/webgl/program_cache.h"
#include "backend/webgl/texture_pool.h"
#include "backend/webgl/webgl_backend.h"
#include "core/view.h"

namespace tw::webgl {

/// The `Require` commands since the last read. Reading each would stall, so the GPU records the first failure.
struct DeferredChecks {
  std::vector<Error> errors;
  View first_violated;  ///< An int32: 0, or one more than an index into `errors`.
};

/// Everything that belongs to the GL context.
struct Context {
  explicit Context(const Options& options)
      : options(options), textures(options.max_pooled_bytes), programs(options.compiles_in_parallel) {}

  Options options;
  /// The render targets that a product draws to at once, one for each row of its tiles: 8, 4, 2 or 1.
  int tile_rows = 1;
  TexturePool textures;
  ProgramCache programs;
  DeferredChecks deferred_checks;
  /// Operations drawn since the last flush.
  int64_t queued_work = 0;
};

/// Throws while the context is lost.
Context& context();
void discard_context();

}  // namespace tw::webgl
