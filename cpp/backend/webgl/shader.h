#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/shader_text.h"
#include "backend/webgl/texture_storage.h"
#include "core/access_plan.h"

namespace tw::webgl {

/// Integers packed for a `uniform ivec4` array. A GPU may have only 224 uniform vectors, and each element of an `int`
/// array would take a whole one.
class PackedInts {
 public:
  /// Gives the index of the new word.
  size_t add(int32_t word);
  /// Puts a list in one component of `kMaxRank` consecutive vectors, padded with ones, so that a shader's loop over
  /// dimensions indexes only the array. Gives the index of its first word.
  size_t add(const Dims& list);

  const std::vector<int32_t>& words() const { return words_; }
  size_t vector_count() const { return words_.size() / 4; }

 private:
  /// Takes the next component of a block of `vectors`, or starts a new block if that one is full.
  size_t allocate(size_t& next, size_t vectors);

  std::vector<int32_t> words_;
  size_t next_word_ = 0;
  size_t next_list_ = 0;
};

/// A template from glsl/ with its arguments. They are of three kinds:
///  - definitions and input dtypes decide the text, and make up the generic key;
///  - sizes are uniforms in a generic program and constants in a specialised one, and complete the input-shape key;
///  - values, such as offsets and users' numbers, are always uniforms.
/// Text is generated only when a program must be compiled.
class Shader {
 public:
  /// Which sizes are constants: none, only the variants, or all.
  enum class Tier : uint8_t { Generic, Prepared, Specialised };

  using Name = gpu::Name;

  struct Input {
    Name name;
    Ref<TextureStorage> storage;
    DType dtype;
    DType read_as;
    /// An index into the values.
    size_t offset;
    /// Indices into the sizes. Only a tiled input has the last two.
    size_t shift;
    size_t columns = 0;
    size_t fold = 0;
  };

  /// `main` is one of the embedded sources. `compute` decides the shader's vector type, `V`.
  Shader(std::string_view main, DType compute);

  Shader& define(std::string_view name, std::string_view text = "");
  /// Adds code before `main`. `generate` writes it when needed, and must always write the same for the same `key`.
  Shader& code(std::string_view key, std::function<std::string()> generate);
  /// Adds one of the embedded sources before `main`.
  Shader& include(std::string_view source);
  /// Declares the functions of glsl/input.glsl for a view. They give the compute type, unless there is a `read_as`.
  Shader& input(Name name, const View& view, std::optional<DType> read_as = {});
  Shader& size(Name name, int64_t size);
  /// A size with few possible values, which selects among code paths.
  Shader& variant(Name name, int64_t variant);
  /// A list of sizes, which the shader reads as `NAME(i)`.
  Shader& sizes(Name name, const Dims& list);
  Shader& value(Name name, int32_t bits);
  /// Declares `locate` and `offsets`, from glsl/locate.glsl, for a plan that `out` leads.
  Shader& locate(const AccessPlan& plan, const View& out);

  const std::string& generic_key() const { return key_; }
  std::string variant_key() const { return key_ + variants_; }
  std::string shape_key() const;
  std::string source(Tier tier) const;

  const std::vector<Input>& inputs() const { return inputs_; }
  const PackedInts& sizes() const { return sizes_; }
  const PackedInts& values() const { return values_; }

 private:
  struct Argument {
    enum class Kind : uint8_t { Size, Variant, Sizes, Value };
    Name name;
    Kind kind;
    size_t index;
  };

  std::string size_source(size_t index, Tier tier) const;
  std::string argument_source(const Argument& argument, Tier tier) const;
  std::string input_source(const Input& input, Tier tier) const;

  std::string_view main_;
  DType compute_;
  std::string key_;
  std::string variants_;
  std::vector<std::pair<std::string_view, std::string>> definitions_;
  std::vector<std::function<std::string()>> code_;
  std::vector<Input> inputs_;
  std::vector<Argument> arguments_;
  PackedInts sizes_;
  PackedInts values_;
};

}  // namespace tw::webgl
