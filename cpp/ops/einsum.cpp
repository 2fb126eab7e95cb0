#include "ops/einsum.h"

#include <cctype>

#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

/// A tensor with a character for each dimension. Those under an ellipsis get small codes, counted from the right.
struct Labelled {
  Tensor tensor;
  std::string labels;

  bool has(char label) const { return labels.find(label) != std::string::npos; }
  int64_t size(char label) const { return tensor.size(static_cast<int>(labels.find(label))); }

  Dims sizes(std::string_view some) const {
    Dims shape;
    for (const char label : some) shape.push_back(size(label));
    return shape;
  }

  Tensor ordered(std::string_view wanted) const {
    Dims order;
    for (const char label : wanted) order.push_back(static_cast<int64_t>(labels.find(label)));
    return permute(tensor, order);
  }

  void sum_all_but(std::string_view kept, MaybeDType dtype) {
    for (auto d = static_cast<int>(labels.size()) - 1; d >= 0; --d) {
      if (kept.find(labels[d]) != std::string::npos) continue;
      tensor = sum(tensor, Dims{d}, false, dtype);
      labels.erase(d, 1);
    }
  }

  /// Replaces each repeated label with its diagonal.
  void merge_repeats() {
    for (size_t d = 0; d < labels.size(); ++d) {
      const char label = labels[d];
      const size_t twin = labels.find(label, d + 1);
      if (twin == std::string::npos) continue;
      check(size(label) == tensor.size(static_cast<int>(twin)), kShapeMismatch,
            "a repeated label has different sizes in ", tensor.shape());
      tensor = diagonal(tensor, 0, static_cast<int64_t>(d), static_cast<int64_t>(twin));
      labels.erase(twin, 1).erase(d, 1).push_back(label);
      return merge_repeats();
    }
  }
};

std::string ellipsis_labels(int64_t count) {
  std::string labels;
  for (; count > 0; --count) labels += static_cast<char>(count);
  return labels;
}

std::string parse_labels(std::string term, int64_t ellipsis_count) {
  if (const size_t dots = term.find("..."); dots != std::string::npos)
    term.replace(dots, 3, ellipsis_labels(ellipsis_count));
  for (const char label : term) {
    check(std::isalpha(label) != 0 || label <= ellipsis_count, kInvalidArgument,
          "an equation has only letters, commas, '...' and '->'");
  }
  return term;
}

/// One batched matrix product, summing over the shared labels that are not `needed`.
Labelled multiply(Labelled a, Labelled b, const std::string& needed) {
  a.sum_all_but(needed + b.labels, a.tensor.dtype());
  b.sum_all_but(needed + a.labels, b.tensor.dtype());
  std::string batch;
  std::string rows;
  std::string depth;
  std::string columns;
  for (const char label : a.labels)
    (!b.has(label) ? rows : needed.find(label) != std::string::npos ? batch : depth) += label;
  for (const char label : b.labels) columns.append(a.has(label) ? 0 : 1, label);

  const Dims batches = broadcast_shapes(a.sizes(batch), b.sizes(batch));
  const Dims depths = broadcast_shapes(a.sizes(depth), b.sizes(depth));
  const Tensor left = expand(a.ordered(batch + rows + depth), a.sizes(batch + rows) + depths);
  const Tensor right = expand(b.ordered(batch + depth + columns), b.sizes(batch) + depths + b.sizes(columns));
  const Tensor x = reshape(left, a.sizes(batch) + Dims{numel(a.sizes(rows)), numel(depths)});
  const Tensor y = reshape(right, b.sizes(batch) + Dims{numel(depths), numel(b.sizes(columns))});
  return {reshape(depth.empty() ? x * y : matmul(x, y), batches + a.sizes(rows) + b.sizes(columns)),
          batch + rows + columns};
}

/// The labels of the (real, imaginary) dimension, and of the second operand's while two are multiplied.
constexpr char kParts = '#';
constexpr char kOtherParts = '$';

/// `multiply` for two complex operands: it gives the four products of their parts, which are then combined.
Labelled multiply_pairs(const Labelled& a, Labelled b, const std::string& needed) {
  std::ranges::replace(b.labels, kParts, kOtherParts);
  const Labelled products = multiply(a, b, needed + kOtherParts);
  std::string labels = products.labels;
  std::erase_if(labels, [](char label) { return label == kParts || label == kOtherParts; });
  const Tensor grid = products.ordered(labels + kParts + kOtherParts);
  const auto product = [&](int i, int j) { return select(select(grid, -1, j), -1, i); };
  return {stack({product(0, 0) - product(1, 1), product(0, 1) + product(1, 0)}, -1), labels + kParts};
}

}  // namespace

Tensor einsum(std::string_view equation, const Tensors& operands) {
  return einsum_of_pairs(equation, operands, std::vector<bool>(operands.size()));
}

Tensor einsum_of_pairs(std::string_view equation, const Tensors& operands, const std::vector<bool>& are_complex) {
  std::string text(equation);
  std::erase_if(text, [](char letter) { return letter <= ' '; });
  const size_t arrow = text.find("->");
  const std::string inputs = text.substr(0, arrow) + ",";
  check(std::ranges::count(inputs, ',') == std::ssize(operands), kInvalidArgument, "'", equation,
        "' does not describe ", operands.size(), " operands");

  std::vector<Labelled> terms;
  std::string all_labels;
  int64_t widest_ellipsis = 0;
  size_t start = 0;
  for (const Tensor& operand : operands) {
    const std::string term = inputs.substr(start, inputs.find(',', start) - start);
    start += term.size() + 1;
    const bool is_complex = are_complex[terms.size()];
    const int rank = operand.rank() - (is_complex ? 1 : 0);
    const int64_t unnamed = term.find("...") == std::string::npos ? 0 : rank - (std::ssize(term) - 3);
    terms.push_back({operand, parse_labels(term, unnamed)});
    check(std::ssize(terms.back().labels) == rank, kShapeMismatch, "'", term, "' does not describe shape ",
          operand.shape().first(rank));
    all_labels += terms.back().labels;
    if (is_complex) terms.back().labels += kParts;
    terms.back().merge_repeats();
    widest_ellipsis = std::max(widest_ellipsis, unnamed);
  }

  std::string output = parse_labels(arrow == std::string::npos ? "..." : text.substr(arrow + 2), widest_ellipsis);
  for (char label = 'A'; arrow == std::string::npos && label <= 'z'; ++label)
    output.append(std::ranges::count(all_labels, label) == 1 ? 1 : 0, label);
  for (const char label : output) {
    check(std::ranges::count(output, label) == 1 && all_labels.find(label) != std::string::npos, kInvalidArgument,
          "each output label of '", equation, "' must appear once, and in an input");
  }

  if (std::ranges::count(are_complex, true) > 0) output += kParts;
  Labelled result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = output;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    const bool are_both_complex = result.has(kParts) && terms[i].has(kParts);
    result = are_both_complex ? multiply_pairs(result, terms[i], needed) : multiply(result, terms[i], needed);
  }
  result.sum_all_but(output, {});
  return result.ordered(output);
}

Tensor tensordot(const Tensor& a, const Tensor& b, const std::variant<int64_t, std::vector<Dims>>& dims) {
  check_alike({a, b});
  std::vector<Dims> pairs;
  if (const auto* count = std::get_if<int64_t>(&dims)) {
    check(*count >= 0 && *count <= std::min(a.rank(), b.rank()), kInvalidArgument, "cannot contract ", *count,
          " dimensions of shapes ", a.shape(), " and ", b.shape());
    pairs = {Dims::iota(a.rank()).from(a.rank() - static_cast<int>(*count)), Dims::iota(static_cast<int>(*count))};
  } else {
    pairs = std::get<1>(dims);
    check(pairs.size() == 2 && pairs[0].size() == pairs[1].size(), kInvalidArgument,
          "dims must be two lists of one length");
  }
  Labelled left{a, std::string("abcdefghijkl", a.rank())};
  Labelled right{b, std::string("ABCDEFGHIJKL", b.rank())};
  std::string kept = left.labels + right.labels;
  const Dims left_dims = wrap_dims(pairs[0], a.rank());
  const Dims right_dims = wrap_dims(pairs[1], b.rank());
  for (int i = 0; i < left_dims.size(); ++i) {
    const char label = left.labels[existing_dim(a, left_dims[i])];
    std::erase(kept, label);
    std::erase(kept, std::exchange(right.labels[existing_dim(b, right_dims[i])], label));
  }
  return multiply(left, right, kept).tensor;
}

}  // namespace tw
