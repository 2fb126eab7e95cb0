#include "ops/subscripts.h"

#include <charconv>

#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/scattering.h"
#include "ops/views.h"

namespace tw {
namespace {

/// Start, stop and step.
using Slice = std::array<std::optional<int64_t>, 3>;

Slice parse_slice(std::string_view text) {
  Slice parts;
  size_t part = 0;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    if (*next == ' ' || (*next == ':' && ++part < parts.size())) {
      ++next;
      continue;
    }
    int64_t number = 0;
    const auto [after, error] = std::from_chars(next, end, number);
    check(error == std::errc() && !parts[part], kInvalidArgument, "'", text, "' is not a slice such as '1:-1:2'");
    parts[part] = number;
    next = after;
  }
  check(part > 0, kInvalidArgument, "'", text, "' is not a slice such as '1:-1:2'");
  return parts;
}

SlicePositions positions_of(const Slice& bounds, int64_t size) {
  const int64_t step = std::clamp(bounds[2].value_or(1), -kMaxElements, kMaxElements);
  check(step != 0, kInvalidArgument, "a slice's step cannot be 0");
  const int64_t low = step > 0 ? 0 : -1;
  const auto bound = [&](std::optional<int64_t> index, bool is_high) {
    return index ? std::clamp(*index < 0 ? *index + size : *index, low, low + size) : low + (is_high ? size : 0);
  };
  const int64_t start = bound(bounds[0], step < 0);
  const int64_t distance = (bound(bounds[1], step > 0) - start) * (step > 0 ? 1 : -1);
  const int64_t count = ceil_div(std::max<int64_t>(distance, 0), std::abs(step));
  return {start, count, step};
}

/// The positions that Python's slice takes, always in ascending order.
Tensor sliced(const Tensor& input, int dim, const Slice& bounds) {
  const auto [start, count, step] = positions_of(bounds, input.size(dim));
  return slice(input, dim, step > 0 ? start : start + (count - 1) * step, count, std::abs(step));
}

/// What some subscripts select: a view, then some of its dimensions reversed, then others picked from by tensors.
class Selected {
 public:
  Selected(const Tensor& input, const std::vector<Subscript>& subscripts) : view_(view(input, input.shape())) {
    const int64_t ellipses = std::ranges::count_if(subscripts, is_ellipsis);
    int64_t named = 0;
    for (const Subscript& subscript : subscripts) named += dimensions_taken(subscript);
    check(ellipses <= 1, kInvalidArgument, "'...' can appear only once");
    check(named <= input.rank(), kIndexOutOfRange, named, " indices are too many for shape ", input.shape());
    for (const Subscript& subscript : subscripts) {
      if (is_ellipsis(subscript)) {
        next_ += input.rank() - static_cast<int>(named);
      } else {
        std::visit([&](const auto& each) { add(each); }, subscript);
      }
    }
  }

  Tensor read() const {
    Tensor source = reversed(view_);
    if (picked_.empty()) return source;
    const Tensor rows = can_address_directly({}) ? index_select_unchecked(Tensor(by_offset()), 0, flatten(offsets()))
                                                 : index_select_unchecked(as_rows(source), 0, flatten(index()));
    return movedim(view(rows, index_shape_ + rows.shape().from(1)), Dims::iota(index_shape_.size()), index_places());
  }

  void write(const Tensor& given, bool accumulate) const {
    Tensor value = given;
    const Dims rest = picked_.empty() ? view_.shape() : picked_first(view_).shape().from(picked_.size());
    const int rank = rest.size() + index_shape_.size();
    while (value.rank() > rank && value.size(0) == 1) value = select(value, 0, 0);
    if (picked_.empty()) {
      copy_(view_, reversed_.empty() ? value : reversed(expand(value, rest)));
      return;
    }
    const int start = index_places().empty() ? 0 : static_cast<int>(index_places()[0]);
    const Tensor converted = copy_(empty(value.shape(), view_.dtype(), view_.device()), value);
    const Tensor whole = expand(converted, rest.first(start) + index_shape_ + rest.from(start));
    const Tensor rows =
        reshape(movedim(whole, index_places(), Dims::iota(index_shape_.size())), Dims{numel(index_shape_)} + rest);
    const auto for_each_element = [&](const Tensor& picks) {
      return expand(along(flatten(picks), 0, rows.rank()), rows.shape());
    };
    const auto reduction = accumulate ? std::optional(Reduction::Sum) : std::nullopt;
    if (can_address_directly(rows) && (!accumulate || view_.dtype() == compute_type(view_.dtype()))) {
      check_writable(view_);
      return scatter_in_place(by_offset(), 0, for_each_element(offsets()), rows, reduction);
    }
    const Tensor written = scatter_unchecked(as_rows(reversed(view_)), 0, for_each_element(index()), rows, reduction);
    update(view_, reversed(movedim(view(written, picked_first(view_).shape()), Dims::iota(picked_.size()), picked_)));
  }

 private:
  static int dimensions_taken(const Subscript& subscript) {
    const auto* tensor = std::get_if<Tensor>(&subscript);
    if (tensor != nullptr && tensor->dtype() == DType::Bool) return tensor->rank();
    return std::holds_alternative<std::monostate>(subscript) || is_ellipsis(subscript) ? 0 : 1;
  }

  void add(std::monostate /*new_dimension*/) { view_ = unsqueeze(view_, next_++); }
  void add(int64_t position) { view_ = select(view_, next_, position); }

  void add(const std::string& text) {
    const Slice bounds = parse_slice(text);
    if (bounds[2].value_or(1) < 0) reversed_.push_back(next_);
    view_ = sliced(view_, next_++, bounds);
  }

  void add(const Tensor& indices) {
    if (indices.dtype() != DType::Bool) return pick(indices);
    if (indices.rank() == 0) view_ = unsqueeze(view_, next_);
    check(indices.shape() == view_.shape().slice(next_, next_ + indices.rank()), kShapeMismatch, "a mask of shape ",
          indices.shape(), " does not match shape ", view_.shape(), " from dimension ", next_);
    for (const Tensor& positions : nonzero_positions(indices)) pick(positions);
  }

  /// Indexes the next dimension by a tensor. As in PyTorch, indices may be on the CPU.
  void pick(const Tensor& indices) {
    check(indices.device() == Device::Cpu || indices.device() == view_.device(), kDeviceMismatch, "indices on '",
          indices.device(), "' cannot index a tensor on 'cpu'; move one with to()");
    const Tensor positions = to(checked_indices(indices, view_.size(next_), true), DType::Int32, view_.device());
    index_shape_ = broadcast_shapes(index_shape_, positions.shape());
    positions_.push_back(positions);
    picked_.push_back(next_++);
  }

  /// The sum of each picked dimension's positions times its stride.
  Tensor linear_index(const Dims& strides) const {
    Tensor total;
    for (int i = 0; i < picked_.size(); ++i) {
      const Tensor term = strides[i] == 1 ? positions_[i] : positions_[i] * strides[i];
      total = total ? total + term : term;
    }
    return total;
  }
  /// Positions in the first dimension of `as_rows`.
  Tensor index() const { return linear_index(contiguous_strides(picked_first(view_).shape().first(picked_.size()))); }

  // `as_rows` copies the whole tensor if the picked dimensions do not merge. Without a gradient, they can instead be
  // addressed by their offsets in storage.
  bool can_address_directly(const Tensor& source) const {
    return reversed_.empty() && view_.numel() > 0 && can_scatter_in_place(view_, source);
  }
  Tensor offsets() const { return linear_index(picked_first(view_).view().strides.first(picked_.size())); }
  /// The view with one dimension, of stride 1, that spans all the picked ones.
  View by_offset() const {
    const View picked = picked_first(view_).view();
    int64_t span = 1;
    for (int i = 0; i < picked_.size(); ++i) span += (picked.shape[i] - 1) * picked.strides[i];
    return {picked.storage, picked.offset, Dims{span} + picked.shape.from(picked_.size()),
            Dims{1} + picked.strides.from(picked_.size())};
  }

  Tensor reversed(const Tensor& tensor) const { return reversed_.empty() ? tensor : flip(tensor, reversed_); }
  Tensor picked_first(const Tensor& tensor) const { return movedim(tensor, picked_, Dims::iota(picked_.size())); }
  Tensor as_rows(const Tensor& tensor) const { return flatten(picked_first(tensor), 0, picked_.size() - 1); }

  /// The indices' dimensions replace the picked ones if those are neighbours, and otherwise come first.
  Dims index_places() const {
    Dims places = Dims::iota(index_shape_.size());
    if (picked_.back() - picked_[0] < picked_.size()) {
      for (int64_t& place : places) place += picked_[0];
    }
    return places;
  }

  Tensor view_;
  int next_ = 0;
  Dims reversed_;
  Dims picked_;
  Tensors positions_;  ///< For each picked dimension.
  Dims index_shape_;   ///< The shape that they broadcast to.
};

}  // namespace

bool is_ellipsis(const Subscript& subscript) {
  const auto* text = std::get_if<std::string>(&subscript);
  return text != nullptr && *text == "...";
}

SlicePositions slice_positions(std::string_view text, int64_t size) { return positions_of(parse_slice(text), size); }

Tensor at(const Tensor& input, const std::vector<Subscript>& subscripts) { return Selected(input, subscripts).read(); }

void set_at(const Tensor& self, const std::vector<Subscript>& subscripts, const Operand& value) {
  Selected(self, subscripts).write(value, false);
}

Tensor index_put(const Tensor& input, const std::vector<OptionalTensor>& indices, const Tensor& values, bool accumulate,
                 Into into) {
  check_alike({input, values});
  std::vector<Subscript> subscripts;
  subscripts.reserve(indices.size());
  for (const Tensor& index : indices) subscripts.push_back(index ? Subscript(index) : Subscript(":"));
  check(std::ranges::any_of(indices, [](const Tensor& index) { return static_cast<bool>(index); }), kInvalidArgument,
        "indices must include a tensor");
  Tensor out = into == Into::New ? clone(input) : input;
  Selected(out, subscripts).write(values, accumulate);
  return out;
}

Tensor slice_scatter(const Tensor& input, const Tensor& source, int64_t dim, std::optional<int64_t> start,
                     std::optional<int64_t> end, int64_t step) {
  const int d = existing_dim(input, dim);
  Tensor out = clone(input);
  replace_part(sliced(out, d, {start, end, step}), step < 0 && source.rank() > d ? flip(source, {d}) : source);
  return out;
}

Tensor select_scatter(const Tensor& input, const Tensor& source, int64_t dim, int64_t index) {
  Tensor out = clone(input);
  replace_part(select(out, dim, index), source);
  return out;
}

void replace_part(const Tensor& part, const Tensor& source) {
  common_device({part, source});
  check(part.shape() == source.shape(), kShapeMismatch, "src must have shape ", part.shape(), ", but has ",
        source.shape());
  copy_(part, source);
}

}  // namespace tw
