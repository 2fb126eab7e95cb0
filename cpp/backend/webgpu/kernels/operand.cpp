#include "backend/webgpu/kernels/operand.h"

#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// How a binding is declared. A shader may write only a whole element of its array, so a buffer whose elements are
/// written singly cannot be an array of vectors.
struct BufferType {
  bool is_written = false;
  bool is_atomic = false;
  int words_per_element = 1;

  BufferType(std::span<const Operand> operands, int binding) {
    bool is_written_singly = false;
    for (const Operand& operand : operands) {
      if (operand.binding != binding) continue;
      is_written |= operand.is_written();
      is_written_singly |= operand.use == Operand::Use::Write;
      is_atomic |= operand.is_written() && is_packed(operand.dtype);
      if (operand.is_in_quads()) words_per_element = stored_size(operand.dtype);
    }
    if (is_written_singly) words_per_element = 1;
  }

  std::string source(int binding) const {
    const std::string buffer = concat("buffer", binding);
    std::string element = "u32";
    std::string word = buffer + "[i]";
    if (is_atomic) {
      element = "atomic<u32>";
      word = concat("atomicLoad(&", word, ")");
    } else if (words_per_element > 1) {
      element = concat("vec", words_per_element, "u");
      word = concat(buffer, "[i / ", words_per_element, "][i % ", words_per_element, "]");
    }
    return concat("@group(0) @binding(", binding, ") var<storage, ", is_written ? "read_write" : "read", "> ", buffer,
                  ": array<", element, ">;\nfn word", binding, "(i: u32) -> u32 { return ", word, "; }\n");
  }
};

/// The functions that give the bits of an element, and of a quad.
std::string loads_source(const Operand& operand, const BufferType& buffer_type) {
  const int size = stored_size(operand.dtype);
  const std::string_view element = size == 4 ? "word$buffer(i)" : "unpack(word$buffer(i / (32 / $bits)), i, $bits)";
  std::string_view quad = "unpack_bytes(word$buffer(i))";
  if (size > 1 && size == buffer_type.words_per_element) {
    quad = size == 4 ? "buffer$buffer[i]" : "unpack_halves(buffer$buffer[i])";
  } else if (size > 1) {
    quad = "vec4($name_load(4 * i), $name_load(4 * i + 1), $name_load(4 * i + 2), $name_load(4 * i + 3))";
  }
  return concat("fn $name_load(i: u32) -> u32 { return ", element, "; }\n",
                "fn $name_load_quad(i: u32) -> vec4u { return ", quad, "; }\n");
}

/// The dtype whose decoder reads `dtype`'s bits.
DType decoded_as(DType dtype) {
  if (dtype == DType::Int64) return DType::Int32;
  return dtype == DType::Bool || is_unsigned(dtype) ? DType::UInt32 : dtype;
}

std::string encoded_value(const Operand& operand) {
  if (is_floating(operand.dtype)) return concat("encode_", operand.dtype, "(f32(value))");
  if (operand.dtype == DType::Bool) return "u32(nonzero(value))";
  return is_floating(operand.type) ? "wrap_to_integer(value)" : "u32(value)";
}

std::string operand_source(const Operand& operand, const BufferType& buffer_type) {
  std::string text(wgsl::absent);
  if (operand.buffer) text = concat(loads_source(operand, buffer_type), wgsl::input);
  if (operand.buffer && operand.is_written()) {
    const std::string_view single = buffer_type.is_atomic ? wgsl::store_packed : wgsl::store_words;
    text += concat(operand.is_in_quads() ? wgsl::store_quads : single, wgsl::output);
  }
  return gpu::fill_template(text, {{"$name", operand.name.text()},
                                   {"$type", concat(wgsl_type(operand.type))},
                                   {"$buffer", concat(operand.binding)},
                                   {"$bits", concat(8 * stored_size(operand.dtype))},
                                   {"$decode", concat("decode_", decoded_as(operand.dtype))},
                                   {"$encode", encoded_value(operand)},
                                   {"$is_in_quads", operand.is_in_quads() ? "true" : "false"},
                                   {"$fallback", concat(operand.fallback)}});
}

}  // namespace

bool has_quads_along(const View& view, int dim) {
  if (view.strides[dim] != 1 || view.shape[dim] % 4 != 0 || view.offset % 4 != 0) return false;
  for (int d = 0; d < view.rank(); ++d) {
    if (d != dim && view.shape[d] > 1 && view.strides[d] % 4 != 0) return false;
  }
  return true;
}

Operand::Operand(gpu::Name name, const View& view, DType type, Use use) : name(name), type(type), use(use) {
  if (!view) return;
  buffer = Ref(&view.storage->owner());
  offset = static_cast<int32_t>(view.offset);
  dtype = view.dtype();
}

int32_t Operand::signature() const {
  return static_cast<int>(dtype) | wgsl_type(type)[0] << 4 | static_cast<int>(use) << 12 | fallback << 14 |
         binding << 16;
}

std::vector<Launch::Binding> assign_bindings(std::span<Operand> operands) {
  std::vector<Launch::Binding> bindings;
  bindings.reserve(operands.size());
  for (Operand& operand : operands) {
    if (!operand.buffer) continue;
    auto binding = std::ranges::find(bindings, operand.buffer.get(), &Launch::Binding::storage);
    if (binding == bindings.end()) binding = bindings.insert(binding, {operand.buffer.get(), false});
    binding->is_written |= operand.is_written();
    operand.binding = static_cast<int>(binding - bindings.begin()) + 1;
  }
  return bindings;
}

std::string operands_source(std::span<const Operand> operands) {
  std::string text;
  int declared = 0;
  for (const Operand& operand : operands) {
    const BufferType buffer_type(operands, operand.binding);
    if (operand.binding > declared) text += buffer_type.source(++declared);
    text += operand_source(operand, buffer_type);
  }
  return text;
}

}  // namespace tw::webgpu
