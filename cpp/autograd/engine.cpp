#include "autograd/engine.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "autograd/history.h"
#include "core/override.h"

namespace tw {
namespace {

struct Visit {
  Ref<Node> node;
  std::vector<Tensor> gradients;  ///< One for each of the node's outputs.
  bool is_boundary = false;       ///< Whether the pass ends here, whatever lies behind.
  bool is_target = false;
  bool leads_to_target = false;

  bool is_wanted() const { return is_target || leads_to_target; }
  std::span<const Node::Input> inputs() const { return is_boundary ? std::span<const Node::Input>() : node->inputs(); }
};

/// The nodes that the roots depend on, in topological order: each node comes after those that made its inputs.
class Graph {
 public:
  explicit Graph(std::span<const Node::Input> roots, std::span<const Edge> boundary = {}) {
    for (const Edge& edge : boundary) reach(edge.node).is_boundary = true;
    for (const Node::Input& root : roots) reach(root.edge.node);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
    for (size_t i = 0; i < order.size(); ++i) {
      for (const Node::Input& input : order[i]->inputs()) reach(input.edge.node);
    }
    std::ranges::sort(order, {}, [](const Visit* visit) { return visit->node->sequence(); });
  }

  Visit* find(const Edge& edge) {
    const auto found = visits_.find(edge.node.get());
    return found == visits_.end() ? nullptr : &found->second;
  }

  /// Undefined if none arrived.
  Tensor gradient_at(const Edge& edge) {
    const Visit* visit = find(edge);
    return visit != nullptr && !visit->gradients.empty() ? visit->gradients[edge.output] : Tensor();
  }

  std::vector<Visit*> order;

 private:
  Visit& reach(const Ref<Node>& node) {
    const auto [entry, is_new] = visits_.try_emplace(node.get(), Visit{node});
    if (is_new) order.push_back(&entry->second);
    return entry->second;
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

/// A write in place gives a tensor a new node, and only the newest one's gradient is the tensor's.
void append_retainers(const Graph& graph, std::vector<Tensor>& targets) {
  for (const Visit* visit : graph.order) {
    for (const Ref<Leaf>& retainer : visit->node->retainers) {
      const Tensor tensor = retainer->tensor();
      if (!tensor || !tensor.retains_grad() || tensor.edge().node != visit->node) continue;
      if (std::ranges::none_of(targets, [&](const Tensor& each) { return each.is(tensor); })) targets.push_back(tensor);
    }
  }
}

void run_hooks(Visit& visit) {
  // A hook may add or remove hooks, itself included, so the list and each function are copied.
  for (const Ref<Hook>& hook : std::vector(visit.node->hooks)) {
    Tensor& gradient = visit.gradients[hook->output];
    if (const auto function = hook->function; function && gradient) gradient = function(gradient);
  }
}

std::vector<Tensor> run_node(Visit& visit, const std::vector<bool>& wanted) {
  Node& node = *visit.node;
  Saved::running = &node;
  if (node.origin.empty()) return node.backward(visit.gradients, wanted);
  try {
    return node.backward(visit.gradients, wanted);
  } catch (const Error& error) {
    fail({error.code().data()}, error.what(), node.origin);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  }
}

/// Runs every node between the roots and the visits that are targets.
void propagate(const BackwardPass& pass, Graph& graph, std::span<const Node::Input> roots,
               std::span<const Tensor> seeds) {
  for (Visit* visit : graph.order) {
    for (const Node::Input& input : visit->inputs()) visit->leads_to_target |= graph.find(input.edge)->is_wanted();
  }

  const GradMode mode(pass.create_graph);
  const Override restore(Saved::running, nullptr);  // A custom function may start a backward pass of its own.
  const auto accumulate = [&](const Node::Input& input, const Tensor& gradient) {
    const auto& [edge, form] = input;
    std::vector<Tensor>& sums = graph.find(edge)->gradients;
    sums.resize(edge.node->output_count);
    Tensor& sum = sums[edge.output];
    sum = sum ? pass.add(sum, pass.conform(gradient, form)) : pass.conform(gradient, form);
  };
  for (size_t i = 0; i < roots.size(); ++i) {
    if (seeds[i]) accumulate(roots[i], seeds[i]);
  }

  for (auto next = graph.order.rbegin(); next != graph.order.rend(); ++next) {
    Visit& visit = **next;
    if (visit.gradients.empty() || visit.is_boundary) continue;
    if (visit.is_wanted() && !visit.node->hooks.empty()) run_hooks(visit);
    if (!visit.leads_to_target) continue;
    const std::vector<Node::Input>& inputs = visit.node->inputs();
    std::vector<bool> wanted(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) wanted[i] = graph.find(inputs[i].edge)->is_wanted();

    const std::vector<Tensor> gradients = run_node(visit, wanted);
    if (!visit.is_target) visit.gradients.clear();
    ++visit.node->passes;
    visit.node->is_spent |= !pass.retain_graph;
    if (!pass.retain_graph) visit.node->release_saved();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!wanted[i] || !gradients[i]) continue;
      if (pass.inspect != nullptr) pass.inspect(*visit.node, gradients[i]);
      accumulate(inputs[i], gradients[i]);
    }
  }
}

}  // namespace

std::vector<BackwardPass::Result> BackwardPass::run(std::span<const Tensor> roots, std::span<const Tensor> seeds,
                                                    std::span<const Tensor> targets) const {
  std::vector<Node::Input> starts;
  for (const Tensor& root : roots) starts.push_back({root.edge(), root.form()});
  Graph graph(starts);
  std::vector<Tensor> all_targets = targets.empty() ? live_leaves(graph) : std::vector(targets.begin(), targets.end());
  if (includes_retained && targets.empty()) append_retainers(graph, all_targets);
  std::vector<Edge> edges;  // A hook may change a target's history while the pass runs.
  for (const Tensor& target : all_targets) {
    if (Visit* visit = graph.find(edges.emplace_back(target.edge()))) visit->is_target = true;
  }
  propagate(*this, graph, starts, seeds);

  std::vector<Result> results;
  results.reserve(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) results.push_back({all_targets[i], graph.gradient_at(edges[i])});
  return results;
}

std::vector<Tensor> BackwardPass::run_to(std::span<const Node::Input> roots, std::span<const Tensor> seeds,
                                         std::span<const Edge> boundary, const std::vector<bool>& wanted) const {
  Graph graph(roots, boundary);
  for (size_t i = 0; i < boundary.size(); ++i) graph.find(boundary[i])->is_target |= wanted[i];
  propagate(*this, graph, roots, seeds);

  std::vector<Tensor> gradients;
  gradients.reserve(boundary.size());
  for (size_t i = 0; i < boundary.size(); ++i)
    gradients.push_back(wanted[i] ? graph.gradient_at(boundary[i]) : Tensor());
  return gradients;
}

std::vector<Node::Input> find_boundary(std::span<const Node::Input> roots,
                                       const std::function<bool(const Node&)>& is_boundary) {
  std::vector<Node::Input> boundary;
  std::set<std::pair<const Node*, int>> listed;
  std::unordered_set<const Node*> entered;
  std::vector<const Node::Input*> pending;
  for (const Node::Input& root : roots) pending.push_back(&root);
  while (!pending.empty()) {
    const Node::Input& input = *pending.back();
    pending.pop_back();
    const Node& node = *input.edge.node;
    if (node.inputs().empty() || is_boundary(node)) {
      if (listed.emplace(&node, input.edge.output).second) boundary.push_back(input);
    } else if (entered.insert(&node).second) {
      for (const Node::Input& each : node.inputs()) pending.push_back(&each);
    }
  }
  return boundary;
}

}  // namespace tw
