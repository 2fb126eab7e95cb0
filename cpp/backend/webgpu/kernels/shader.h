#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "backend/gpu/shader_text.h"
#include "backend/webgpu/kernels/inline_vector.h"
#include "backend/webgpu/kernels/operand.h"

namespace tw::webgpu {

/// A template from wgsl/ with its arguments. Constants, dtypes and added code decide the text, and make up the key
/// under which the pipeline is cached. Sizes, offsets and users' numbers are uniforms, so a new shape compiles nothing.
/// Text is generated only when a pipeline must be compiled.
class Shader {
 public:
  using Name = gpu::Name;
  static constexpr int kThreads = 256;

  /// `main` is one of the embedded sources. `compute` decides the shader's scalar type, `V`.
  Shader(std::string_view name, std::string_view main, DType compute, int threads = kThreads);

  /// Adds one of the embedded sources.
  Shader& include(std::string_view source);
  /// Adds code. `generate` writes it when needed, and must always write the same for the same `key`.
  Shader& code(std::string_view key, std::function<std::string()> generate);
  Shader& constant(Name name, int64_t value);

  /// An `i32` field of `args`.
  Shader& argument(Name name, int64_t value);
  Shader& float_argument(Name name, double value);
  /// An argument for `locate`, in wgsl/prelude.wgsl, with the strides of up to three operands.
  Shader& axes(Name name, Dims shape, std::initializer_list<Dims> strides);

  /// Declares the functions of wgsl/input.wgsl for a view. They give the compute type, unless there is a `type`.
  Shader& input(Name name, const View& view, std::optional<DType> type = {});
  /// An input that is read four aligned elements at a time, in one load.
  Shader& quad_input(Name name, const View& view);
  /// If the view is absent, every element reads as `fallback`.
  Shader& optional_input(Name name, const View& view, int fallback, std::optional<DType> type = {});
  /// Declares the functions of wgsl/output.wgsl too. If the view is absent, they do nothing.
  Shader& output(Name name, const View& view, std::optional<DType> type = {});
  Shader& quad_output(Name name, const View& view);

  void launch(int64_t workgroups);
  /// Launches enough workgroups for `args.count` items.
  void launch_over(int64_t count, int items_per_thread = 1);

 private:
  /// Enough for a `Map` with the most inputs at the highest rank.
  static constexpr size_t kMaxAxes = 96;
  static constexpr size_t kMaxFields = 128;

  /// Something that the shader declares. Names and sources are literals, so the bytes of these make up the key.
  struct Declaration {
    // NOLINTNEXTLINE(performance-enum-size): a smaller one would leave padding in the key.
    enum class Kind : int32_t { Source, Constant, Integer, Float, OperandOffset };
    Kind kind;
    const char* text;
    int32_t number;  ///< The number after a name, or the length of a source.
    int32_t value;   ///< That of a constant, or an operand's signature.

    std::string name() const { return Name(text, number).text(); }
  };

  Shader& add_field(Declaration::Kind kind, Name name, int32_t word);
  Shader& add_operand(Operand operand);
  std::string source() const;

  std::string_view name_;
  DType compute_;
  int threads_;
  InlineVector<Declaration, kMaxFields + 32> declarations_;
  InlineVector<int32_t, kMaxFields + 4 * kMaxAxes> words_;  ///< One for each field, and in the end the axes too.
  InlineVector<int32_t, 4 * kMaxAxes> axes_;
  std::vector<Operand> operands_;
  std::string code_keys_;
  InlineVector<std::function<std::string()>, 3> code_;
};

}  // namespace tw::webgpu
