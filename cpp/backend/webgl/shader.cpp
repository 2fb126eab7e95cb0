#include "backend/webgl/shader.h"

#include <cctype>

#include "backend/webgl/context.h"
#include "glsl/sources.h"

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

std::string input_source(const Shader::Input& input) {
  const std::array<std::pair<std::string_view, std::string>, 7> words{{
      {"$name", input.name.text()},
      {"$NAME", upper_case(input.name.text())},
      {"$type", concat(glsl_type(input.read_as).vector)},
      {"$decode", concat("decode_", stored_as(input.storage->dtype))},
      {"$tiled", concat(input.storage->is_tiled())},
      {"$size", concat(input.first_size)},
      {"$value", concat(input.value)},
  }};
  std::string text(glsl::input);
  for (const auto& [word, replacement] : words) {
    for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.replace(at, word.size(), replacement);
  }
  return text;
}

}  // namespace

bool rows_keep_to_texels(const Dims& strides) {
  return strides.back() == 1 && std::all_of(strides.begin(), strides.end() - 1, [](int64_t s) { return s % 4 == 0; });
}

Shader::Shader(std::string_view main, DType compute) : main_(main), compute_(compute) {
  // A shader is built for every draw, and growing these step by step took most of that time.
  key_.reserve(256);
  inputs_.reserve(8);
  arguments_.reserve(32);
  sizes_.reserve(128);
  values_.reserve(16);
  append(key_, reinterpret_cast<uintptr_t>(main.data()));
  key_ += glsl_type(compute).vector;
  value("OPAQUE_ZERO", 0);
}

Shader& Shader::define(std::string_view name, std::string_view text) {
  definitions_.emplace_back(name, text);
  key_.append(" ").append(name).append("=").append(text);
  return *this;
}

Shader& Shader::code(std::string_view key, std::function<std::string()> generate) {
  key_.append(" {").append(key).append("}");
  code_.push_back(std::move(generate));
  return *this;
}

Shader& Shader::input(Name name, const View& view, std::optional<DType> read_as) {
  TextureStorage& storage = TextureStorage::of(view);
  inputs_.push_back({name, Ref(&storage), read_as.value_or(compute_), sizes_.size(), values_.size()});
  sizes_.push_back(storage.shift);
  if (storage.is_tiled()) sizes_.insert(sizes_.end(), {storage.tiling.columns, storage.tiling.fold});
  values_.push_back(static_cast<int32_t>(view.offset));
  key_.append(" ").append(name.stem).append(storage.is_tiled() ? ":tiled " : ":");
  append(key_, stored_as(view.dtype()));
  return *this;
}

Shader& Shader::size(Name name, int64_t size) {
  arguments_.push_back({name, Argument::Kind::Size, sizes_.size()});
  sizes_.push_back(static_cast<int32_t>(size));
  return *this;
}

Shader& Shader::choice(Name name, int64_t choice) {
  size(name, choice);
  arguments_.back().kind = Argument::Kind::Choice;
  choices_ += concat(" ", choice);
  return *this;
}

Shader& Shader::sizes(Name name, std::span<const Dims> lists) {
  arguments_.push_back({name, Argument::Kind::Sizes, sizes_.size()});
  for (const Dims& list : lists) {
    sizes_.resize(sizes_.size() + kMaxRank, 1);
    std::ranges::transform(list, sizes_.end() - kMaxRank, [](int64_t size) { return static_cast<int32_t>(size); });
  }
  return *this;
}

Shader& Shader::value(Name name, int32_t bits) {
  arguments_.push_back({name, Argument::Kind::Value, values_.size()});
  values_.push_back(bits);
  return *this;
}

Shader& Shader::locate(const AccessPlan& plan, const View& out) {
  const Dims& strides = plan.strides.back();
  // GLSL has no empty arrays, so where there are no inputs the output stands in as an operand.
  const size_t operands = std::max<size_t>(plan.strides.size() - 1, 1);
  return define("OPERANDS", concat(operands))
      .size("RANK", plan.shape.size())
      .sizes("SHAPE", plan.shape)
      .sizes("OUT_STRIDES", strides)
      .sizes("STRIDES", {plan.strides.data(), operands})
      .choice("ROWS_ALIGNED", out.offset % 4 == 0 && rows_keep_to_texels(strides))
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
                            context().tile_rows(), "\nuniform int values[", values_.size(), "];\n");
  for (const auto& [name, definition] : definitions_) text += concat("#define ", name, " ", definition, "\n");
  if (tier != Tier::Specialised) {
    text += concat("uniform int sizes[", sizes_.size(), "];\n");
  } else {
    text += concat("const int sizes[", sizes_.size(), "] = int[](");
    for (size_t i = 0; i < sizes_.size(); ++i) text += concat(sizes_[i], i + 1 < sizes_.size() ? ", " : ");\n");
  }
  for (const auto& [name, kind, index] : arguments_) {
    text += "#define " + name.text();
    if (kind == Argument::Kind::Choice && tier == Tier::Prepared) {
      text += concat(" ", sizes_[index], "\n");
    } else if (kind == Argument::Kind::Sizes) {
      text += concat("(i) sizes[", index, " + (i)]\n");
    } else {
      text += concat(kind == Argument::Kind::Value ? " values[" : " sizes[", index, "]\n");
    }
  }
  text += concat(glsl::prelude, glsl::dtypes);
  for (const Input& input : inputs_) text += input_source(input);
  for (const auto& generate : code_) text += generate();
  return text += main_;
}

}  // namespace tw::webgl
