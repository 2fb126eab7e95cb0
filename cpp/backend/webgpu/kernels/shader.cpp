#include "backend/webgpu/kernels/shader.h"

#include <bit>

#include "core/access_plan.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// WebGPU's default limit.
constexpr int64_t kMaxWorkgroups = 65535;

}  // namespace

Shader::Shader(std::string_view name, std::string_view main, DType compute, int threads)
    : name_(name), compute_(compute), threads_(threads), code_keys_(wgsl_type(compute)) {
  operands_.reserve(8);
  include(main).constant("THREADS", threads).argument("first_group", 0).argument("opaque_zero", 0);
}

Shader& Shader::include(std::string_view source) {
  declarations_.push_back({Declaration::Kind::Source, source.data(), static_cast<int32_t>(source.size()), 0});
  return *this;
}

Shader& Shader::code(std::string_view key, std::function<std::string()> generate) {
  code_keys_ += key;
  code_.push_back(std::move(generate));
  return *this;
}

Shader& Shader::constant(Name name, int64_t value) {
  declarations_.push_back({Declaration::Kind::Constant, name.stem, name.number, static_cast<int32_t>(value)});
  return *this;
}

Shader& Shader::add_field(Declaration::Kind kind, Name name, int32_t word) {
  declarations_.push_back({kind, name.stem, name.number, 0});
  words_.push_back(word);
  return *this;
}

Shader& Shader::argument(Name name, int64_t value) {
  return add_field(Declaration::Kind::Integer, name, static_cast<int32_t>(value));
}

Shader& Shader::float_argument(Name name, double value) {
  return add_field(Declaration::Kind::Float, name, std::bit_cast<int32_t>(static_cast<float>(value)));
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
  add_field(Declaration::Kind::OperandOffset, operand.name, operand.offset);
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

Shader& Shader::quad_output(Name name, const View& view) {
  return add_operand({name, view, compute_, Operand::Use::WriteQuads});
}

std::string Shader::source() const {
  std::string text = concat("alias V = ", wgsl_type(compute_), ";\n", wgsl::prelude, wgsl::dtypes,
                            is_floating(compute_) ? wgsl::floating : wgsl::integer, operands_source(operands_));
  for (const auto& generate : code_) text += generate();
  std::string fields;
  for (const Declaration& each : declarations_) {
    switch (each.kind) {
      case Declaration::Kind::Source: text.append(each.text, each.number); break;
      case Declaration::Kind::Constant: text += concat("const ", each.name(), " = ", each.value, ";\n"); break;
      case Declaration::Kind::Integer: fields += concat("  ", each.name(), ": i32,\n"); break;
      case Declaration::Kind::Float: fields += concat("  ", each.name(), ": f32,\n"); break;
      case Declaration::Kind::OperandOffset: fields += concat("  ", each.name(), "_offset: i32,\n"); break;
    }
  }
  return concat(text, "struct Arguments {\n", fields, "  axes: array<vec4i, ", kMaxAxes,
                ">,\n}\n@group(0) @binding(0) var<uniform> args: Arguments;\n");
}

void Shader::launch(int64_t workgroups) {
  const std::vector<Launch::Binding> bindings = assign_bindings(operands_);
  auto operand = operands_.begin();
  for (Declaration& each : declarations_) {
    if (each.kind == Declaration::Kind::OperandOffset) each.value = operand++->signature();
  }
  std::string key(reinterpret_cast<const char*>(declarations_.begin()), declarations_.size() * sizeof(Declaration));
  key += code_keys_;
  while (words_.size() % 4 != 0) words_.push_back(0);
  for (const int32_t word : axes_) words_.push_back(word);

  for (int64_t first = 0; first < workgroups; first += kMaxWorkgroups) {
    *words_.begin() = static_cast<int32_t>(first);
    const auto count = static_cast<uint32_t>(std::min(kMaxWorkgroups, workgroups - first));
    webgpu::launch({name_, key, [this] { return source(); }, bindings, words_, {count, 1, 1}});
  }
}

void Shader::launch_over(int64_t count, int items_per_thread) {
  argument("count", count).launch(ceil_div(count, int64_t{threads_} * items_per_thread));
}

}  // namespace tw::webgpu
