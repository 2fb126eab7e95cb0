#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/access_plan.h"
#include "core/view.h"

namespace tw::webgl {

/// A template from glsl/ with its arguments. They are of three kinds:
///  - definitions and input dtypes shape the text, and make up the generic key;
///  - sizes are uniforms in a generic program and constants in a specialised one, and complete the input-shape key;
///  - values, such as offsets and users' numbers, are always uniforms.
/// Text is generated only when a program must be compiled.
class Shader {
 public:
  enum class Tier : uint8_t { Generic, Prepared, Specialised };

  struct Input {
    std::string name;
    View view;
    DType read_as;
  };

  /// `main` is one of the embedded sources. `compute` decides the shader's vector type, `V`.
  Shader(std::string_view main, DType compute);

  Shader& define(std::string_view name, std::string_view text = "");
  /// Code to stand before `main`, written by `generate`, which `key` must determine.
  Shader& code(std::string_view key, std::function<std::string()> generate);
  /// Declares the functions of glsl/input.glsl for a view, giving the compute type unless told otherwise.
  Shader& input(std::string name, const View& view, std::optional<DType> read_as = {});
  Shader& size(std::string name, int64_t size);
  /// A size with few values, which decides what code runs.
  Shader& choice(std::string name, int64_t choice);
  /// An array of sizes, read as `NAME(i)`, with `kMaxRank` places for each of `lists`.
  Shader& sizes(std::string name, std::span<const Dims> lists);
  Shader& sizes(std::string name, const Dims& list) { return sizes(std::move(name), {&list, 1}); }
  Shader& value(std::string name, int32_t bits);
  /// Declares `locate`, from glsl/locate.glsl, for a plan that `out` leads.
  Shader& locate(const AccessPlan& plan, const View& out);

  const std::string& generic_key() const { return key_; }
  std::string choice_key() const { return key_ + choices_; }
  std::string shape_key() const;
  std::string source(Tier tier) const;

  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<int32_t>& sizes() const { return sizes_; }
  const std::vector<int32_t>& values() const { return values_; }

 private:
  struct Name {
    enum class Kind : uint8_t { Size, Choice, Sizes, Value };
    std::string text;
    Kind kind;
    size_t index;
  };

  std::string_view main_;
  DType compute_;
  std::string key_;
  std::string choices_;
  std::string definitions_;
  std::vector<std::function<std::string()>> code_;
  std::vector<Input> inputs_;
  std::vector<Name> names_;
  std::vector<int32_t> sizes_;
  std::vector<int32_t> values_;
};

}  // namespace tw::webgl
