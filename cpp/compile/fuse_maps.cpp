#include "compile/map_builder.h"
#include "compile/passes.h"
#include "compile/rewriter.h"
#include "elementwise/op.h"

namespace tw::compile {
namespace {

using Kind = Expression::Step::Kind;

/// Whether the consumer would see the same values if it computed the producer's itself, with no store in between.
bool is_lossless(const Map& producer, const Map& consumer) {
  const Expression::Step& last = producer.expression.steps.back();
  const DType stored = producer.out.dtype();
  if (last.kind == Kind::Input)
    return stored == consumer.compute && producer.compute == compute_type(producer.inputs[0].dtype());
  const bool is_truth = last.kind == Kind::Apply && info(last.op).typing == Typing::Predicate;
  return producer.compute == consumer.compute && (stored == consumer.compute || is_truth);
}

/// Gathering an element at a time is slower than a transposing copy and a second pass.
bool is_gathered(const View& input, const View& out) {
  const Dims order = out.memory_order();
  int i = order.size() - 1;
  while (i >= 0 && out.shape[order[i]] == 1) --i;
  return i >= 0 && std::abs(input.strides[order[i]]) > 1;
}

std::optional<Map> merged(const Map& producer, const Map& consumer, const View& intermediate) {
  if (producer.out.device() != consumer.out.device() || !is_lossless(producer, consumer)) return std::nullopt;
  std::vector<View> inputs;
  for (const View& each : producer.inputs) {
    const std::optional<View> input = reindexed(each, producer.out, intermediate);
    if (!input || (input->overlaps(consumer.out) && !input->same_elements(consumer.out))) return std::nullopt;
    if (is_gathered(*input, consumer.out) && !is_gathered(intermediate, consumer.out)) return std::nullopt;
    inputs.push_back(*input);
  }
  MapBuilder builder(consumer.compute, consumer.out);
  const auto value = builder.splice(producer.expression, [&](int i) { return builder.input(inputs[i]); }).back();
  const auto step_for = [&](int i) {
    return consumer.inputs[i].storage == intermediate.storage ? value : builder.input(consumer.inputs[i]);
  };
  Map map = builder.finish(builder.splice(consumer.expression, step_for).back());
  if (map.expression.size() > Expression::kMaxSteps ||
      std::ssize(map.inputs) > capabilities(map.out.device()).max_map_inputs)
    return std::nullopt;
  return map;
}

bool merge_one_input(Map& consumer, Rewriter& rewriter) {
  for (const View& intermediate : consumer.inputs) {
    const Map* producer = std::get_if<Map>(rewriter.producer(intermediate, consumer));
    std::optional<Map> map = producer != nullptr ? merged(*producer, consumer, intermediate) : std::nullopt;
    if (!map) continue;
    rewriter.drop_producer(intermediate);
    consumer = std::move(*map);
    return true;
  }
  return false;
}

}  // namespace

void fuse_maps(Commands& commands) {
  Rewriter::run(commands, [](Command& command, Rewriter& rewriter) {
    for (Map* map = std::get_if<Map>(&command); map != nullptr && merge_one_input(*map, rewriter);) {}
    rewriter.emit(std::move(command));
  });
}

}  // namespace tw::compile
