#include "webgl/shader.h"

#include <cctype>

#include "glsl/sources.h"
#include "webgl/context.h"
#include "webgl/texture_storage.h"

namespace tw::webgl {
namespace {

constexpr std::string_view kHeader =
    "#version 300 es\n"
    "precision highp float;\n"
    "precision highp int;\n"
    "precision highp usampler2D;\n"
    "precision highp usampler2DArray;\n";

struct GlslType {
  std::string_view vector;
  std::string_view scalar;
};

GlslType glsl_type(DType dtype) {
  if (is_floating(dtype)) return {"vec4", "float"};
  return dtype == DType::UInt32 ? GlslType{"uvec4", "uint"} : GlslType{"ivec4", "int"};
}

/// The dtype whose decoder reads `dtype`'s texels.
DType stored_as(DType dtype) { return is_floating(dtype) || dtype == DType::UInt32 ? dtype : DType::Int32; }

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

bool is_tiled(const View& view) { return TextureStorage::of(view).format.layers > 0; }

std::string input_source(const Shader::Input& input) {
  const std::array<std::pair<std::string_view, std::string>, 5> words{{
      {"$name", input.name},
      {"$NAME", upper_case(input.name)},
      {"$type", concat(glsl_type(input.read_as).vector)},
      {"$decode", concat("decode_", stored_as(input.view.dtype()))},
      {"$tiled", concat(is_tiled(input.view))},
  }};
  std::string text(glsl::input);
  for (const auto& [word, replacement] : words) {
    for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.replace(at, word.size(), replacement);
  }
  return text;
}

}  // namespace

Shader::Shader(std::string_view main, DType compute)
    : main_(main),
      compute_(compute),
      key_(concat(reinterpret_cast<uintptr_t>(main.data()), glsl_type(compute).vector)) {
  value("OPAQUE_ZERO", 0);
}

Shader& Shader::define(std::string_view name, std::string_view text) {
  definitions_ += concat("#define ", name, " ", text, "\n");
  key_ += concat(" ", name, "=", text);
  return *this;
}

Shader& Shader::code(std::string_view key, std::function<std::string()> generate) {
  key_ += concat(" {", key, "}");
  code_.push_back(std::move(generate));
  return *this;
}

Shader& Shader::input(std::string name, const View& view, std::optional<DType> read_as) {
  const TextureStorage& storage = TextureStorage::of(view);
  const std::string prefix = upper_case(name);
  size(prefix + "_SHIFT", storage.shift).value(prefix + "_OFFSET", static_cast<int32_t>(view.offset));
  if (is_tiled(view)) size(prefix + "_COLUMNS", storage.tiling.columns).size(prefix + "_FOLD", storage.tiling.fold);
  key_ += concat(" ", name, is_tiled(view) ? ":tiled " : ":", stored_as(view.dtype()));
  inputs_.push_back({std::move(name), view, read_as.value_or(compute_)});
  return *this;
}

Shader& Shader::size(std::string name, int64_t size) {
  names_.push_back({std::move(name), Name::Kind::Size, sizes_.size()});
  sizes_.push_back(static_cast<int32_t>(size));
  return *this;
}

Shader& Shader::choice(std::string name, int64_t choice) {
  size(std::move(name), choice);
  names_.back().kind = Name::Kind::Choice;
  choices_ += concat(" ", choice);
  return *this;
}

Shader& Shader::sizes(std::string name, std::span<const Dims> lists) {
  names_.push_back({std::move(name), Name::Kind::Sizes, sizes_.size()});
  for (const Dims& list : lists) {
    for (int d = 0; d < kMaxRank; ++d) sizes_.push_back(d < list.size() ? static_cast<int32_t>(list[d]) : 1);
  }
  return *this;
}

Shader& Shader::value(std::string name, int32_t bits) {
  names_.push_back({std::move(name), Name::Kind::Value, values_.size()});
  values_.push_back(bits);
  return *this;
}

Shader& Shader::locate(const AccessPlan& plan, const View& out) {
  const Dims& strides = plan.strides.back();
  const auto aligned = [](int64_t stride) { return stride % 4 == 0; };
  // GLSL has no empty arrays, so where there are no inputs the output stands in as an operand.
  const size_t operands = std::max<size_t>(plan.strides.size() - 1, 1);
  return define("OPERANDS", concat(operands))
      .choice("RANK", plan.shape.size())
      .sizes("SHAPE", plan.shape)
      .sizes("OUT_STRIDES", strides)
      .sizes("STRIDES", {plan.strides.data(), operands})
      .size("ROWS_ALIGNED",
            strides.back() == 1 && aligned(out.offset) && std::all_of(strides.begin(), strides.end() - 1, aligned))
      .value("OUT_OFFSET", static_cast<int32_t>(out.offset))
      .code("locate", [] { return std::string(glsl::locate); });
}

std::string Shader::shape_key() const {
  return concat(key_, " ", std::string_view(reinterpret_cast<const char*>(sizes_.data()), sizes_.size() * 4));
}

std::string Shader::source(Tier tier) const {
  const auto [vector, scalar] = glsl_type(compute_);
  std::string text = concat(kHeader, "#define V ", vector, "\n#define S ", scalar, "\n#define FLOATING ",
                            is_floating(compute_), "\n#define MAX_RANK ", kMaxRank, "\n#define TILE_ROWS ",
                            context().tile_rows(), "\n", definitions_, "uniform int values[", values_.size(), "];\n");
  if (tier != Tier::Specialised) {
    text += concat("uniform int sizes[", sizes_.size(), "];\n");
  } else {
    text += concat("const int sizes[", sizes_.size(), "] = int[](");
    for (size_t i = 0; i < sizes_.size(); ++i) text += concat(sizes_[i], i + 1 < sizes_.size() ? ", " : ");\n");
  }
  for (const auto& [name, kind, index] : names_) {
    if (kind == Name::Kind::Choice && tier == Tier::Prepared) {
      text += concat("#define ", name, " ", sizes_[index], "\n");
    } else if (kind == Name::Kind::Sizes) {
      text += concat("#define ", name, "(i) sizes[", index, " + (i)]\n");
    } else {
      text += concat("#define ", name, kind == Name::Kind::Value ? " values[" : " sizes[", index, "]\n");
    }
  }
  text += concat(glsl::prelude, glsl::dtypes);
  for (const Input& input : inputs_) text += input_source(input);
  for (const auto& generate : code_) text += generate();
  return text += main_;
}

}  // namespace tw::webgl
