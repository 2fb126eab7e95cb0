#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/webgl/texture_storage.h"
#include "core/access_plan.h"

namespace tw::webgl {

/// Whether the innermost dimension is contiguous, and the others step by whole texels.
bool rows_keep_to_texels(const Dims& strides);

/// A template from glsl/ with its arguments. They are of three kinds:
///  - definitions and input dtypes shape the text, and make up the generic key;
///  - sizes are uniforms in a generic program and constants in a specialised one, and complete the input-shape key;
///  - values, such as offsets and users' numbers, are always uniforms.
/// Text is generated only when a program must be compiled.
class Shader {
 public:
  enum class Tier : uint8_t { Generic, Prepared, Specialised };

  /// A string literal, and perhaps a number after it. Joining them waits until there is text to generate.
  struct Name {
    const char* stem;
    int number = -1;

    Name(const char* stem, int number = -1) : stem(stem), number(number) {}
    std::string text() const { return number < 0 ? stem : concat(stem, number); }
  };

  struct Input {
    Name name;
    Ref<TextureStorage> storage;
    DType read_as;
    /// Where its own sizes and its offset are.
    size_t first_size;
    size_t value;
  };

  /// `main` is one of the embedded sources. `compute` decides the shader's vector type, `V`.
  Shader(std::string_view main, DType compute);

  Shader& define(std::string_view name, std::string_view text = "");
  /// Code to stand before `main`, written by `generate`, which `key` must determine.
  Shader& code(std::string_view key, std::function<std::string()> generate);
  /// Declares the functions of glsl/input.glsl for a view, giving the compute type unless told otherwise.
  Shader& input(Name name, const View& view, std::optional<DType> read_as = {});
  Shader& size(Name name, int64_t size);
  /// A size with few values, which decides what code runs.
  Shader& choice(Name name, int64_t choice);
  /// An array of sizes, read as `NAME(i)`, with `kMaxRank` places for each of `lists`.
  Shader& sizes(Name name, std::span<const Dims> lists);
  Shader& sizes(Name name, const Dims& list) { return sizes(name, {&list, 1}); }
  Shader& value(Name name, int32_t bits);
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
  struct Argument {
    enum class Kind : uint8_t { Size, Choice, Sizes, Value };
    Name name;
    Kind kind;
    size_t index;
  };

  std::string_view main_;
  DType compute_;
  std::string key_;
  std::string choices_;
  std::vector<std::pair<std::string_view, std::string>> definitions_;
  std::vector<std::function<std::string()>> code_;
  std::vector<Input> inputs_;
  std::vector<Argument> arguments_;
  std::vector<int32_t> sizes_;
  std::vector<int32_t> values_;
};

}  // namespace tw::webgl
