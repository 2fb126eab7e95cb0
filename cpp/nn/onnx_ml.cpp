#include "nn/onnx_ml.h"

#include <cmath>

#include "ops/transfer.h"

namespace tw {
namespace {

/// A block of rows stays in cache while every tree is walked for it.
constexpr int64_t kBlockRows = 128;

struct TreeNode {
  /// The bits of `passes`. The first four are how a feature compares with the threshold.
  enum Outcome : uint8_t { kLess, kEqual, kGreater, kMissing, kTestsMembership };

  int32_t feature;
  int32_t passes;
  std::array<int32_t, 2> links;
};

/// A forest's tests, for following links.
struct TreeWalker {
  const TreeNode* nodes;
  const double* splits;
  const double* members;

  int32_t follow(int32_t link, const double* row) const {
    const TreeNode& node = nodes[link];
    const double value = row[node.feature];
    const double split = splits[link];
    int outcome = int{value >= split} + int{value > split};
    if (node.passes >> TreeNode::kTestsMembership != 0) [[unlikely]] {
      const double* member = members + static_cast<int32_t>(split);
      while (!std::isnan(*member) && *member != value) ++member;
      outcome = *member == value ? TreeNode::kEqual : TreeNode::kLess;
    }
    if (std::isnan(value)) [[unlikely]]
      outcome = TreeNode::kMissing;
    return node.links[(node.passes >> outcome) & 1];
  }

  /// Follows links that start at one node to their leaves. The rows take turns, so that their waits for loads overlap,
  /// and those that have arrived are dropped without a branch, which would be mispredicted.
  void descend(std::span<int32_t> links, const double* rows, int32_t features) const {
    std::array<int32_t, kBlockRows> walking;
    auto count = static_cast<int32_t>(links[0] >= 0 ? links.size() : 0);
    for (int32_t row = 0; row < count; ++row) walking[row] = row;
    while (count > 0) {
      int32_t kept = 0;
      for (const int32_t row : std::span(walking.data(), count)) {
        const int32_t link = links[row] = follow(links[row], rows + row * features);
        walking[kept] = row;
        kept += int32_t{link >= 0};
      }
      count = kept;
    }
  }
};

/// Solves for one row's probabilities, by coordinate descent on p^T Q p.
void couple_row(const double* pairwise, std::span<double> p) {
  const auto classes = static_cast<int>(p.size());
  std::vector<double> q(p.size() * p.size());
  const auto at = [&](int i, int j) -> double& { return q[i * classes + j]; };
  for (int i = 0; i < classes; ++i) {
    for (int j = i + 1; j < classes; ++j) {
      const double first = *pairwise++;
      const double second = 1 - first;
      at(i, i) += second * second;
      at(j, j) += first * first;
      at(i, j) = at(j, i) = -first * second;
    }
  }

  std::ranges::fill(p, 1.0 / classes);
  std::vector<double> qp(classes);
  constexpr int kMostSweeps = 100;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    double pqp = 0;
    for (int i = 0; i < classes; ++i) {
      qp[i] = 0;
      for (int j = 0; j < classes; ++j) qp[i] += at(i, j) * p[j];
      pqp += p[i] * qp[i];
    }
    if (std::ranges::all_of(qp, [&](double each) { return std::abs(each - pqp) < 0.005 / classes; })) return;
    for (int i = 0; i < classes; ++i) {
      const double step = (pqp - qp[i]) / at(i, i);
      const double total = 1 + step;
      p[i] += step;
      pqp = (pqp + step * (step * at(i, i) + 2 * qp[i])) / (total * total);
      for (int j = 0; j < classes; ++j) {
        qp[j] = (qp[j] + step * at(i, j)) / total;
        p[j] /= total;
      }
    }
  }
}

}  // namespace

Tensor forest_scores(const Tensor& input, const Forest& forest, int64_t target_count, std::string_view aggregate) {
  enum Aggregate : uint8_t { kSum, kMin, kMax };
  const int how = choose("aggregate", aggregate, {"sum", "min", "max"});
  check_rank(input, 2, "input");
  const auto integers = [](const Tensor& table) { return read_values(table, DType::Int32); };
  const auto numbers = [](const Tensor& table) { return read_values(table, DType::Float64); };
  const View x = numbers(input), splits = numbers(forest.splits), members = numbers(forest.members);
  const View roots = integers(forest.roots), nodes = integers(forest.nodes), leaves = integers(forest.leaves);
  const View targets = integers(forest.targets), weights = numbers(forest.weights);
  const TreeWalker walker{reinterpret_cast<const TreeNode*>(nodes.bytes()), splits.data<double>(),
                          members.data<double>()};
  const int32_t* const starts = leaves.data<int32_t>();
  const int32_t* const target_of = targets.data<int32_t>();
  const double* const weight_of = weights.data<double>();

  const View out = View::zeros({input.size(0), target_count}, DType::Float64, Device::Cpu);
  const std::span scores(out.data<double>(), out.numel());
  // NaN marks a score that has no extreme yet, since fmin and fmax ignore it.
  if (how != kSum) std::ranges::fill(scores, NAN);

  std::array<int32_t, kBlockRows> block{};
  const auto features = static_cast<int32_t>(input.size(1));
  for (int64_t first = 0; first < input.size(0); first += kBlockRows) {
    const std::span links(block.data(), std::min(kBlockRows, input.size(0) - first));
    for (const int32_t root : std::span(roots.data<int32_t>(), roots.numel())) {
      std::ranges::fill(links, root);
      walker.descend(links, x.data<double>() + first * features, features);
      double* row = scores.data() + first * target_count;
      for (const int32_t link : links) {
        for (int32_t entry = starts[~link]; entry < starts[~link + 1]; ++entry) {
          double& score = row[target_of[entry]];
          const double weight = weight_of[entry];
          score = how == kSum ? score + weight : how == kMin ? std::fmin(score, weight) : std::fmax(score, weight);
        }
        row += target_count;
      }
    }
  }
  if (how != kSum) std::ranges::replace_if(scores, [](double score) { return std::isnan(score); }, 0.0);
  return Tensor(out);
}

Tensor couple_pairwise(const Tensor& pairwise, int64_t classes) {
  check_rank(pairwise, 2, "pairwise");
  const int64_t pairs = pairwise.size(1);
  check(classes > 1 && pairs == classes * (classes - 1) / 2, kShapeMismatch, classes, " classes do not make ", pairs,
        " pairs");
  const View given = read_values(pairwise, DType::Float64);
  const View out = View::empty({pairwise.size(0), classes}, DType::Float64, Device::Cpu);
  for (int64_t row = 0; row < pairwise.size(0); ++row) {
    couple_row(given.data<double>() + row * pairs, std::span(out.data<double>() + row * classes, classes));
  }
  return Tensor(out);
}

}  // namespace tw
