#include "glsl/sources.h"
#include "webgl/draw.h"
#include "webgl/kernels.h"

namespace tw::webgl {
namespace {

/// An operand of a plan over `shape` that stays put along `dim`, where the shader moves it instead.
View pinned(const View& view, const Dims& shape, int dim) { return {nullptr, 0, shape, view.strides.with(dim, 0)}; }

}  // namespace

void run(const Gather& command) {
  const auto& [source, index, dim, out] = command;
  Shader shader(glsl::gather, compute_type(out.dtype()));
  shader.input("source", source).input("index", index, DType::Int32);
  shader.size("DIM_SIZE", source.shape[dim]).size("DIM_STRIDE", source.strides[dim]);
  draw(shader.locate(AccessPlan(std::array{pinned(source, out.shape, dim), index}, out), out), out, 32);
}

void run(const Scatter& command) {
  const auto& [source, index, dim, reduction, out] = command;
  if (index.numel() == 0) return;
  const View reached{out.storage, out.offset, index.shape.with(dim, out.shape[dim]), out.strides};
  const View position{nullptr, 0, reached.shape, Dims::filled(out.rank(), 0).with(dim, 1)};
  const std::array operands{pinned(source, reached.shape, dim), pinned(index, reached.shape, dim), position};

  Shader shader(glsl::scatter, out.dtype());
  shader.define("COMBINE", combiner(reduction));
  shader.input("source", source).input("index", index, DType::Int32).input("previous", out);
  shader.size("COUNT", index.shape[dim])
      .size("SOURCE_STEP", source.strides[dim])
      .size("INDEX_STEP", index.strides[dim]);
  draw(shader.locate(AccessPlan(operands, reached), reached), out, 32 * index.shape[dim]);
}

}  // namespace tw::webgl
