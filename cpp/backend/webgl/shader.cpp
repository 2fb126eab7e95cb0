#include "backend/webgl/shader.h"

#include <cctype>

#include "backend/webgl/context.h"
#include "backend/webgl/texels.h"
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

/// The GLSL for one word of a `PackedInts` uniform. `displacement` is added to the index of its vector.
std::string uniform_word(std::string_view array, size_t index, std::string_view displacement = "") {
  return concat(array, "[", index / 4, displacement, "].", std::string_view("xyzw").substr(index % 4, 1));
}

/// What glsl/locate.glsl needs: a statement for each operand, since each has its own list of strides.
std::string offsets_source(size_t operands) {
  std::string clear;
  std::string advance;
  for (size_t i = 0; i < operands; ++i) {
    clear += concat("offsets[", i, "] = ivec4(0);\n");
    advance += concat("offsets[", i, "] += position * STRIDES", i, "(d);\n");
  }
  return concat("ivec4 offsets[", std::max<size_t>(operands, 1), "];\n",  // GLSL has no empty arrays.
                "void clear_offsets() {\n", clear, "}\nvoid advance_offsets(ivec4 position, int d) {\n", advance,
                "}\n");
}

}  // namespace

size_t PackedInts::allocate(size_t& next, size_t vectors) {
  if (next % 4 == 0) {
    next = words_.size();
    // A shader is built for every draw, so it should allocate seldom.
    if (next == 0) words_.reserve(128);
    words_.resize(next + 4 * vectors, 1);
  }
  return next++;
}

size_t PackedInts::add(int32_t word) {
  const size_t index = allocate(next_word_, 1);
  words_[index] = word;
  return index;
}

size_t PackedInts::add(const Dims& list) {
  const size_t first = allocate(next_list_, kMaxRank);
  for (int i = 0; i < list.size(); ++i) words_[first + size_t{4} * i] = static_cast<int32_t>(list[i]);
  return first;
}

Shader::Shader(std::string_view main, DType compute) : main_(main), compute_(compute) {
  // A shader is built for every draw, and growing these step by step took most of that time.
  key_.reserve(256);
  inputs_.reserve(8);
  arguments_.reserve(32);
  append(key_, reinterpret_cast<uintptr_t>(main.data()));
  key_ += glsl_type(compute).vector;
  key_ += static_cast<char>('0' + context().tile_rows);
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

Shader& Shader::include(std::string_view source) {
  return code(concat(reinterpret_cast<uintptr_t>(source.data())), [source] { return std::string(source); });
}

Shader& Shader::input(Name name, const View& view, std::optional<DType> read_as) {
  TextureStorage& storage = TextureStorage::of(view);
  inputs_.push_back({name, Ref(&storage), view.dtype(), read_as.value_or(compute_),
                     values_.add(static_cast<int32_t>(view.offset)), sizes_.add(storage.shift)});
  if (storage.is_tiled()) {
    inputs_.back().columns = sizes_.add(storage.tiling.columns);
    inputs_.back().fold = sizes_.add(storage.tiling.fold);
  }
  key_.append(" ").append(name.stem).append(storage.is_tiled() ? ":tiled " : ":");
  append(key_, stored_as(view.dtype()));
  return *this;
}

Shader& Shader::size(Name name, int64_t size) {
  arguments_.push_back({name, Argument::Kind::Size, sizes_.add(static_cast<int32_t>(size))});
  return *this;
}

Shader& Shader::variant(Name name, int64_t variant) {
  size(name, variant);
  arguments_.back().kind = Argument::Kind::Variant;
  variants_ += concat(" ", variant);
  return *this;
}

Shader& Shader::sizes(Name name, const Dims& list) {
  arguments_.push_back({name, Argument::Kind::Sizes, sizes_.add(list)});
  return *this;
}

Shader& Shader::value(Name name, int32_t bits) {
  arguments_.push_back({name, Argument::Kind::Value, values_.add(bits)});
  return *this;
}

Shader& Shader::locate(const AccessPlan& plan, const View& out) {
  const Dims& strides = plan.strides.back();
  const size_t operands = plan.strides.size() - 1;
  for (size_t i = 0; i < operands; ++i) sizes({"STRIDES", static_cast<int>(i)}, plan.strides[i]);
  return size("RANK", plan.shape.size())
      .sizes("SHAPE", plan.shape)
      .sizes("OUT_STRIDES", strides)
      .variant("ROWS_ALIGNED", has_texels_along(out.offset, plan.shape, strides, plan.shape.size() - 1))
      .value("OUT_OFFSET", static_cast<int32_t>(out.offset))
      .code(concat("locate ", operands), [operands] { return concat(offsets_source(operands), glsl::locate); });
}

std::string Shader::shape_key() const {
  const std::vector<int32_t>& words = sizes_.words();
  return concat(key_, " ", std::string_view(reinterpret_cast<const char*>(words.data()), words.size() * 4));
}

std::string Shader::size_source(size_t index, Tier tier) const {
  return tier == Tier::Specialised ? concat("(", sizes_.words()[index], ")") : uniform_word("sizes", index);
}

std::string Shader::argument_source(const Argument& argument, Tier tier) const {
  const auto& [name, kind, index] = argument;
  const auto macro = [&](const std::string& text) { return concat("#define ", argument.name.text(), text, "\n"); };
  if (kind == Argument::Kind::Value) return macro(" " + uniform_word("values", index));
  if (kind == Argument::Kind::Variant && tier == Tier::Prepared) tier = Tier::Specialised;
  if (kind != Argument::Kind::Sizes) return macro(" " + size_source(index, tier));
  if (tier != Tier::Specialised) return macro("(i) " + uniform_word("sizes", index, " + (i)"));

  // A constant array would need an array constructor, which some drivers refuse.
  std::string text = concat("int ", name.text(), "(int i) { return ");
  for (size_t i = 0; i < kMaxRank; ++i) {
    if (const int32_t size = sizes_.words()[index + 4 * i]; size != 1) text += concat("i == ", i, " ? ", size, " : ");
  }
  return text += "1; }\n";
}

std::string Shader::input_source(const Input& input, Tier tier) const {
  return gpu::fill_template(glsl::input, {
                                             {"$name", input.name.text()},
                                             {"$NAME", upper_case(input.name.text())},
                                             {"$type", concat(glsl_type(input.read_as).vector)},
                                             {"$decode", concat("decode_", stored_as(input.dtype))},
                                             {"$tiled", concat(input.storage->is_tiled())},
                                             {"$offset", uniform_word("values", input.offset)},
                                             {"$shift", size_source(input.shift, tier)},
                                             {"$columns", size_source(input.columns, tier)},
                                             {"$fold", size_source(input.fold, tier)},
                                         });
}

std::string Shader::source(Tier tier) const {
  const auto [vector, scalar] = glsl_type(compute_);
  std::string text =
      concat(kHeader, "#define V ", vector, "\n#define S ", scalar, "\n#define FLOATING ", is_floating(compute_),
             "\n#define TILE_ROWS ", context().tile_rows, "\nuniform ivec4 values[", values_.vector_count(), "];\n");
  if (tier != Tier::Specialised) text += concat("uniform ivec4 sizes[", sizes_.vector_count(), "];\n");
  for (const auto& [name, definition] : definitions_) text += concat("#define ", name, " ", definition, "\n");
  for (const Argument& argument : arguments_) text += argument_source(argument, tier);
  text += concat(glsl::prelude, glsl::dtypes);
  for (const Input& input : inputs_) text += input_source(input, tier);
  for (const auto& generate : code_) text += generate();
  return text += main_;
}

}  // namespace tw::webgl
