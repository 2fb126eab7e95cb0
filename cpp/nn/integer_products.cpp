#include "nn/integer_products.h"

#include "lowering/decompose.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

DType integer_product_type(const IntegerTensor& right) { return right.scale ? DType::Float32 : DType::Int32; }

/// An optional tensor on `device`, broadcast to `shape`.
View broadcast_parameter(const Tensor& parameter, std::string_view name, DType dtype, const Dims& shape,
                         Device device) {
  if (!parameter) return {};
  check(is_broadcastable(parameter.shape(), shape), kShapeMismatch, name, " has shape ", parameter.shape(),
        ", which does not broadcast to ", shape);
  return on_device(dense(parameter.view(), dtype), device).expand(shape);
}

/// `values` is the operand's own, in the shape that the command takes.
IntegerOperand integer_operand(const IntegerTensor& operand, const View& values, const View& out) {
  const auto& [given, zero_point, scale] = operand;
  const Device device = common_device({Tensor(out), given, zero_point, scale});
  if (is_floating(values.dtype())) {
    check(!zero_point && !scale, kInvalidDType, "quantised values must be integers, but are ", values.dtype());
    return {dense(values, DType::Float32)};
  }
  const DType zero_type = zero_point ? zero_point.dtype() : values.dtype();
  return {values, broadcast_parameter(zero_point, "a zero point", zero_type, values.shape, device),
          broadcast_parameter(scale, "a scale", DType::Float32, out.shape, device)};
}

void check_integer_weight(const Tensor& weight) {
  check(!is_floating(weight.dtype()), kInvalidDType, "quantised values must be integers, but are ", weight.dtype());
}

Epilogue with_bias(const Tensor& bias, const View& out, int column_dim) {
  Epilogue epilogue;
  if (!bias) return epilogue;
  const int own_dim = column_dim - out.rank() + bias.rank();
  const bool is_per_column = bias.numel() == (own_dim < 0 ? 1 : bias.size(own_dim));
  (is_per_column ? epilogue.bias : epilogue.addend) =
      broadcast_parameter(bias, "the bias", out.dtype(), out.shape, common_device({Tensor(out), bias}));
  return epilogue;
}

/// Against a single matrix, a batch is just more rows, if the strides allow it.
IntegerGemm with_batch_as_rows(const IntegerGemm& batched) {
  IntegerGemm flat = batched;
  for (View* view : {&flat.b.values, &flat.b.zero_point}) {
    if (!*view) continue;
    for (int d = 0; d + 2 < view->rank(); ++d) {
      if (view->shape[d] > 1 && view->strides[d] != 0) return batched;
    }
    *view = {view->storage, view->offset, view->shape.from(view->rank() - 2), view->strides.from(view->rank() - 2)};
  }
  auto& [a, b, epilogue, out] = flat;
  for (View* view : {&a.values, &a.zero_point, &a.scale, &b.scale, &epilogue.bias, &epilogue.addend, &out}) {
    if (!*view) continue;
    const std::optional<View> rows = view->reshape({numel(view->shape.first(view->rank() - 1)), view->shape.back()});
    if (!rows) return batched;
    *view = *rows;
  }
  return flat;
}

}  // namespace

Tensors dynamic_quantize(const Tensor& input) {
  check_floating(input);
  const auto [values, zero_point, scale] = quantize_dynamically(dense(input.view(), DType::Float32));
  return {Tensor(values), Tensor(scale), Tensor(zero_point)};
}

Tensor integer_matmul(const IntegerTensor& a, const IntegerTensor& b, const OptionalTensor& bias) {
  check_integer_weight(b.values);
  View left = a.values.view();
  View right = b.values.view();
  check(left.rank() > 0 && right.rank() > 0 && left.shape.back() == right.shape[std::max(right.rank() - 2, 0)],
        kShapeMismatch, "shapes ", left.shape, " and ", right.shape, " cannot be multiplied");
  if (left.rank() == 1) left = left.unsqueeze(0);
  if (right.rank() == 1) right = right.unsqueeze(1);
  const Dims batch = broadcast_shapes(left.shape.first(left.rank() - 2), right.shape.first(right.rank() - 2));
  const Dims shape = batch + Dims{left.shape[left.rank() - 2], right.shape.back()};
  const View out = View::empty(shape, integer_product_type(b), left.device());

  const IntegerGemm command{integer_operand(a, left.expand(batch + left.shape.from(left.rank() - 2)), out),
                            integer_operand(b, right.expand(batch + right.shape.from(right.rank() - 2)), out),
                            with_bias(bias, out, batch.size() + 1), out};
  dispatch(with_batch_as_rows(command));

  Tensor result = History("integer matmul").input(bias, kUnchanged).output(Tensor(out));
  if (a.values.rank() == 1) result = squeeze(result, Dims{-2});
  return b.values.rank() == 1 ? squeeze(result, Dims{-1}) : result;
}

Tensor integer_convolution(const IntegerTensor& input, const IntegerTensor& weight, const OptionalTensor& bias,
                           const Dims& positions, const Dims& stride, const Dims& padding, const Dims& dilation,
                           int64_t groups) {
  const Tensor& images = input.values;
  const Tensor& kernels = weight.values;
  const int spatial = positions.size();
  check_integer_weight(kernels);
  check_rank(images, spatial + 2, "input");
  check_rank(kernels, spatial + 2, "weight");
  check(groups > 0 && kernels.size(0) % groups == 0, kInvalidArgument, kernels.size(0), " output channels do not make ",
        groups, " groups");
  check(kernels.numel() > 0 && images.size(1) == kernels.size(1) * groups, kShapeMismatch, "an input of shape ",
        images.shape(), " does not fit a weight of shape ", kernels.shape(), " in ", groups, " groups");
  const Sliding sliding{per_dimension(stride, spatial, "stride", 1), per_dimension(padding, spatial, "padding", 0),
                        per_dimension(dilation, spatial, "dilation", 1)};

  // Kernels read images channels-last, so the next convolution need not transpose this one's. Sequences are left
  // channels-first, since the ops between their convolutions work along time.
  const Dims dims = Dims::iota(spatial + 2);
  const View out =
      View::empty(Dims{images.size(0), kernels.size(0)} + positions,
                  spatial > 1 ? Dims{0} + dims.from(2) + Dims{1} : dims, integer_product_type(weight), images.device());
  dispatch(IntegerConvolution{integer_operand(input, images.view(), out), integer_operand(weight, kernels.view(), out),
                              sliding, groups, with_bias(bias, out, 1), out});
  return History("integer convolution").input(bias, kUnchanged).output(Tensor(out));
}

}  // namespace tw
