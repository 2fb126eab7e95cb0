#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "backend/gpu/shader_text.h"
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
  /// An input whose quads are each read in one load.
  Shader& quad_input(Name name, const View& view);
  /// If the view is absent, every element reads as `fallback`.
  Shader& optional_input(Name name, const View& view, int fallback, std::optional<DType> type = {});
  /// Declares the functions of wgsl/output.wgsl too. If the view is absent, they do nothing.
  Shader& output(Name name, const View& view, std::optional<DType> type = {});

  void launch(int64_t workgroups);
  /// Launches enough workgroups for `args.count` items.
  void launch_over(int64_t count, int items_per_thread = 1);

 private:
  struct Field {
    Name name;
    bool is_float;
  };
  struct Constant {
    Name name;
    int64_t value;
  };

  Shader& add_operand(Operand operand);
  void add_to_key(int64_t number);
  void add_to_key(Name name);
  std::string source() const;

  std::string_view name_;
  DType compute_;
  int threads_;
  std::string key_;
  std::vector<std::string_view> includes_;
  std::vector<std::function<std::string()>> code_;
  std::vector<Constant> constants_;
  std::vector<Operand> operands_;
  std::vector<Field> fields_;
  std::vector<int32_t> words_;  ///< One for each field.
  std::vector<int32_t> axes_;
};

}  // namespace tw::webgpu
