#pragma once

#include <vector>

#include "backend/webgl/program_cache.h"
#include "backend/webgl/texture_pool.h"
#include "backend/webgl/webgl_backend.h"
#include "core/view.h"

namespace tw::webgl {

/// The `Require` commands since the last read. Looking at each would stall, so the GPU notes the first that fails.
struct Requirements {
  std::vector<Error> errors;
  View first_violated;  ///< An int32: 0, or one more than an index into `errors`.
};

/// Everything that belongs to the GL context.
struct Context {
  explicit Context(const Options& options)
      : options(options), textures(options.max_pooled_bytes), programs(options.compiles_in_parallel) {}

  int tile_rows() const { return options.max_draw_buffers >= 8 ? 8 : 4; }

  Options options;
  TexturePool textures;
  ProgramCache programs;
  Requirements requirements;
  /// Operations drawn since the last flush.
  int64_t queued_work = 0;
};

/// Throws while the context is lost.
Context& context();
void discard_context();

}  // namespace tw::webgl
