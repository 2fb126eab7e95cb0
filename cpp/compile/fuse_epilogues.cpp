#include <cfloat>
#include <cmath>

#include "compile/map_builder.h"
#include "compile/passes.h"
#include "compile/rewriter.h"
#include "core/backend.h"
#include "elementwise/op.h"

namespace tw::compile {
namespace {

using Kind = Expression::Step::Kind;
using Step = MapBuilder::Step;

/// A product's epilogue, and the `Map` that reads the product's result, reindexed to the same shape.
struct Fusion {
  Epilogue& epilogue;
  int column_dim;
  /// The product's result, which the fusion removes.
  const Storage* intermediate;
  Map map;
  /// Commands that must run before the fused product.
  Commands preparation;

  bool is_intermediate(int input) const { return map.inputs[input].storage.get() == intermediate; }

  /// One row of a view that is the same in every row.
  std::optional<View> columns_of(const View& view) const {
    for (int d = 0; d < view.rank(); ++d) {
      if (d != column_dim && view.shape[d] > 1 && view.strides[d] != 0) return std::nullopt;
    }
    return View{view.storage, view.offset, {view.shape[column_dim]}, {view.strides[column_dim]}};
  }

  /// Adds a command that computes one of the map's steps for each column, and then `op` of it if there is one. Returns
  /// those values, broadcast to the product's shape. The step must not depend on the product.
  View precompute(Step step, std::optional<Op> op) {
    const int64_t count = map.out.shape[column_dim];
    const auto buffer = make_ref<Buffer>(Buffer::Role::Temporary, map.out.device(), map.compute, count);
    buffer->is_invariant = true;
    MapBuilder builder(map.compute, {buffer, 0, {count}, {1}});
    const auto input = [&](int i) {
      return is_intermediate(i) ? builder.constant(0) : builder.input(columns_of(map.inputs[i]).value());
    };
    const Step value = builder.splice(map.expression, input)[step];
    preparation.emplace_back(builder.finish(op ? builder.apply(*op, value) : value));
    return {buffer, 0, map.out.shape, Dims::filled(map.out.rank(), 0).with(column_dim, 1)};
  }
};

/// One intermediate in a chain of arithmetic on a product: it adds or multiplies by `operand`, or by `adjustment` of
/// it.
struct ColumnStep {
  bool multiplies;
  Step operand;
  std::optional<Op> adjustment;
};

/// Whether dividing by this step's value gives exactly what multiplying by its reciprocal gives.
bool has_exact_reciprocal(const Expression& expression, Step index) {
  const Expression::Step& step = expression.steps[index];
  if (step.kind != Kind::Constant) return false;
  int exponent = 0;
  const double mantissa = std::frexp(expression.constants[step.operands[0]].as<double>(), &exponent);
  return std::abs(mantissa) == 0.5 && std::abs(exponent) < FLT_MAX_EXP - 2;
}

/// The map as a chain of additions and multiplications of the product by values that do not depend on it, if it is one.
std::optional<std::vector<ColumnStep>> as_column_steps(const Fusion& fusion) {
  const Expression& expression = fusion.map.expression;
  std::vector<ColumnStep> chain;
  std::vector<bool> uses_product;
  int chain_end = -1;
  for (const auto& [kind, op, operands] : expression.steps) {
    const auto arguments = std::span(operands).first(kind == Kind::Apply ? info(op).arity : 0);
    const auto dependent = std::ranges::count_if(arguments, [&](Step each) { return uses_product[each]; });
    uses_product.push_back(dependent > 0 || (kind == Kind::Input && fusion.is_intermediate(operands[0])));
    if (!uses_product.back()) continue;
    const int previous = std::exchange(chain_end, static_cast<int>(uses_product.size()) - 1);
    if (kind == Kind::Input && previous < 0) continue;
    if (dependent != 1 || arguments.size() != 2 || std::ranges::count(arguments, previous) != 1) return std::nullopt;

    const bool is_first = operands[0] == previous;
    const Step other = operands[is_first ? 1 : 0];
    if (op == Op::add || op == Op::mul) {
      chain.push_back({op == Op::mul, other});
    } else if (op == Op::sub && is_first) {
      chain.push_back({false, other, Op::neg});
    } else if (op == Op::div && is_first && has_exact_reciprocal(expression, other)) {
      chain.push_back({true, other, Op::reciprocal});
    } else {
      return std::nullopt;
    }
  }
  return uses_product.back() && !chain.empty() ? std::optional(chain) : std::nullopt;
}

// Each step takes a later slot of the epilogue than the one before it, so the operations and their order stay those of
// eager code. Folding them into one scale and one bias would cancel badly at large offsets, and turn infinities to NaN.
bool fuse_column_steps(Fusion& fusion) {
  auto& [alpha, beta, bias, offset, scale, shift, addend, activation] = fusion.epilogue;
  const auto is_foldable = [&](const View& view) {
    return view.storage.get() == fusion.intermediate || (Buffer::of(view).is_invariant && fusion.columns_of(view));
  };
  if (addend || activation.size() > 1 || !std::ranges::all_of(fusion.map.inputs, is_foldable)) return false;
  const std::optional<std::vector<ColumnStep>> chain = as_column_steps(fusion);
  if (!chain) return false;

  const std::array slots{&bias, &offset, &scale, &shift};
  size_t next = slots.size();
  while (next > 0 && !*slots[next - 1]) --next;
  std::vector<View*> chosen;
  for (const ColumnStep& step : *chain) {
    while (next < slots.size() && (slots[next] == &scale) != step.multiplies) ++next;
    if (next == slots.size()) return false;
    chosen.push_back(slots[next++]);
  }
  for (size_t i = 0; i < chosen.size(); ++i)
    *chosen[i] = fusion.precompute((*chain)[i].operand, (*chain)[i].adjustment);
  return true;
}

bool fuse_residual(Fusion& fusion) {
  const Map& map = fusion.map;
  const Expression::Step& last = map.expression.steps.back();
  if (fusion.epilogue.addend || fusion.epilogue.activation.size() > 1 || map.inputs.size() != 2) return false;
  if (map.expression.size() != 3 || last.kind != Kind::Apply || last.op != Op::add) return false;
  const View& residual = map.inputs[fusion.is_intermediate(0) ? 1 : 0];
  if (residual.dtype() != map.compute || residual.device() != map.out.device()) return false;
  fusion.epilogue.addend = residual;
  fusion.epilogue.beta = 1;
  return true;
}

bool fuse_activation(Fusion& fusion) {
  Expression& activation = fusion.epilogue.activation;
  const Map& map = fusion.map;
  if (map.inputs.size() != 1 || activation.size() + map.expression.size() > Expression::kMaxSteps) return false;
  MapBuilder builder(map.compute, map.out);
  const Step before = builder.splice(activation, [&](int) { return builder.input(map.out); }).back();
  activation = builder.finish(builder.splice(map.expression, [&](int) { return before; }).back()).expression;
  return true;
}

/// The parts of a product command that a fusion changes.
struct ProductParts {
  Epilogue* epilogue;
  View* out;
  int column_dim;
};

std::optional<ProductParts> product_parts(Command& command) {
  return std::visit(
      [](auto& each) -> std::optional<ProductParts> {
    if constexpr (requires { each.epilogue; }) {
      return ProductParts{&each.epilogue, &each.out, requires {each.sliding;
    }
    ? 1 : each.out.rank() - 1};
}
return std::nullopt;
},
      command);
}

/// Emits the product in place of the map, if one of the fusions applies.
bool fuse(Command product, const Map& map, const View& intermediate, Rewriter& rewriter) {
  const auto [epilogue, out, column_dim] = product_parts(product).value();
  const DType dtype = out->dtype();
  if (map.compute != dtype || map.out.dtype() != dtype || map.out.device() != intermediate.device()) return false;
  Fusion fusion{*epilogue, column_dim, intermediate.storage.get(), map};
  Command reshaped = map;
  for (const Use& use : uses_of(reshaped)) {
    const std::optional<View> view = reindexed(*use.view, intermediate, *out);
    if (!view) return false;
    *use.view = *view;
  }
  fusion.map = std::get<Map>(reshaped);
  if (!(is_floating(dtype) && fuse_column_steps(fusion)) && !fuse_residual(fusion) && !fuse_activation(fusion)) {
    return false;
  }

  *out = fusion.map.out;
  const auto is_overwritten = [&](const Use& use) { return use.reads && use.view->storage == map.out.storage; };
  if (std::ranges::any_of(uses_of(product), is_overwritten)) return false;
  rewriter.drop_producer(intermediate);
  for (Command& command : fusion.preparation) rewriter.emit(std::move(command));
  rewriter.emit(std::move(product));
  return true;
}

bool fuse_into_producer(const Map& map, Rewriter& rewriter) {
  return std::ranges::any_of(map.inputs, [&](const View& intermediate) {
    Command* producer = rewriter.producer(intermediate, map);
    return producer != nullptr && product_parts(*producer) && fuse(*producer, map, intermediate, rewriter);
  });
}

}  // namespace

void fuse_epilogues(Commands& commands) {
  Rewriter::run(commands, [](Command& command, Rewriter& rewriter) {
    const Map* map = std::get_if<Map>(&command);
    if (map == nullptr || !fuse_into_producer(*map, rewriter)) rewriter.emit(std::move(command));
  });
}

}  // namespace tw::compile
