#include "backend/webgpu/kernels/shader.h"

#include <bit>

#include "core/access_plan.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// Enough for a `Map` with the most inputs at the highest rank.
constexpr int kMaxAxes = 96;
/// WebGPU's default limit.
constexpr int64_t kMaxWorkgroups = 65535;

}  // namespace

Shader::Shader(std::string_view name, std::string_view main, DType compute, int threads)
    : name_(name), compute_(compute), threads_(threads) {
  // A shader is built for every dispatch, so it should allocate seldom.
  key_.reserve(512);
  includes_.reserve(8);
  constants_.reserve(16);
  operands_.reserve(8);
  fields_.reserve(48);
  words_.reserve(128);
  axes_.reserve(64);
  key_ += wgsl_type(compute);
  include(main).constant("THREADS", threads).argument("first_group", 0).argument("opaque_zero", 0);
}

void Shader::add_to_key(int64_t number) {
  const auto word = static_cast<int32_t>(number);
  key_.append(reinterpret_cast<const char*>(&word), sizeof word);
}

// Names and sources are literals, so their addresses tell them apart.
void Shader::add_to_key(Name name) { add_to_key(reinterpret_cast<intptr_t>(name.stem) + (int64_t{name.number} << 24)); }

Shader& Shader::include(std::string_view source) {
  add_to_key(reinterpret_cast<intptr_t>(source.data()));
  includes_.push_back(source);
  return *this;
}

Shader& Shader::code(std::string_view key, std::function<std::string()> generate) {
  add_to_key(std::ssize(key));
  key_ += key;
  code_.push_back(std::move(generate));
  return *this;
}

Shader& Shader::constant(Name name, int64_t value) {
  add_to_key(name);
  add_to_key(value);
  constants_.push_back({name, value});
  return *this;
}

Shader& Shader::argument(Name name, int64_t value) {
  add_to_key(name);
  fields_.push_back({name, false});
  words_.push_back(static_cast<int32_t>(value));
  return *this;
}

Shader& Shader::float_argument(Name name, double value) {
  argument(name, std::bit_cast<int32_t>(static_cast<float>(value)));
  fields_.back().is_float = true;
  return *this;
}

Shader& Shader::axes(Name name, Dims shape, std::initializer_list<Dims> strides) {
  std::array<Dims, 3> operands;
  std::ranges::copy(strides, operands.begin());
  collapse(shape, {operands.data(), strides.size()});
  argument(name, std::ssize(axes_) / 4 * 16 + shape.size());
  for (int d = 0; d < shape.size(); ++d) {
    axes_.push_back(static_cast<int32_t>(shape[d]));
    for (const Dims& each : operands) axes_.push_back(each.empty() ? 0 : static_cast<int32_t>(each[d]));
  }
  return *this;
}

Shader& Shader::add_operand(Operand operand) {
  add_to_key(operand.name);
  words_.push_back(operand.offset);
  fields_.push_back({nullptr, false});  // Named after the operand.
  operands_.push_back(std::move(operand));
  return *this;
}

Shader& Shader::input(Name name, const View& view, std::optional<DType> type) {
  return add_operand({name, view, type.value_or(compute_), Operand::Use::Read});
}

Shader& Shader::quad_input(Name name, const View& view) {
  return add_operand({name, view, compute_, Operand::Use::ReadQuads});
}

Shader& Shader::optional_input(Name name, const View& view, int fallback, std::optional<DType> type) {
  input(name, view, type);
  operands_.back().fallback = fallback;
  return *this;
}

Shader& Shader::output(Name name, const View& view, std::optional<DType> type) {
  return add_operand({name, view, type.value_or(compute_), Operand::Use::Write});
}

std::string Shader::source() const {
  std::string text = concat("alias V = ", wgsl_type(compute_), ";\n");
  for (const auto& [name, value] : constants_) text += concat("const ", name.text(), " = ", value, ";\n");

  text += "struct Arguments {\n";
  auto operand = operands_.begin();
  for (const auto& [name, is_float] : fields_) {
    const std::string field = name.stem != nullptr ? name.text() : operand++->name.text() + "_offset";
    text += concat("  ", field, is_float ? ": f32,\n" : ": i32,\n");
  }
  text += concat("  axes: array<vec4i, ", kMaxAxes, ">,\n}\n@group(0) @binding(0) var<uniform> args: Arguments;\n");

  text += concat(wgsl::prelude, wgsl::dtypes, is_floating(compute_) ? wgsl::floating : wgsl::integer);
  text += operands_source(operands_);
  for (const auto& generate : code_) text += generate();
  for (const std::string_view included : includes_) text += included;
  return text;
}

void Shader::launch(int64_t workgroups) {
  const std::vector<Launch::Binding> bindings = assign_bindings(operands_);
  for (const Operand& operand : operands_) add_to_key(operand.signature());
  words_.resize(round_up(std::ssize(words_), 4));
  words_.insert(words_.end(), axes_.begin(), axes_.end());

  for (int64_t first = 0; first < workgroups; first += kMaxWorkgroups) {
    words_[0] = static_cast<int32_t>(first);
    const auto count = static_cast<uint32_t>(std::min(kMaxWorkgroups, workgroups - first));
    webgpu::launch({name_, key_, [this] { return source(); }, bindings, words_, {count, 1, 1}});
  }
}

void Shader::launch_over(int64_t count, int items_per_thread) {
  argument("count", count).launch(ceil_div(count, int64_t{threads_} * items_per_thread));
}

}  // namespace tw::webgpu
