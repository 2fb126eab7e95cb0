#include "ops/rearranging.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/diagonals.h"
#include "ops/pointwise.h"
#include "ops/views.h"

namespace tw {
namespace {

/// A reshape that never shares its input's elements.
Tensor copy_as(const Tensor& input, const Dims& shape) {
  return view(copy_(empty(input.shape(), input.dtype(), input.device()), input), shape);
}

Tensor triangle(const Tensor& input, int64_t offset, Op keeps) {
  check(input.rank() >= 2, kShapeMismatch, "expected matrices, but got shape ", input.shape());
  const int64_t diagonal = std::clamp(offset, -kMaxElements, kMaxElements);
  const Tensor kept = pointwise(
      "triangle", Typing::Predicate, [&](Term row, Term column) { return Term::apply(keeps, column - row, diagonal); },
      positions_along(input, input.rank() - 2), positions_along(input, input.rank() - 1));
  return where(kept, input, false);
}

/// Splits the last three dimensions into five, reorders those, and merges them into `merged`.
Tensor shuffle(const Tensor& input, const Dims& parts, const Dims& order, const Dims& merged) {
  const Dims batch = input.shape().first(input.rank() - 3);
  const Tensor pieces = reshape(input, Dims{numel(batch)} + parts);
  return copy_as(permute(pieces, Dims{0} + order), batch + merged);
}

void check_shuffle(const Tensor& input, int64_t factor) {
  check(input.rank() >= 3, kShapeMismatch, "input must be [..., channels, height, width], but has shape ",
        input.shape());
  per_dimension({factor}, 1, "the factor", 1);
}

/// The history of all the parts of a split. With one each, each would fill a gradient as large as the whole.
class Split final : public Node {
 public:
  Split(const Tensors& parts, int dim) : Node("split", static_cast<int>(parts.size())), dim_(dim) {
    for (const Tensor& part : parts) forms_.push_back(part.form());
  }

  std::vector<Tensor> backward(std::span<const Tensor> gradients, const std::vector<bool>& /*wanted*/) override {
    Tensors parts(gradients.begin(), gradients.end());
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i]) parts[i] = zeros(forms_[i].shape, forms_[i].dtype, forms_[i].device);
    }
    return {cat(parts, dim_)};
  }

 private:
  int dim_;
  std::vector<Form> forms_;
};

}  // namespace

Tensor cat(const Tensors& tensors, int64_t dim) {
  check(!tensors.empty(), kInvalidArgument, "expected at least one tensor");
  // As in PyTorch, a tensor of shape [0] joins anything.
  const auto has_shape = [](const Tensor& tensor) { return tensor.shape() != Dims{0}; };
  const auto found = std::ranges::find_if(tensors, has_shape);
  const Tensor& model = found != tensors.end() ? *found : tensors[0];
  const int d = found != tensors.end() ? existing_dim(model, dim) : 0;
  Dims shape = model.shape().with(d, 0);
  DType dtype = DType::Bool;
  for (const Tensor& tensor : tensors) {
    dtype = promote(dtype, tensor.dtype());
    if (!has_shape(tensor)) continue;
    check(tensor.rank() == model.rank() && tensor.shape().with(d, shape[d]) == shape, kShapeMismatch, "shapes ",
          model.shape(), " and ", tensor.shape(), " must match in all but dimension ", d);
    shape[d] += tensor.size(d);
  }

  const Dims order = model.view().memory_order();
  const bool all_channels_last =
      model.rank() >= 4 && order.back() == 1 &&
      std::ranges::all_of(tensors, [&](const Tensor& each) { return each.view().memory_order() == order; });
  const View out =
      View::empty(shape, all_channels_last ? order : Dims::iota(shape.size()), dtype, common_device(tensors));
  History history("cat");
  int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    if (!has_shape(tensor)) {
      history.input(tensor, [](const Tensor& g) { return zeros({0}, g.dtype(), g.device()); });
      continue;
    }
    const int64_t count = tensor.size(d);
    copy(tensor.view(), out.slice(d, start, count));
    history.input(tensor, [=](const Tensor& g) { return slice(g, d, start, count); });
    start += count;
  }
  return history.output(Tensor(out));
}

Tensor stack(const Tensors& tensors, int64_t dim) {
  Tensors layers;
  for (const Tensor& tensor : tensors) {
    check(tensor.shape() == tensors[0].shape(), kShapeMismatch, "shapes ", tensors[0].shape(), " and ", tensor.shape(),
          " differ");
    layers.push_back(
        unsqueeze(to(tensor, tensor.dtype(), tensor.rank() == 0 ? common_device(tensors) : tensor.device()), dim));
  }
  return cat(layers, dim);
}

Tensors split(const Tensor& input, const std::variant<int64_t, std::vector<int64_t>>& sizes, int64_t dim) {
  const int d = existing_dim(input, dim);
  const int64_t total = input.size(d);
  Tensors parts;
  int64_t start = 0;
  const auto take = [&](int64_t count) {
    parts.push_back(narrow(input, d, start, count));
    start += count;
  };
  if (const auto* each = std::get_if<int64_t>(&sizes)) {
    check(*each > 0 || (*each == 0 && total == 0), kInvalidArgument, "cannot split ", total,
          " positions into parts of ", *each);
    while (start < total || parts.empty()) take(std::min(*each, total - start));
  } else {
    std::ranges::for_each(std::get<1>(sizes), take);
    check(start == total, kShapeMismatch, "the sizes add up to ", start, ", but dimension ", d, " has ", total);
  }
  if (!is_tracked(input)) return parts;
  const auto node = make_ref<Split>(parts, d);
  node->add_input(input);
  for (int i = 0; i < std::ssize(parts); ++i) parts[i].set_edge({node, i});
  return parts;
}

Tensors chunk(const Tensor& input, int64_t chunks, int64_t dim) {
  per_dimension({chunks}, 1, "chunks", 1);
  const int64_t total = input.size(existing_dim(input, dim));
  return total == 0 ? split(input, std::vector<int64_t>(chunks), dim) : split(input, ceil_div(total, chunks), dim);
}

Tensors unbind(const Tensor& input, int64_t dim) {
  Tensors parts = input.size(existing_dim(input, dim)) > 0 ? split(input, 1, dim) : Tensors();
  for (Tensor& part : parts) part = squeeze(part, Dims{dim});
  return parts;
}

Tensors meshgrid(const Tensors& tensors, std::string_view indexing) {
  const bool swaps = choose("indexing", indexing, {"ij", "xy"}) == 1 && tensors.size() > 1;
  Dims shape;
  for (const Tensor& tensor : tensors) {
    check_alike({tensors[0], tensor});
    check_rank(at_least_1d(tensor), 1, "each tensor");
    shape.push_back(tensor.numel());
  }
  Tensors grids;
  for (int d = 0; d < shape.size(); ++d) {
    const Tensor grid = expand(along(tensors[d], d, shape.size()), shape);
    grids.push_back(swaps ? transpose(grid, 0, 1) : grid);
  }
  return grids;
}

Tensor flip(const Tensor& input, const Dims& dims) {
  View reversed = input.view();
  for (const int64_t d : wrap_dims(dims, input.rank())) {
    if (input.rank() > 0) reversed = reversed.slice(static_cast<int>(d), reversed.shape[d] - 1, reversed.shape[d], -1);
  }
  const Tensor out = empty_like(input);
  copy(reversed, out.view());
  return History("flip").input(input, [dims](const Tensor& g) { return flip(g, dims); }).output(out);
}

Tensor rot90(const Tensor& input, int64_t k, const Dims& dims) {
  check(dims.size() == 2, kInvalidArgument, "dims must be two dimensions, but is ", dims);
  const Dims plane = wrap_dims(dims, input.rank());
  const int64_t turns = k & 3;
  if (turns % 2 == 0) return flip(input, turns == 2 ? plane : Dims());
  return transpose(flip(input, {plane[turns == 1 ? 1 : 0]}), plane[0], plane[1]);
}

Tensor roll(const Tensor& input, const Dims& shifts, const std::optional<Dims>& dims) {
  if (!dims || dims->empty()) return view(roll(flatten(input), shifts, Dims{0}), input.shape());
  check(shifts.size() == dims->size(), kInvalidArgument, "shifts ", shifts, " and dims ", *dims, " differ in length");
  Tensor out = input;
  for (int i = 0; i < shifts.size(); ++i) {
    const int d = existing_dim(input, (*dims)[i]);
    const int64_t size = input.size(d);
    const int64_t moved = size == 0 ? 0 : (shifts[i] % size + size) % size;
    out = cat({slice(out, d, size - moved, moved), slice(out, d, 0, size - moved)}, d);
  }
  return out;
}

Tensor repeat(const Tensor& input, const Dims& repeats) {
  check(repeats.size() >= input.rank(), kShapeMismatch, "repeats ", repeats, " has fewer entries than shape ",
        input.shape());
  checked_numel(repeats);
  const Dims sizes = Dims::filled(repeats.size() - input.rank(), 1) + input.shape();
  // Each dimension becomes a pair, its repeats outermost. Those of size 1 are left out, to stay within the rank limit.
  Dims source;
  Dims paired;
  Dims shape;
  for (int d = 0; d < sizes.size(); ++d) {
    if (repeats[d] != 1) source.push_back(1), paired.push_back(repeats[d]);
    if (sizes[d] != 1) source.push_back(sizes[d]), paired.push_back(sizes[d]);
    shape.push_back(repeats[d] * sizes[d]);
  }
  return copy_as(expand(view(input, source), paired), shape);
}

Tensor tile(const Tensor& input, const Dims& dims) {
  return repeat(input, Dims::filled(input.rank() - dims.size(), 1) + dims);
}

Tensor dilate(const Tensor& input, const Dims& spacing) {
  const Dims steps = per_dimension(spacing, input.rank(), "dilation", 1);
  Dims shape = input.shape();
  for (int d = 0; d < shape.size(); ++d) shape[d] = std::max<int64_t>(0, (shape[d] - 1) * steps[d] + 1);
  Tensor out = zeros(shape, input.dtype(), input.device());
  Tensor places = out;
  for (int d = 0; d < shape.size(); ++d) places = slice(places, d, 0, input.size(d), steps[d]);
  copy_(places, input);
  return out;
}

Tensor diag(const Tensor& input, int64_t offset) {
  if (input.rank() == 2) return clone(diagonal(input, offset, 0, 1));
  check_rank(input, 1, "a tensor that is not a matrix");
  return diag_embed(input, offset, 0, 1);
}

Tensor tril(const Tensor& input, int64_t offset) { return triangle(input, offset, Op::le); }

Tensor triu(const Tensor& input, int64_t offset) { return triangle(input, offset, Op::ge); }

Tensor pixel_shuffle(const Tensor& input, int64_t factor) {
  check_shuffle(input, factor);
  check(input.size(-3) % (factor * factor) == 0, kShapeMismatch, input.size(-3), " channels do not divide by ", factor,
        " squared");
  const int64_t channels = input.size(-3) / (factor * factor);
  return shuffle(input, {channels, factor, factor, input.size(-2), input.size(-1)}, {1, 4, 2, 5, 3},
                 {channels, input.size(-2) * factor, input.size(-1) * factor});
}

Tensor pixel_unshuffle(const Tensor& input, int64_t factor) {
  check_shuffle(input, factor);
  check(input.size(-2) % factor == 0 && input.size(-1) % factor == 0, kShapeMismatch, "the height and width of shape ",
        input.shape(), " do not divide by ", factor);
  const int64_t height = input.size(-2) / factor;
  const int64_t width = input.size(-1) / factor;
  return shuffle(input, {input.size(-3), height, factor, width, factor}, {1, 3, 5, 2, 4},
                 {input.size(-3) * factor * factor, height, width});
}

Tensor channel_shuffle(const Tensor& input, int64_t groups) {
  check(input.rank() >= 3, kShapeMismatch, "input must be [batch, channels, ...], but has shape ", input.shape());
  per_dimension({groups}, 1, "groups", 1);
  check(input.size(1) % groups == 0, kShapeMismatch, input.size(1), " channels do not divide into ", groups, " groups");
  return copy_as(transpose(unflatten(input, 1, {groups, input.size(1) / groups}), 1, 2), input.shape());
}

}  // namespace tw
