#pragma once

#include "backend/gpu/deferred_checks.h"
#include "backend/webgl/program_cache.h"
#include "backend/webgl/texture_pool.h"
#include "backend/webgl/webgl_backend.h"
#include "core/view.h"

namespace tw::webgl {

/// Everything that belongs to the GL context.
struct Context {
  explicit Context(const Options& options)
      : options(options), textures(options.max_pooled_bytes), programs(options.compiles_in_parallel) {}

  Options options;
  /// The render targets that a product draws to at once, one for each row of its tiles: 8, 4, 2 or 1.
  int tile_rows = 1;
  TexturePool textures;
  ProgramCache programs;
  gpu::DeferredChecks deferred_checks;
  /// Operations drawn since the last flush.
  int64_t queued_work = 0;
};

/// Throws while the context is lost.
Context& context();
void discard_context();

}  // namespace tw::webgl
