#include "backend/cpu/gemm/epilogue.h"

#include "backend/cpu/copy.h"
#include "backend/cpu/evaluator.h"
#include "backend/cpu/simd/transpose.h"
#include "elementwise/op.h"

namespace tw::cpu {
namespace {

/// Reads and computes whole vectors, but writes exactly `count` elements.
template <class T, bool kAffine, bool kAdds, bool kClamps>
void finish_row(const Steps<T>& steps, const T* sums, const T* addend, T addend_factor, T* to, int count) {
  const Tag<T> d;
  const T* scale = steps.scale;
  const T* bias = steps.bias;
  const auto beta = splat(d, addend_factor);
  const auto low = splat(d, steps.low);
  const auto high = splat(d, steps.high);
  const auto value_at = [&](int j) {
    auto value = load(sums + j);
    if constexpr (kAffine) value = multiply_add(value, load(scale + j), load(bias + j));
    if constexpr (kAdds) value = multiply_add(load(addend + j), beta, value);
    return kClamps ? clip(value, low, high) : value;
  };
  const int whole = count & -kLanes<T>;
  for (int j = 0; j < whole; j += kLanes<T>) store<T>(value_at(j), to + j);
  if (whole < count) hn::StoreN(value_at(whole), d, to + whole, count - whole);
}

template <class T>
constexpr auto kFinishRow = []<int... kCase>(std::integer_sequence<int, kCase...>) {
  return std::array{finish_row<T, (kCase & 1) != 0, (kCase & 2) != 0, (kCase & 4) != 0>...};
}(std::make_integer_sequence<int, 8>());

}  // namespace

template <class T>
Finisher<T>::Finisher(const Epilogue& epilogue, const View& out, int batch_rank)
    : epilogue_(epilogue),
      batch_rank_(batch_rank),
      destination_(out.data<T>()),
      out_(out, batch_rank),
      addend_(epilogue.addend ? epilogue.addend : out, batch_rank),
      bounds_(bounds_of(epilogue.activation)) {}

template <class T>
auto Finisher<T>::bounds_of(const Expression& activation) -> std::optional<Bounds> {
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
void Finisher<T>::read_columns(const View& view, const Patch& patch, T factor, T fallback, T* to) const {
  std::fill_n(to, round_up(patch.columns, kLanes<T>), fallback * factor);
  if (!view) return;
  const ptrdiff_t step = view.strides.back();
  const T* from = view.data<T>() + patch.column * step;
  if (patch.batch > 0) from += Axis(view, 0, batch_rank_).offset(patch.batch);
  int j = 0;
  for (; step == 1 && j < patch.columns; j += kLanes<T>) store<T>(load(from + j) * splat(Tag<T>(), factor), to + j);
  for (; j < patch.columns; ++j) to[j] = from[j * step] * factor;
}

template <class T>
Steps<T> Finisher<T>::steps_for(const Patch& patch, Columns& columns) const {
  auto& [scales, biases] = columns;
  read_columns(epilogue_.scale, patch, epilogue_.alpha.template as<T>(), 1, scales.data());
  read_columns(epilogue_.bias, patch, 1, 0, biases.data());
  using Limits = std::numeric_limits<T>;
  const auto [low, high] = bounds_.value_or(Limits::has_infinity ? Bounds{-Limits::infinity(), Limits::infinity()}
                                                                 : Bounds{Limits::min(), Limits::max()});
  return {scales.data(), biases.data(), low, high};
}

template <class T>
std::optional<Outlet<T>> Finisher<T>::outlet(const Patch& patch, Columns& columns) const {
  const auto& [alpha, beta, scale, bias, addend, activation] = epilogue_;
  const auto is_plain = [](const Operand& each) { return each.last.step() == 1 && each.middle.shape.size() == 1; };
  if (!is_plain(out_) || !is_plain(addend_) || (addend && !(beta == 1))) return std::nullopt;
  if (patch.columns % (2 * kLanes<T>) != 0 || (activation.size() > 1 && !bounds_)) return std::nullopt;

  const auto start = [&](const Operand& each) {
    return each.batch.offset(patch.batch) + patch.row * each.middle.step() + patch.column;
  };
  return Outlet<T>{steps_for(patch, columns), addend ? addend.template data<T>() + start(addend_) : nullptr,
                   static_cast<ptrdiff_t>(addend_.middle.step()), destination_ + start(out_),
                   static_cast<ptrdiff_t>(out_.middle.step())};
}

template <class T>
void Finisher<T>::operator()(const Patch& patch, T* sums, int width) const {
  const auto& [alpha, beta, scale, bias, addend, activation] = epilogue_;
  Columns columns;
  std::array<T, kMaxColumns> gathered;
  const bool is_affine = scale || bias || !(alpha == 1);
  const Steps<T> steps = is_affine || bounds_ ? steps_for(patch, columns) : Steps<T>{};
  const T addend_factor = beta.template as<T>();
  const int needs = (is_affine ? 1 : 0) + (addend ? 2 : 0) + (bounds_ ? 4 : 0);
  const bool evaluates = activation.size() > 1 && !bounds_;
  const bool writes_directly = out_.last.step() == 1 && !evaluates;

  const ptrdiff_t step = addend_.last.step();
  const T* addends =
      addend ? addend.template data<T>() + addend_.batch.offset(patch.batch) + patch.column * step : nullptr;
  T* const base = destination_ + out_.batch.offset(patch.batch) + patch.column;
  StridedIterator from = addend_.middle.from(patch.row);
  StridedIterator to = out_.middle.from(patch.row);
  for (int i = 0; i < patch.rows && (needs != 0 || writes_directly); ++i, from.advance(), to.advance()) {
    const T* added = addend ? addends + from.offset() : nullptr;
    if (addend && step != 1) {
      for (int j = 0; j < patch.columns; ++j) gathered[j] = added[j * step];
      added = gathered.data();
    }
    T* row = sums + i * width;
    kFinishRow<T>[needs](steps, row, added, addend_factor, writes_directly ? base + to.offset() : row, patch.columns);
  }
  if (evaluates) activate(sums, patch.rows * width);
  if (!writes_directly) write_out(patch, sums, width);
}

template <class T>
void Finisher<T>::activate(T* sums, int count) const {
  constexpr int kBlock = Evaluator<T>::kBlock;
  Evaluator<T> evaluator(epilogue_.activation, count);
  for (int i = 0; i < count; i += kBlock) {
    T* values = sums + i;
    evaluator.evaluate(&values, values, std::min(kBlock, count - i));
  }
}

template <class T>
void Finisher<T>::write_out(const Patch& patch, const T* sums, int width) const {
  const ptrdiff_t step = out_.last.step();
  T* base = destination_ + out_.batch.offset(patch.batch) + patch.column * step;
  const bool column_major = out_.middle.step() == 1 && step != 1;
  StridedIterator position = out_.middle.from(patch.row);
  for (int i = 0; i < patch.rows;) {
    T* to = base + position.offset();
    const T* from = sums + i * width;
    const int taken = column_major ? static_cast<int>(std::min<int64_t>(position.run(), patch.rows - i)) : 1;
    if (column_major) {
      transpose_plane(from, width, to, step, patch.columns, taken);
    } else if (step == 1) {
      copy_run(from, to, patch.columns);
    } else {
      for (int j = 0; j < patch.columns; ++j) to[j * step] = from[j];
    }
    position.advance(taken);
    i += taken;
  }
}

template class Finisher<int32_t>;
template class Finisher<int64_t>;
template class Finisher<float>;
template class Finisher<double>;

}  // namespace tw::cpu
