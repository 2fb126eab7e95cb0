#include "backend/cpu/gemm/epilogue.h"

#include "backend/cpu/copy.h"
#include "backend/cpu/evaluator.h"
#include "backend/cpu/simd/transpose.h"
#include "elementwise/op.h"

namespace tw::cpu {
namespace {

/// Applies the epilogue to one row. It reads and computes whole vectors, but writes exactly `count` elements.
template <class T>
HWY_NOINLINE void apply_to_row(const TileEpilogue<T>& epilogue, const T* sums, T* to, int count) {
  constexpr int kVectors = 8;  // Enough to share the cost of the epilogue's branches.
  int j = 0;
  for (; j + kVectors * kLanes<T> <= count; j += kVectors * kLanes<T>) {
    Vector<T> tile[1][kVectors];
    for (int v = 0; v < kVectors; ++v) tile[0][v] = load(sums + j + v * kLanes<T>);
    epilogue.apply(tile, j);
    for (int v = 0; v < kVectors; ++v) store<T>(tile[0][v], to + j + v * kLanes<T>);
  }
  for (; j < count; j += kLanes<T>) {
    Vector<T> tile[1][1]{{load(sums + j)}};
    epilogue.apply(tile, j);
    hn::StoreN(tile[0][0], Tag<T>(), to + j, count - j);
  }
}

}  // namespace

template <class T>
BlockEpilogue<T>::BlockEpilogue(const Epilogue& epilogue, const View& out, int batch_rank)
    : epilogue_(epilogue),
      batch_rank_(batch_rank),
      destination_(out.data<T>()),
      out_(out, batch_rank),
      addend_(epilogue.addend ? epilogue.addend : out, batch_rank),
      bounds_(bounds_of(epilogue.activation)) {}

template <class T>
auto BlockEpilogue<T>::bounds_of(const Expression& activation) -> std::optional<Bounds> {
  using Kind = Expression::Step::Kind;
  const auto& [kind, op, operands] = activation.steps.back();
  if (!std::is_floating_point_v<T> || kind != Kind::Apply || activation.steps[operands[0]].kind != Kind::Input)
    return {};
  if (op == Op::relu) return Bounds{0, std::numeric_limits<T>::infinity()};
  const Expression::Step& low = activation.steps[operands[1]];
  const Expression::Step& high = activation.steps[operands[2]];
  if ((op != Op::clip && op != Op::bounded) || low.kind != Kind::Constant || high.kind != Kind::Constant) return {};
  return Bounds{activation.constants[low.operands[0]].as<T>(), activation.constants[high.operands[0]].as<T>()};
}

template <class T>
const T* BlockEpilogue<T>::column_values(const View& view, const OutputBlock& block, T* buffer) const {
  if (!view) return nullptr;
  const ptrdiff_t step = view.strides.back();
  const T* from = view.data<T>() + block.column * step;
  if (block.batch > 0) from += Axis(view, 0, batch_rank_).offset(block.batch);
  if (step == 1) return from;
  for (int j = 0; j < block.columns; ++j) buffer[j] = from[j * step];
  return buffer;
}

/// All of the tile epilogue but `addend` and `out`, which depend on the row.
template <class T>
TileEpilogue<T> BlockEpilogue<T>::without_rows(const OutputBlock& block, ColumnBuffers& buffers) const {
  const auto [low, high] = bounds_.value_or(Bounds{});
  return {
      .alpha = epilogue_.alpha.template as<T>(),
      .beta = epilogue_.beta.template as<T>(),
      .bias = column_values(epilogue_.bias, block, buffers[0].data()),
      .offset = column_values(epilogue_.offset, block, buffers[1].data()),
      .scale = column_values(epilogue_.scale, block, buffers[2].data()),
      .shift = column_values(epilogue_.shift, block, buffers[3].data()),
      .clamps = bounds_.has_value(),
      .low = low,
      .high = high,
  };
}

template <class T>
std::optional<TileEpilogue<T>> BlockEpilogue<T>::for_tiles(const OutputBlock& block, ColumnBuffers& buffers) const {
  const auto is_row_major = [](const MatrixAxes& each) {
    return each.columns.step() == 1 && each.rows.shape.size() == 1;
  };
  if (!is_row_major(out_) || !is_row_major(addend_)) return std::nullopt;
  if (block.columns % (2 * kLanes<T>) != 0 || (epilogue_.activation.size() > 1 && !bounds_)) return std::nullopt;
  const auto start = [&](const MatrixAxes& each) {
    return each.batch.offset(block.batch) + block.row * each.rows.step() + block.column;
  };
  TileEpilogue<T> tiles = without_rows(block, buffers);
  if (epilogue_.addend) tiles.addend = epilogue_.addend.template data<T>() + start(addend_);
  tiles.addend_pitch = addend_.rows.step();
  tiles.out = destination_ + start(out_);
  tiles.out_pitch = out_.rows.step();
  return tiles;
}

template <class T>
void BlockEpilogue<T>::operator()(const OutputBlock& block, T* sums, int width) const {
  const auto& [alpha, beta, bias, offset, scale, shift, addend, activation] = epilogue_;
  ColumnBuffers buffers;
  TileEpilogue<T> steps = without_rows(block, buffers);
  const bool has_steps = steps.alpha != 1 || bias || offset || scale || shift || addend || bounds_;
  const bool evaluates = activation.size() > 1 && !bounds_;
  const bool writes_directly = has_steps && out_.columns.step() == 1 && !evaluates;

  const ptrdiff_t step = addend_.columns.step();
  const T* addends =
      addend ? addend.template data<T>() + addend_.batch.offset(block.batch) + block.column * step : nullptr;
  std::array<T, kMaxColumns> gathered;
  T* const base = destination_ + out_.batch.offset(block.batch) + block.column;
  StridedIterator from = addend_.rows.from(block.row);
  StridedIterator to = out_.rows.from(block.row);
  for (int i = 0; has_steps && i < block.rows; ++i, from.advance(), to.advance()) {
    if (addend) steps.addend = addends + from.offset();
    if (addend && step != 1) {
      for (int j = 0; j < block.columns; ++j) gathered[j] = steps.addend[j * step];
      steps.addend = gathered.data();
    }
    T* row = sums + i * width;
    apply_to_row(steps, row, writes_directly ? base + to.offset() : row, block.columns);
  }
  if (evaluates) activate(sums, block.rows * width);
  if (!writes_directly) write_out(block, sums, width);
}

template <class T>
void BlockEpilogue<T>::activate(T* sums, int count) const {
  constexpr int kBlock = Evaluator<T>::kBlock;
  Evaluator<T> evaluator(epilogue_.activation, count);
  for (int i = 0; i < count; i += kBlock) {
    T* values = sums + i;
    evaluator.evaluate(&values, values, std::min(kBlock, count - i));
  }
}

template <class T>
void BlockEpilogue<T>::write_out(const OutputBlock& block, const T* sums, int width) const {
  const ptrdiff_t step = out_.columns.step();
  T* base = destination_ + out_.batch.offset(block.batch) + block.column * step;
  const bool column_major = out_.rows.step() == 1 && step != 1;
  StridedIterator position = out_.rows.from(block.row);
  for (int i = 0; i < block.rows;) {
    T* to = base + position.offset();
    const T* from = sums + i * width;
    const int taken = column_major ? static_cast<int>(std::min<int64_t>(position.run(), block.rows - i)) : 1;
    if (column_major) {
      transpose_plane(from, width, to, step, block.columns, taken);
    } else if (step == 1) {
      copy_run(from, to, block.columns);
    } else {
      for (int j = 0; j < block.columns; ++j) to[j * step] = from[j];
    }
    position.advance(taken);
    i += taken;
  }
}

template class BlockEpilogue<int32_t>;
template class BlockEpilogue<int64_t>;
template class BlockEpilogue<float>;
template class BlockEpilogue<double>;

}  // namespace tw::cpu
