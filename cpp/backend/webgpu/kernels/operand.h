// How a shader's operands are bound to buffers, and the WGSL that reads and writes their elements.
#pragma once

#include <span>
#include <vector>

#include "backend/gpu/shader_text.h"
#include "backend/webgpu/launch.h"
#include "core/view.h"

namespace tw::webgpu {

/// The scalar type that a shader computes `dtype` in.
constexpr std::string_view wgsl_type(DType dtype) {
  if (is_floating(dtype)) return "f32";
  return dtype == DType::UInt32 ? "u32" : "i32";
}

/// Whether several elements share a word.
constexpr bool is_packed(DType dtype) { return stored_size(dtype) < 4; }

/// Whether the view runs along `dim` in aligned groups of four elements, which `Shader::quad_input` reads in one load.
bool has_quads_along(const View& view, int dim);

struct Operand {
  enum class Use : uint8_t { Read, ReadQuads, Write, WriteQuads };

  gpu::Name name;
  Ref<Storage> buffer;  ///< Null for an absent operand.
  int32_t offset = 0;
  DType dtype{};
  DType type;  ///< What the shader sees its elements as.
  Use use;
  int fallback = 0;  ///< The value of an absent input.
  int binding = 0;

  Operand(gpu::Name name, const View& view, DType type, Use use);

  bool is_written() const { return use >= Use::Write; }
  bool is_in_quads() const { return use == Use::ReadQuads || use == Use::WriteQuads; }
  /// All that the operand's WGSL depends on, but for its name.
  int32_t signature() const;
};

/// Numbers the operands' bindings. WebGPU refuses a buffer that is bound both to be read and to be written, so operands
/// in one buffer share a binding.
std::vector<Launch::Binding> assign_bindings(std::span<Operand> operands);

/// Declares the bindings, and the functions of wgsl/input.wgsl and wgsl/output.wgsl for each operand.
std::string operands_source(std::span<const Operand> operands);

}  // namespace tw::webgpu
