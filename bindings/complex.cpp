// The ops that exist only for complex numbers, and the complex forms of the others. Each form has the parameters of
// the real one in ops.cpp.
#include "bindings/complex_forms.h"
#include "complex/arithmetic.h"
#include "complex/backward.h"
#include "complex/comparison.h"
#include "complex/creation.h"
#include "complex/functions.h"
#include "complex/history.h"
#include "complex/products.h"
#include "complex/reductions.h"
#include "complex/shapes.h"
#include "ops/backward.h"
#include "ops/composite_products.h"
#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/creation.h"
#include "ops/differences.h"
#include "ops/einsum.h"
#include "ops/norms.h"
#include "ops/scattering.h"
#include "ops/stacking.h"
#include "ops/views.h"

namespace tw::bindings {
namespace {

namespace field = any_field;

using Field = const FieldTensor&;
using Value = const FieldOperand&;

/// Reads an elementwise op's operands, runs it, and for its in-place form writes the result over the first.
void run_elementwise(Call& call, size_t arity, const std::function<FieldTensor(const FieldTensors&)>& op) {
  FieldTensors operands;
  while (operands.size() < arity) operands.push_back(call.next<FieldOperand>());
  // A result is a tensor, even if every operand is a number.
  if (std::ranges::all_of(operands, [](Field operand) { return operand.data.is_number(); }))
    operands[0] = to(operands[0], field::result_type({operands.data(), 1}));
  if (call.next<Into>() == Into::New) return call.reply(op(operands));
  const FieldTensor self = operands[0];
  // A gradient may need the values from before the write.
  if (std::ranges::any_of(operands, field::is_tracked)) {
    for (FieldTensor& operand : operands) {
      if (operand.data.view().shares_memory(self.data.view())) operand = clone(operand);
    }
  }
  call.reply(update(self, op(operands)));
}

struct Elementwise {
  size_t arity;
  std::function<FieldTensor(const FieldTensors& operands)> op;
};

void define_field_op(std::string_view name, Elementwise entry) {
  const auto invoke = [](const void* stored, Call& call) {
    const auto& [arity, op] = *static_cast<const Elementwise*>(stored);
    run_elementwise(call, arity, op);
  };
  add_function(complex_form_of(name), invoke, new Elementwise(std::move(entry)), true);
}

/// Defines the complex form of an op whose parameters are all operands.
void define_field_op(std::string_view name, size_t arity, FieldTensor (*op)(const FieldTensors&)) {
  define_field_op(name, {arity, op});
}

Tensor truth(Field input) { return ne(input, 0); }

void invoke_complex_div(const void* /*callable*/, Call& call) {
  run_elementwise(call, 2, [&](const FieldTensors& z) {
    check(!call.next<std::optional<std::string>>(), kInvalidDType, "a complex quotient cannot be rounded");
    return scaled(z[0], call.next<FieldOperand>()) / z[1];
  });
}

void define_complex_elementwise() {
  using Z = const FieldTensors&;
  for (const Op op : field::holomorphic_ops()) {
    define_field_op(info(op).name, {1, [op](Z z) { return holomorphic(op, z[0]); }});
  }
  define_field_op("add", 4, [](Z z) { return scaled(z[0], z[3]) + scaled(z[1], z[2]); });
  define_field_op("sub", 4, [](Z z) { return scaled(z[0], z[3]) - scaled(z[1], z[2]); });
  define_field_op("mul", 3, [](Z z) { return scaled(z[0] * z[1], z[2]); });
  add_function(complex_form_of("div"), invoke_complex_div, nullptr, true);
  define_field_op("addcmul", 4, [](Z z) { return z[0] + scaled(z[1], z[3]) * z[2]; });
  define_field_op("addcdiv", 4, [](Z z) { return z[0] + scaled(z[1], z[3]) / z[2]; });
  define_field_op("lerp", 3, [](Z z) { return lerp(z[0], z[1], z[2]); });
  define_field_op("pow", 2, [](Z z) { return pow(z[0], z[1]); });
  define_field_op("float_power", 2, [](Z z) {
    return pow(to(z[0], field::complex_type(DType::Float64)), to(z[1], {DType::Float64, z[1].is_complex}));
  });
  define_field_op("square", 1, [](Z z) { return z[0] * z[0]; });
  define_field_op("neg", 1, [](Z z) { return -z[0]; });
  define_field_op("sgn", 1, [](Z z) { return sgn(z[0]); });
  define_field_op("sinc", 1, [](Z z) { return sinc(z[0]); });
  define_field_op("abs", 1, [](Z z) -> FieldTensor { return abs(z[0]); });
  define_field_op("eq", 2, [](Z z) -> FieldTensor { return eq(z[0], z[1]); });
  define_field_op("ne", 2, [](Z z) -> FieldTensor { return ne(z[0], z[1]); });
  define_field_op("isnan", 1, [](Z z) -> FieldTensor { return isnan(z[0]); });
  define_field_op("isinf", 1, [](Z z) -> FieldTensor { return isinf(z[0]); });
  define_field_op("isfinite", 1, [](Z z) -> FieldTensor { return isfinite(z[0]); });
  define_field_op("logical_not", 1, [](Z z) -> FieldTensor { return eq(z[0], 0); });
  for (const Op op : {Op::logical_and, Op::logical_or, Op::logical_xor}) {
    define_field_op(info(op).name, {2, [op](Z z) { return run_op(op, std::array{truth(z[0]), truth(z[1])}); }});
  }
  define_complex("where", [](const Tensor& condition, Value a, Value b) { return where(condition, a, b); });
  define_complex("isclose", field::isclose);
  define_complex("allclose", field::allclose);
  define_complex("equal", field::equal);
  define_partwise({0}, {"positive", "nan_to_num", "nan_to_num_"});
  define_partwise({0, 2}, {"masked_fill", "masked_fill_"});
}

using Factory = FieldTensor (*)(const Dims&, FieldType, Device);

void define_complex_factory(std::string_view name, Factory make) {
  define_complex(name, make);
  define_complex(concat(name, "_like"), [make](Field model, MaybeFieldType type, MaybeDevice device) {
    return make(model.shape(), type.value_or(model.type()), device.value_or(model.device()));
  });
}

void define_complex_creation() {
  define_complex_factory("empty", field::empty);
  define_complex_factory("zeros", field::zeros);
  define_complex_factory("ones", field::ones);
  define_complex_factory("rand", field::rand);
  define_complex_factory("randn", field::randn);
  define_complex("full", [](const Dims& shape, Value value, FieldType type, Device device) {
    return full(shape, value, type, device);
  });
  define_complex("full_like", [](Field model, Value value, MaybeFieldType type, MaybeDevice device) {
    return full(model.shape(), value, type.value_or(model.type()), device.value_or(model.device()));
  });
  define_complex("eye", field::eye);
  define_complex("normal_", field::normal_);
  define_on_pairs({"uniform_", "zero_"});
  define_complex("linspace", [](Value start, Value end, int64_t steps, FieldType type, Device device) {
    return linspace(start, end, steps, type, device);
  });
  define_complex("logspace", [](Value start, Value end, int64_t steps, double base, FieldType type, Device device) {
    return logspace(start, end, steps, base, type, device);
  });
}

/// Lets a function of the data of two tensors give one the elements of the other.
void define_adoption(std::string_view name, void (*adopt)(const Tensor& self, const Tensor& source)) {
  define_complex(name, [adopt](Field self, Field source) {
    check(self.is_complex == source.is_complex, kInvalidDType, "a tensor of ", self.type(), " cannot become one of ",
          source.type());
    adopt(self.data, source.data);
  });
}

void define_complex_movement() {
  define_complex("clone", field::clone);
  define_complex("detach", field::detach);
  define_complex("contiguous", [](Field input, std::string_view format) {
    choose("memoryFormat of a complex tensor", format, {"contiguous_format"});
    return contiguous(input);
  });
  define_complex("is_contiguous", [](Field input, std::string_view format) {
    choose("memoryFormat of a complex tensor", format, {"contiguous_format"});
    return input.data.view().is_contiguous();
  });
  define_complex("to", [](Field input, MaybeFieldType type, MaybeDevice device) {
    return to(input, type.value_or(input.type()), device.value_or(input.device()));
  });
  define_complex("relocate", [](Field leaf, FieldType type, Device device) {
    check(type.is_complex == leaf.is_complex, kInvalidDType, "a tensor of ", leaf.type(), " cannot become one of ",
          type);
    relocate(leaf.data, type.part, device);
  });
  define_adoption("become_", [](const Tensor& self, const Tensor& view) { become_(self, view); });
  define_adoption("assign_data", assign_data);
  define_adoption("set_data", [](const Tensor& leaf, const Tensor& source) { leaf.set_view(source.view()); });
  define_complex("deliver_", field::deliver_);
  define_complex("update_", field::update);
  define_complex("copy_", field::copy_);
  define_complex("fill_", [](Field self, Value value) { return fill_(self, value); });
  define_complex("as_strided", field::as_strided);
  define_complex("ravel", [](Field input) { return reshape(contiguous(input), {input.numel()}); });
  define_complex("broadcast_tensors", [](FieldTensors tensors) {
    Dims shape;
    for (Field tensor : tensors) shape = broadcast_shapes(shape, tensor.shape());
    for (FieldTensor& tensor : tensors) tensor = expand(tensor, shape);
    return tensors;
  });
  for (int rank = 1; rank <= 3; ++rank) {
    define_complex(concat("atleast", rank, "d"), [rank](FieldTensors tensors) {
      for (FieldTensor& each : tensors) each = partwise(each, [&](const Tensor& x) { return at_least(rank, {x})[0]; });
      return tensors;
    });
  }
  // clang-format off
  define_partwise({0}, {
      "view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "permute", "transpose", "t", "movedim", "expand",
      "narrow", "select", "diagonal", "unfold", "cat", "stack", "hstack", "vstack", "dstack", "column_stack",
      "cartesian_prod", "block_diag", "split", "chunk", "tensor_split", "hsplit", "vsplit", "dsplit", "unbind",
      "meshgrid", "flip", "fliplr", "flipud", "rot90", "roll", "repeat", "tile", "dilate", "diag", "diagflat",
      "diag_embed", "tril", "triu", "repeat_interleave", "pixel_shuffle", "pixel_unshuffle", "channel_shuffle"});
  // clang-format on
  define_partwise({0, 1}, {"diagonal_scatter", "fill_diagonal_"});
  define_partwise({0, 3}, {"pad"});
}

void define_complex_indexing() {
  define_partwise({0}, {"at", "take", "take_along_dim", "masked_select", "gather", "index_select"});
  define_partwise({0, 1}, {"slice_scatter", "select_scatter"});
  define_partwise({0, 2}, {"set_at", "index_put", "index_put_", "masked_scatter"});
  define_partwise({0, 3}, {"scatter_add", "scatter_add_", "index_add", "index_add_", "index_copy", "index_copy_",
                           "index_fill", "index_fill_"});
  define_complex("scatter", [](Field input, int64_t dim, const Tensor& index, Value source,
                               const std::optional<std::string>& reduce, Into into) {
    check(reduce != "multiply", kInvalidDType, "complex tensors cannot be scattered with reduce: 'multiply'");
    check_complex(input);
    const Tensor first = scatter(real(input), dim, index, real(source), reduce, into);
    return field::from_parts(first, scatter(imag(input), dim, index, imag(source), reduce, into));
  });
  define_complex("argwhere", [](Field input) { return argwhere(truth(input)); });
  define_complex("nonzero", [](Field input, bool as_tuple) { return nonzero(truth(input), as_tuple); });
}

using FieldReduction = FieldTensor (*)(Field, const ReducedDims&, bool, MaybeFieldType);
using Dispersion = Tensor (*)(Field, const DimsOrUnbiased&, bool, bool, std::optional<double>);

void define_complex_reduction(std::string_view name, FieldReduction op) {
  define_complex(name, [op](Field input, const ReducedDims& dims, bool keepdim, MaybeFieldType type,
                            bool /*stored_only*/) { return op(input, dims, keepdim, type); });
}

void define_dispersion(std::string_view name, Dispersion op) {
  define_complex(name, op);
  define_complex(concat(name, "_mean"), [op](Field input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                                             std::optional<double> correction) {
    const Dims* reduced = std::get_if<Dims>(&dims);
    return FieldTensors{op(input, dims, unbiased, keepdim, correction),
                        mean(input, reduced != nullptr ? *reduced : Dims(), keepdim)};
  });
}

void define_integral(std::string_view name, decltype(&trapezoid) op) {
  define_complex(name, [op](Field y, const std::optional<FieldTensor>& x, std::optional<double> dx, int64_t dim) {
    return field::bilinear(y, x.value_or(FieldTensor()),
                           [&](const Tensor& samples, const Tensor& places) { return op(samples, places, dx, dim); });
  });
}

void define_complex_reductions() {
  define_complex_reduction("sum", field::sum);
  define_complex_reduction("mean", field::mean);
  define_complex_reduction("prod", field::prod);
  define_complex("cumsum", field::cumsum);
  define_complex("cumprod", field::cumprod);
  define_dispersion("var", field::var);
  define_dispersion("std", field::standard_deviation);
  define_complex("vector_norm", field::vector_norm);
  define_complex("norm", [](Field input, const NormOrder& p, const ReducedDims& dims, bool keepdim,
                            MaybeFieldType type) { return vector_norm(input, vector_order(p), dims, keepdim, type); });
  define_complex("dist", [](Field a, Field b, double p) { return vector_norm(a - b, p, {}, false); });
  define_complex("any", [](Field z, const ReducedDims& dims, bool keepdim) { return any(truth(z), dims, keepdim); });
  define_complex("all", [](Field z, const ReducedDims& dims, bool keepdim) { return all(truth(z), dims, keepdim); });
  define_complex("count_nonzero", [](Field z, const ReducedDims& dims) { return sum(truth(z), dims); });
  define_integral("trapezoid", trapezoid);
  define_integral("cumulative_trapezoid", cumulative_trapezoid);
  define_partwise({0}, {"sum_to_size", "trace"});
  define_partwise({0, 3, 4}, {"diff"});
}

void define_product_with_addend(std::string_view name, FieldTensor (*product)(Field, Field)) {
  define_complex(name, [product](Field addend, Field a, Field b, Value beta, Value alpha) {
    return add_to_product(addend, product(a, b), beta, alpha);
  });
}

void define_complex_products() {
  define_complex("matmul", field::matmul);
  define_complex("mm", field::mm);
  define_complex("bmm", field::bmm);
  define_complex("mv", field::mv);
  define_complex("dot", field::dot);
  define_complex("outer", field::outer);
  define_complex("linear", field::linear);
  define_complex("einsum", field::einsum);
  define_product_with_addend("addmm", field::mm);
  define_product_with_addend("baddbmm", field::bmm);
  define_product_with_addend("addbmm", [](Field a, Field b) { return sum(bmm(a, b), Dims{0}); });
  define_product_with_addend("addmv", field::mv);
  define_product_with_addend("addr", field::outer);
  define_complex("inner", [](Field a, Field b) { return field::bilinear(a, b, inner); });
  define_complex("kron", [](Field a, Field b) { return field::bilinear(a, b, kron); });
  define_complex("cross", [](Field a, Field b, std::optional<int64_t> dim) {
    return field::bilinear(a, b, [&](const Tensor& x, const Tensor& y) { return cross(x, y, dim); });
  });
  define_complex("tensordot", [](Field a, Field b, const std::variant<int64_t, std::vector<Dims>>& dims) {
    return field::bilinear(a, b, [&](const Tensor& x, const Tensor& y) { return tensordot(x, y, dims); });
  });
}

void define_complex_autograd() {
  define_complex("backward",
                 [](Field root, const std::optional<FieldTensor>& gradient, std::optional<bool> retain_graph,
                    bool create_graph, const std::optional<FieldTensors>& inputs) {
                   field::backward_from_all({root}, std::vector{gradient}, retain_graph, create_graph, inputs);
                 });
  define_complex("backward_from_all", field::backward_from_all);
  define_complex("autograd_grad", field::grad);
  define_complex("set_grad", field::set_grad);
  define_complex("grad", [](Field self) { return field::from_pairs(self.data.grad()); });
  define_on_pairs({"requires_grad", "requires_grad_", "is_leaf", "grad_is", "has_grad", "retain_grad", "retains_grad",
                   "detach_in_place_", "depends_on_others"});
  // As in PyTorch, an optimiser takes the two parts for separate parameters.
  define_on_pairs({"sgd_step", "adam_step", "rmsprop_step", "adadelta_step", "adagrad_step", "adamax_step",
                   "nadam_step", "radam_step"});
}

void define_complex_properties() {
  define_complex("shape", [](Field self) { return self.shape(); });
  define_complex("dtype", [](Field self) { return self.type(); });
  define_complex("nnz", [](Field self) { return self.numel(); });
  define_complex("storage_offset", [](Field self) { return self.data.view().offset / 2; });
  define_complex("strides", [](Field self) {
    Dims strides = self.data.view().strides.first(self.rank());
    for (int64_t& stride : strides) stride = ceil_div(stride, 2);
    return strides;
  });
  define_complex("promote_types", field::promote);
  define_complex("result_type", [](Value a, Value b) { return field::result_type(std::array<FieldTensor, 2>{a, b}); });
  define_on_pairs(
      {"device", "layout", "address", "host_copy", "begin_read", "copy_to_lent_buffer", "encode", "decode_"});
}

}  // namespace

void define_complex_ops() {
  define("complex", field::cartesian);
  define("polar", field::polar);
  define("real", [](Field input) -> FieldTensor { return real(input); });
  define("imag", [](Field input) -> FieldTensor { return check_complex(input), imag(input); });
  define("angle", field::angle);
  define("conj", field::conj);
  define("adjoint", field::adjoint);
  define("view_as_real", field::view_as_real);
  define("view_as_complex", field::view_as_complex);
  define("vdot", field::vdot);

  define_complex_properties();
  define_complex_elementwise();
  define_complex_creation();
  define_complex_movement();
  define_complex_indexing();
  define_complex_reductions();
  define_complex_products();
  define_complex_autograd();
}

}  // namespace tw::bindings
