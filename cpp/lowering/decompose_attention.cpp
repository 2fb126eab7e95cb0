#include <cmath>

#include "elementwise/term.h"
#include "lowering/decompose.h"

namespace tw {
namespace {

View transposed(const View& matrices) { return matrices.transpose(matrices.rank() - 2, matrices.rank() - 1); }

View rows_of(const View& matrices, int64_t start, int64_t count) {
  return matrices.slice(matrices.rank() - 2, start, count);
}

/// The reduction of each row of a contiguous view, with a last dimension of size 1.
View reduce_last(Reduction reduction, const View& rows) {
  const int64_t size = rows.shape.back();
  const int64_t count = rows.numel() / size;
  View out = View::empty(rows.shape.with(rows.rank() - 1, 1), rows.dtype(), rows.device());
  dispatch(Reduce{reduction, rows.reshape({count, size, 1}).value(), out.reshape({count, 1}).value()});
  return out;
}

/// Some consecutive queries, and the keys that they can see.
struct QueryChunk {
  int64_t start;
  int64_t queries;
  int64_t keys;
};

template <class Body>
void for_each_chunk(const AttentionOperands& operands, int64_t chunk_elements, const Body& body) {
  // With fewer queries, the products would spend their time reading keys and values.
  constexpr int64_t kFewestQueries = 64;
  const int dim = operands.query.rank() - 2;
  const int64_t queries = operands.query.shape[dim];
  const int64_t keys = operands.key.shape[dim];
  const int64_t step = std::max(kFewestQueries, chunk_elements / numel(operands.key.shape.first(dim + 1)));
  for (int64_t start = 0; start < queries; start += step) {
    const int64_t count = std::min(step, queries - start);
    body(QueryChunk{start, count, operands.is_causal ? std::min(keys, start + count) : keys});
  }
}

/// The softmax of a chunk's scores: [batch..., queries, keys].
View attention_weights(const AttentionOperands& operands, const QueryChunk& chunk) {
  const auto& [query, key, value, mask, is_causal, scale] = operands;
  const DType dtype = query.dtype();
  const int last = query.rank() - 1;
  View scores = View::empty(query.shape.with(last - 1, chunk.queries).with(last, chunk.keys), dtype, query.device());
  const View chunk_mask = mask ? rows_of(mask, chunk.start, chunk.queries).slice(last, 0, chunk.keys) : View();
  const bool is_boolean = mask && mask.dtype() == DType::Bool;
  dispatch(Gemm{.a = rows_of(query, chunk.start, chunk.queries),
                .b = transposed(rows_of(key, 0, chunk.keys)),
                .epilogue = {.alpha = scale, .addend = is_boolean ? View() : chunk_mask},
                .out = scores});

  const auto hide = [](Term score, Term visible) { return where(visible, score, -INFINITY); };
  if (is_boolean) map(scores, dtype, hide, scores, chunk_mask);
  if (is_causal) {
    const View positions =
        View::empty({std::max(chunk.keys, chunk.start + chunk.queries)}, DType::Int32, query.device());
    dispatch(Iota{positions});
    map(
        scores, dtype, [&](Term score, Term row, Term column) { return hide(score, le(column, row)); }, scores,
        positions.slice(0, chunk.start, chunk.queries).unsqueeze(1), positions.slice(0, 0, chunk.keys));
  }

  if (!mask) {
    View weights = View::empty(scores.shape, dtype, scores.device());
    const Dims rows{scores.numel() / chunk.keys, chunk.keys, 1};
    dispatch(Softmax{false, scores.reshape(rows).value(), weights.reshape(rows).value()});
    return weights;
  }
  // A row that is all hidden has no finite maximum, and a total of zero.
  const View peaks = reduce_last(Reduction::Max, scores);
  map(peaks, dtype, [](Term peak) { return where(eq(peak, -INFINITY), 0, peak); }, peaks);
  map(scores, dtype, [](Term score, Term peak) { return exp(score - peak); }, scores, peaks);
  const View totals = reduce_last(Reduction::Sum, scores);
  map(scores, dtype, [](Term weight, Term total) { return weight / where(total, total, 1); }, scores, totals);
  return scores;
}

}  // namespace

void decompose(const Attention& command, int64_t chunk_elements) {
  for_each_chunk(command.operands, chunk_elements, [&](const QueryChunk& chunk) {
    dispatch(Gemm{.a = attention_weights(command.operands, chunk),
                  .b = rows_of(command.operands.value, 0, chunk.keys),
                  .out = rows_of(command.out, chunk.start, chunk.queries)});
  });
}

// The weights are computed again, a chunk at a time, since keeping them from the forward pass would take quadratic
// memory.
void decompose(const AttentionGradient& command, int64_t chunk_elements) {
  const AttentionOperands& operands = command.operands;
  for (const View* total : {&command.key_gradient, &command.value_gradient}) {
    if (*total) fill(*total, 0);
  }
  for_each_chunk(operands, chunk_elements, [&](const QueryChunk& chunk) {
    const auto queries_of = [&](const View& view) { return rows_of(view, chunk.start, chunk.queries); };
    const auto keys_of = [&](const View& view) { return rows_of(view, 0, chunk.keys); };
    const auto accumulate = [&](const View& total, const View& a, const View& b, double factor) {
      if (!total) return;
      dispatch(Gemm{
          .a = transposed(a), .b = b, .epilogue = {.alpha = factor, .addend = keys_of(total)}, .out = keys_of(total)});
    };
    const View weights = attention_weights(operands, chunk);
    accumulate(command.value_gradient, weights, queries_of(command.gradient), 1);
    if (!command.query_gradient && !command.key_gradient) return;

    // Softmax's gradient: w g - w sum(w g), where g is the gradient for the weights w.
    const DType dtype = weights.dtype();
    const View scores = View::empty(weights.shape, dtype, weights.device());
    dispatch(Gemm{.a = queries_of(command.gradient), .b = transposed(keys_of(operands.value)), .out = scores});
    map(scores, dtype, [](Term g, Term w) { return g * w; }, scores, weights);
    map(
        scores, dtype, [](Term wg, Term w, Term total) { return wg - w * total; }, scores, weights,
        reduce_last(Reduction::Sum, scores));

    accumulate(command.key_gradient, scores, queries_of(operands.query), operands.scale);
    if (!command.query_gradient) return;
    dispatch(Gemm{.a = scores,
                  .b = keys_of(operands.key),
                  .epilogue = {.alpha = operands.scale},
                  .out = queries_of(command.query_gradient)});
  });
}

}  // namespace tw
