// Prints a `Map`'s expression as GLSL or WGSL, from the one definition of each op.
#pragma once

#include <string>
#include <vector>

#include "core/commands.h"

namespace tw::gpu {

/// How a shading language, and a back end's template, spell the parts of an expression.
struct Syntax {
  std::string_view local;  ///< What declares a local of the compute type.
  /// A function that keeps a compiler from regrouping a float sum or product with later steps. It may be empty.
  std::string_view barrier;
  std::string (*input)(int index);
  std::string (*constant)(int step);
  std::string (*function)(std::string_view name, int arity, std::string_view value);
};

/// A `Map`'s expression, split into what decides a shader's text and the numbers that are passed to it as uniforms.
struct ShaderExpression {
  struct Constant {
    int step;
    int32_t bits;  ///< In the compute type.
  };

  std::vector<Expression::Step> steps;
  /// The inputs on the GPU, in the order of their steps. Scalars on the CPU become constants.
  std::vector<View> inputs;
  std::vector<Constant> constants;
  bool is_floating_point;

  explicit ShaderExpression(const Map& command);

  /// Equal for expressions with the same text.
  std::string_view key() const {
    return {reinterpret_cast<const char*>(steps.data()), steps.size() * sizeof(Expression::Step)};
  }
  /// Most shaders need none of the transcendental functions, and compile sooner without them.
  bool needs_special_functions() const;
  /// Fewer still need the gamma, Bessel and inverse error functions.
  bool needs_higher_functions() const;
  /// A function for each op that the expression uses.
  std::string functions(const Syntax& syntax) const;
  /// A statement for each step, and one that returns the last.
  std::string body(const Syntax& syntax) const;
};

}  // namespace tw::gpu
