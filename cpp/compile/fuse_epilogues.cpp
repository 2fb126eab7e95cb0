#include "compile/map_builder.h"
#include "compile/passes.h"
#include "compile/rewriter.h"
#include "core/backend.h"
#include "elementwise/op.h"

namespace tw::program {
namespace {

using Kind = Expression::Step::Kind;
using Step = MapBuilder::Step;

/// A product, and the `Map` after it brought to the same shape.
struct Pair {
  Epilogue& epilogue;
  int column_dim;
  const Storage* link;
  Map map;
  /// Commands that must run first.
  Commands preparation;

  bool is_link(int input) const { return map.inputs[input].storage.get() == link; }

  /// The columns of a view that is the same in every row.
  std::optional<View> columns_of(const View& view) const {
    for (int d = 0; d < view.rank(); ++d) {
      if (d != column_dim && view.shape[d] > 1 && view.strides[d] != 0) return std::nullopt;
    }
    return View{view.storage, view.offset, {view.shape[column_dim]}, {view.strides[column_dim]}};
  }

  /// Adds a command that writes a value for each column, and gives those in the product's shape.
  View prepare(const Map& columns) {
    preparation.emplace_back(columns);
    return {columns.out.storage, 0, map.out.shape, Dims::filled(map.out.rank(), 0).with(column_dim, 1)};
  }

  MapBuilder column_builder() const {
    const int64_t count = map.out.shape[column_dim];
    const auto buffer = make_ref<Buffer>(Buffer::Role::Temporary, map.out.device(), map.compute, count);
    buffer->is_fixed = true;
    return {map.compute, {buffer, 0, {count}, {1}}};
  }
};

/// If the map is `slope * link + offset`, the step for `slope * start`. `values` are the copies of its own steps.
std::optional<Step> linear_part(const Pair& pair, const std::vector<Step>& values, Step start, MapBuilder& builder) {
  std::vector<std::optional<Step>> parts;  // Empty where a step does not depend on the link.
  for (const auto& [kind, op, operands] : pair.map.expression.steps) {
    if (kind != Kind::Apply) {
      parts.push_back(kind == Kind::Input && pair.is_link(operands[0]) ? std::optional(start) : std::nullopt);
      continue;
    }
    const int arity = info(op).arity;
    const std::optional<Step> a = parts[operands[0]];
    const std::optional<Step> b = arity > 1 ? parts[operands[1]] : std::nullopt;
    if (!a && !b && (arity < 3 || !parts[operands[2]])) {
      parts.emplace_back();
    } else if (a && !b && (op == Op::add || op == Op::sub)) {
      parts.push_back(a);
    } else if (a && !b && (op == Op::mul || op == Op::div || op == Op::neg)) {
      parts.emplace_back(builder.apply(op, *a, values[operands[1]]));
    } else if (b && !a && op == Op::add) {
      parts.push_back(b);
    } else if (b && !a && (op == Op::mul || op == Op::sub)) {
      parts.emplace_back(builder.apply(op == Op::mul ? op : Op::neg, *b, values[operands[0]]));
    } else {
      return std::nullopt;
    }
  }
  return parts.back();
}

bool fuse_scale_and_bias(Pair& pair) {
  auto& [alpha, beta, scale, bias, addend, activation] = pair.epilogue;
  const auto is_foldable = [&](const View& view) {
    return !view || view.storage.get() == pair.link || (Buffer::of(view).is_fixed && pair.columns_of(view));
  };
  if (addend || activation.size() > 1 || !is_foldable(scale) || !is_foldable(bias)) return false;
  if (!std::ranges::all_of(pair.map.inputs, is_foldable)) return false;

  const auto at_bias = [&](MapBuilder& builder) {
    const auto columns = [&](const View& view) { return builder.input(pair.columns_of(view).value()); };
    return builder.splice(pair.map.expression, [&](int i) {
      if (!pair.is_link(i)) return columns(pair.map.inputs[i]);
      return bias ? columns(bias) : builder.constant(0);
    });
  };
  MapBuilder scales = pair.column_builder();
  const Step start = scale ? scales.input(pair.columns_of(scale).value()) : scales.constant(1);
  const std::optional<Step> slope = linear_part(pair, at_bias(scales), start, scales);
  if (!slope) return false;
  MapBuilder biases = pair.column_builder();
  const Step offset = at_bias(biases).back();
  if (slope != start) scale = pair.prepare(scales.finish(*slope));
  bias = pair.prepare(biases.finish(offset));
  return true;
}

bool fuse_residual(Pair& pair) {
  const Map& map = pair.map;
  const Expression::Step& last = map.expression.steps.back();
  if (pair.epilogue.addend || pair.epilogue.activation.size() > 1 || map.inputs.size() != 2) return false;
  if (map.expression.size() != 3 || last.kind != Kind::Apply || last.op != Op::add) return false;
  const View& residual = map.inputs[pair.is_link(0) ? 1 : 0];
  if (residual.dtype() != map.compute || residual.device() != map.out.device()) return false;
  pair.epilogue.addend = residual;
  pair.epilogue.beta = 1;
  return true;
}

bool fuse_activation(Pair& pair) {
  Expression& activation = pair.epilogue.activation;
  const Map& map = pair.map;
  if (map.inputs.size() != 1 || activation.size() + map.expression.size() > Expression::kMaxSteps) return false;
  MapBuilder builder(map.compute, map.out);
  const Step before = builder.splice(activation, [&](int) { return builder.input(map.out); }).back();
  activation = builder.finish(builder.splice(map.expression, [&](int) { return before; }).back()).expression;
  return true;
}

/// Emits the product in place of the map, if one of the fusions applies.
template <class Product>
bool fuse(Product product, const Map& map, const View& link, Rewriter& rewriter) {
  const DType dtype = product.out.dtype();
  if (map.compute != dtype || map.out.dtype() != dtype || map.out.device() != link.device()) return false;
  Pair pair{product.epilogue, std::is_same_v<Product, Gemm> ? product.out.rank() - 1 : 1, link.storage.get(), map};
  Command brought = map;
  for (const Use& use : uses_of(brought)) {
    const std::optional<View> view = reindexed(*use.view, link, product.out);
    if (!view) return false;
    *use.view = *view;
  }
  pair.map = std::get<Map>(brought);
  if (!(is_floating(dtype) && map.expression.size() > 1 && fuse_scale_and_bias(pair)) && !fuse_residual(pair) &&
      !fuse_activation(pair)) {
    return false;
  }

  product.out = pair.map.out;
  Command fused = std::move(product);
  const auto is_overwritten = [&](const Use& use) { return use.reads && use.view->storage == map.out.storage; };
  if (std::ranges::any_of(uses_of(fused), is_overwritten)) return false;
  rewriter.drop_producer(link);
  for (Command& command : pair.preparation) rewriter.emit(std::move(command));
  rewriter.emit(std::move(fused));
  return true;
}

bool fuse_into_producer(const Map& map, Rewriter& rewriter) {
  return std::ranges::any_of(map.inputs, [&](const View& link) {
    Command* producer = rewriter.producer(link, map);
    if (const auto* gemm = std::get_if<Gemm>(producer)) return fuse(*gemm, map, link, rewriter);
    const auto* convolution = std::get_if<Convolution>(producer);
    return convolution != nullptr && fuse(*convolution, map, link, rewriter);
  });
}

}  // namespace

void fuse_epilogues(Commands& commands) {
  Rewriter::run(commands, [](Command& command, Rewriter& rewriter) {
    const Map* map = std::get_if<Map>(&command);
    if (map == nullptr || !fuse_into_producer(*map, rewriter)) rewriter.emit(std::move(command));
  });
}

}  // namespace tw::program
