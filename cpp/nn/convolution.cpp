#include "nn/convolution.h"

#include "nn/activations.h"
#include "ops/creation.h"
#include "ops/products.h"
#include "ops/views.h"

namespace tw {
namespace {

/// A convolution relates an input, a weight and an output. Given any two, the third is bilinear in them, and its
/// gradients are the other two relations. So these three functions differentiate each other to any order.
struct Relation {
  Sliding sliding;
  int64_t groups;
  Dims input_shape;
  Dims weight_shape;
  Dims output_shape;

  Tensor output(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                const Expression& activation = Expression::identity()) const;
  Tensor input(const Tensor& output, const Tensor& weight) const;
  Tensor weight(const Tensor& output, const Tensor& input) const;
};

bool is_channels_last(const Tensor& images) { return !images.view().is_contiguous() && images.view().strides[1] == 1; }

View allocate_images(const Dims& shape, const Tensor& images, const Tensor& weight) {
  Dims order = Dims::iota(shape.size());
  if (is_channels_last(images) || is_channels_last(weight)) order = Dims{0} + order.from(2) + Dims{1};
  return View::empty(shape, order, compute_type(images.dtype()), images.device());
}

Tensor Relation::output(const Tensor& input, const Tensor& weight, const Tensor& bias,
                        const Expression& activation) const {
  if (activation.size() > 1 && (is_tracked(input) || is_tracked(weight) || is_tracked(bias))) {
    // The activation's gradient may need the values before it.
    return run_pointwise("activation", Typing::Any, activation, std::array{output(input, weight, bias)}, Into::New);
  }
  const View out = allocate_images(output_shape, input, weight);
  const Tensor addend = bias ? along(bias, 1, out.rank()) : Tensor();
  const Epilogue epilogue{.bias = bias ? computable(addend.view()).expand(output_shape) : View(),
                          .activation = activation};
  dispatch(
      Convolution{computable(input.view()), computable_weight(weight.view()), sliding, groups, epilogue, false, out});
  return History("convolution")
      .input(input, [*this, w = Saved(weight)](const Tensor& g) { return this->input(g, *w); })
      .input(weight, [*this, x = Saved(input)](const Tensor& g) { return this->weight(g, *x); })
      .input(addend, kUnchanged)
      .output(Tensor(dense(out, input.dtype())));
}

Tensor Relation::input(const Tensor& output, const Tensor& weight) const {
  const View out = allocate_images(input_shape, output, weight);
  dispatch(ConvolutionInputGradient{computable(output.view()), computable_weight(weight.view()), sliding, groups, out});
  return History("transposed convolution")
      .input(output, [*this, w = Saved(weight)](const Tensor& g) { return this->output(g, *w); })
      .input(weight, [*this, y = Saved(output)](const Tensor& g) { return this->weight(*y, g); })
      .output(Tensor(dense(out, output.dtype())));
}

Tensor Relation::weight(const Tensor& output, const Tensor& input) const {
  const View out = View::empty(weight_shape, compute_type(input.dtype()), input.device());
  dispatch(ConvolutionWeightGradient{computable(output.view()), computable(input.view()), sliding, groups, out});
  return History("convolution's weight gradient")
      .input(output, [*this, x = Saved(input)](const Tensor& g) { return this->output(*x, g); })
      .input(input, [*this, y = Saved(output)](const Tensor& g) { return this->input(*y, g); })
      .output(Tensor(dense(out, input.dtype())));
}

void check_operands(const Tensor& images, const Tensor& weight, const Tensor& bias, int64_t groups, bool transposed) {
  check_weighted(images, weight, bias);
  check_rank(weight, images.rank(), "weight");
  check(images.dtype() != DType::Bool, kInvalidDType, "bool tensors are not supported; convert with to()");
  check(groups > 0 && weight.size(0) % groups == 0, kInvalidArgument, "a weight of shape ", weight.shape(),
        " cannot be split into ", groups, " groups");
  check(weight.numel() > 0, kShapeMismatch, "a weight of shape ", weight.shape(), " is empty");
  const int64_t taken = transposed ? weight.size(0) : weight.size(1) * groups;
  const int64_t given = transposed ? weight.size(1) * groups : weight.size(0);
  check(images.size(1) == taken, kShapeMismatch, "a weight of shape ", weight.shape(), " in ", groups, " groups takes ",
        taken, " channels, but the input has shape ", images.shape());
  check(!bias || bias.shape() == Dims{given}, kShapeMismatch, "bias must have shape [", given, "], but has ",
        bias ? bias.shape() : Dims());
}

/// How far each dimension of the dilated kernel reaches beyond its first tap.
Dims reach_of(const Tensor& weight, const Dims& dilation) {
  Dims reach = dilation;
  for (int d = 0; d < reach.size(); ++d) reach[d] *= weight.size(2 + d) - 1;
  return reach;
}

Padding named_padding(std::string_view name, const Dims& reach, const Dims& stride) {
  const bool same = choose("padding", name, {"valid", "same"}) == 1;
  check(!same || numel(stride) == 1, kInvalidArgument, "'same' padding needs a stride of 1, not ", stride);
  Padding padding;
  for (const int64_t total : reach) {
    padding.before.push_back(same ? total / 2 : 0);
    padding.after.push_back(same ? total - total / 2 : 0);
  }
  return padding;
}

}  // namespace

Padding explicit_padding(const PaddingArgument& padding, int spatial) {
  if (const auto* both = std::get_if<Dims>(&padding)) {
    const Dims sizes = per_dimension(*both, spatial, "padding", 0);
    return {sizes, sizes};
  }
  const auto* pairs = std::get_if<std::vector<Dims>>(&padding);
  check(pairs != nullptr && std::ssize(*pairs) == spatial, kInvalidArgument,
        "padding must be integers, or a [before, after] pair for each of ", spatial, " dimensions");
  Padding sides;
  for (const Dims& pair : *pairs) {
    const Dims sizes = per_dimension(pair, 2, "padding", 0);
    sides.before.push_back(sizes[0]);
    sides.after.push_back(sizes[1]);
  }
  return sides;
}

Tensor batched(const Tensor& input, int spatial) {
  check(input.rank() == spatial + 1 || input.rank() == spatial + 2, kShapeMismatch, "input must be ", spatial + 2,
        "-d, or ", spatial + 1, "-d without a batch, but has shape ", input.shape());
  check(!input.shape().from(input.rank() - spatial).contains(0), kShapeMismatch, "an input of shape ", input.shape(),
        " has an empty spatial dimension");
  return input.rank() == spatial + 2 ? input : unsqueeze(input, 0);
}

Tensor batched_like(const Tensor& out, const Tensor& input) {
  return out.rank() == input.rank() ? out : squeeze(out, Dims{0});
}

Tensor convolution(int spatial, const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                   const Dims& stride, const PaddingArgument& padding, const Dims& dilation, int64_t groups,
                   const std::optional<std::string>& activation) {
  if (activation) check_floating(input);
  const Tensor images = batched(input, spatial);
  check_operands(images, weight, bias, groups, false);
  Sliding sliding{per_dimension(stride, spatial, "stride", 1), {}, per_dimension(dilation, spatial, "dilation", 1)};
  const Dims reach = reach_of(weight, sliding.dilation);
  const auto* name = std::get_if<std::string>(&padding);
  const auto [before, after] = name ? named_padding(*name, reach, sliding.stride) : explicit_padding(padding, spatial);
  sliding.padding = before;

  Dims shape{images.size(0), weight.size(0)};
  for (int d = 0; d < spatial; ++d) {
    const int64_t room = before[d] + images.size(2 + d) + after[d] - reach[d];
    check(room > 0, kShapeMismatch, "a kernel of shape ", weight.shape().from(2),
          " is larger than the padded input, of shape ", input.shape());
    shape.push_back(ceil_div(room, sliding.stride[d]));
  }
  return batched_like(Relation{sliding, groups, images.shape(), weight.shape(), shape}.output(
                          images, weight, bias, named_activation(activation)),
                      input);
}

Tensor transposed_convolution(int spatial, const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                              const Dims& stride, const PaddingArgument& padding, const Dims& output_padding,
                              int64_t groups, const Dims& dilation) {
  const Tensor images = batched(input, spatial);
  check_operands(images, weight, bias, groups, true);
  const auto [before, after] = explicit_padding(padding, spatial);
  const Sliding sliding{per_dimension(stride, spatial, "stride", 1), before,
                        per_dimension(dilation, spatial, "dilation", 1)};
  const Dims extra = per_dimension(output_padding, spatial, "outputPadding", 0);
  const Dims reach = reach_of(weight, sliding.dilation);

  Dims shape{images.size(0), weight.size(1) * groups};
  for (int d = 0; d < spatial; ++d) {
    check(extra[d] < std::max(sliding.stride[d], sliding.dilation[d]), kInvalidArgument, "outputPadding ", extra,
          " must be less than the stride or the dilation");
    shape.push_back((images.size(2 + d) - 1) * sliding.stride[d] + reach[d] + 1 + extra[d] - before[d] - after[d]);
    check(shape.back() > 0, kShapeMismatch, "the padding leaves no output for an input of shape ", input.shape());
  }
  const Tensor out = Relation{sliding, groups, shape, weight.shape(), images.shape()}.input(images, weight);
  return batched_like(bias ? out + along(bias, 1, out.rank()) : out, input);
}

}  // namespace tw
