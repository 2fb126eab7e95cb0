#include "autograd/engine.h"

#include <unordered_map>

#include "autograd/history.h"
#include "core/override.h"

namespace tw {
namespace {

struct Visit {
  Ref<Node> node;
  std::vector<Tensor> gradients;  ///< One for each of the node's outputs.
  bool is_target = false;
  bool leads_to_target = false;

  bool is_wanted() const { return is_target || leads_to_target; }
};

/// The nodes that the roots depend on, in topological order: each node comes after those that made its inputs.
class Graph {
 public:
  explicit Graph(std::span<const Tensor> roots) {
    for (const Tensor& root : roots) reach(root.edge().node);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
    for (size_t i = 0; i < order.size(); ++i) {
      for (const Node::Input& input : order[i]->node->inputs()) reach(input.edge.node);
    }
    std::ranges::sort(order, {}, [](const Visit* visit) { return visit->node->sequence(); });
  }

  Visit* find(const Edge& edge) {
    const auto found = visits_.find(edge.node.get());
    return found == visits_.end() ? nullptr : &found->second;
  }

  std::vector<Visit*> order;

 private:
  void reach(const Ref<Node>& node) {
    const auto [entry, is_new] = visits_.try_emplace(node.get(), Visit{node});
    if (is_new) order.push_back(&entry->second);
  }

  std::unordered_map<Node*, Visit> visits_;
};

std::vector<Tensor> live_leaves(const Graph& graph) {
  std::vector<Tensor> leaves;
  for (const Visit* visit : graph.order) {
    const Leaf* leaf = visit->node->as_leaf();
    if (leaf != nullptr && leaf->tensor() && leaf->tensor().requires_grad()) leaves.push_back(leaf->tensor());
  }
  return leaves;
}

}  // namespace

std::vector<BackwardPass::Result> BackwardPass::run(std::span<const Tensor> roots, std::span<const Tensor> seeds,
                                                    std::span<const Tensor> targets) const {
  Graph graph(roots);
  const std::vector<Tensor> leaves = targets.empty() ? live_leaves(graph) : std::vector<Tensor>();
  if (targets.empty()) targets = leaves;
  for (const Tensor& target : targets) {
    if (Visit* visit = graph.find(target.edge())) visit->is_target = true;
  }
  for (Visit* visit : graph.order) {
    for (const Node::Input& input : visit->node->inputs())
      visit->leads_to_target |= graph.find(input.edge)->is_wanted();
  }

  const GradMode mode(create_graph);
  const Override restore(Saved::running, nullptr);  // A custom function may start a backward pass of its own.
  const auto accumulate = [&](const Edge& edge, const Tensor& gradient, const Form& form) {
    std::vector<Tensor>& sums = graph.find(edge)->gradients;
    sums.resize(edge.node->output_count);
    Tensor& sum = sums[edge.output];
    sum = sum ? add(sum, conform(gradient, form)) : conform(gradient, form);
  };
  for (size_t i = 0; i < roots.size(); ++i) accumulate(roots[i].edge(), seeds[i], roots[i].form());

  for (auto next = graph.order.rbegin(); next != graph.order.rend(); ++next) {
    Visit& visit = **next;
    if (!visit.leads_to_target || visit.gradients.empty()) continue;
    const std::vector<Node::Input>& inputs = visit.node->inputs();
    std::vector<bool> wanted(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) wanted[i] = graph.find(inputs[i].edge)->is_wanted();

    Saved::running = visit.node.get();
    const std::vector<Tensor> gradients = visit.node->backward(visit.gradients, wanted);
    if (!visit.is_target) visit.gradients.clear();
    ++visit.node->passes;
    visit.node->is_spent |= !retain_graph;
    if (!retain_graph) visit.node->release_saved();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (wanted[i] && gradients[i]) accumulate(inputs[i].edge, gradients[i], inputs[i].form);
    }
  }

  std::vector<Result> results;
  for (const Tensor& target : targets) {
    const Visit* visit = graph.find(target.edge());
    const bool reached = visit != nullptr && !visit->gradients.empty();
    results.push_back({target, reached ? visit->gradients[target.edge().output] : Tensor()});
  }
  return results;
}

}  // namespace tw
