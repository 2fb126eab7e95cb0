#pragma once

#include <bit>

#include "backend/webgpu/kernels/shader.h"
#include "wgsl/sources.h"

namespace tw::webgpu {

/// How wgsl/team.wgsl shares the lines of [outer, size, inner] among threads. It depends on the shape alone, so sums
/// have the same order on every GPU.
struct Teams {
  int64_t lines;
  int64_t size;
  int64_t inner;
  int64_t team_size;
  int64_t chunk_size;
  bool has_quads = false;

  explicit Teams(const Dims& shape)
      : lines(shape[0] * shape[2]), size(shape[1]), inner(shape[2]), chunk_size(std::max<int64_t>(size, 1)) {
    // With many lines, a longer turn for each thread saves barriers. With few, more threads hide more latency.
    const int64_t per_thread = lines * size >= 1 << 20 ? 16 : 4;
    // Up to 32 neighbouring lines share each memory transaction, so they must be in one workgroup.
    const auto neighbours = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(inner, 32))));
    team_size = std::min(Shader::kThreads / neighbours,
                         static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(ceil_div(size, per_thread)))));
  }

  /// Has threads take four adjacent elements at a time, if all of `views` allow it. That takes a pipeline of its own,
  /// which only a large input repays.
  void try_quads(std::initializer_list<const View*> views) {
    const auto is_aligned = [](const View* view) { return !*view || view->offset % 4 == 0; };
    has_quads = inner == 1 && size % 4 == 0 && lines * size >= 1 << 20 && std::ranges::all_of(views, is_aligned);
  }
  Shader& input(Shader& shader, Shader::Name name, const View& view) const {
    return has_quads ? shader.quad_input(name, view) : shader.input(name, view);
  }
  Shader& output(Shader& shader, const View& view) const {
    return has_quads ? shader.quad_output("out", view) : shader.output("out", view);
  }

  /// The elements that each thread would visit, if lines were not cut into chunks.
  int64_t turns() const { return ceil_div(size, team_size); }
  int64_t chunks() const { return std::max<int64_t>(ceil_div(size, chunk_size), 1); }

  void launch(Shader& shader) const {
    const int64_t slots = lines * chunks();
    shader.include(wgsl::team).constant("HAS_QUADS", has_quads);
    shader.argument("size", size).argument("inner", inner).argument("team_size", team_size);
    shader.argument("chunk_size", chunk_size).argument("chunks", chunks()).argument("slots", slots);
    shader.launch(ceil_div(slots * team_size, Shader::kThreads));
  }
};

}  // namespace tw::webgpu
