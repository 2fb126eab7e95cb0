// The batching rule of each command. Every view arrives with a new first dimension that counts the examples.
#include "compile/buffer.h"
#include "compile/vmap_batch.h"
#include "elementwise/term.h"
#include "lowering/decompose.h"
#include "ops/transfer.h"

namespace tw::compile {
namespace {

template <class C, class... Commands>
concept OneOf = (std::same_as<C, Commands> || ...);

bool is_shared(const View& view) { return view.strides[0] == 0; }
bool is_absent_or_shared(const View& view) { return !view || is_shared(view); }
View first_example(const View& view) { return view ? view.select(0, 0) : view; }
View row_major(const View& view) { return contiguous(view, view.dtype()); }

/// Merges a dimension with the next one. It copies if strides cannot express that, which for an output they can.
View merge_dims(const View& view, int dim = 0) {
  if (!view) return view;
  const Dims shape = view.shape.first(dim) + Dims{view.shape[dim] * view.shape[dim + 1]} + view.shape.from(dim + 2);
  const std::optional<View> merged = view.reshape(shape);
  return merged ? *merged : row_major(view).reshape(shape).value();
}

/// [examples, n, c, ...] as [n, examples * c, ...], so that each example has groups of its own.
View examples_as_groups(const View& images) { return merge_dims(images.transpose(0, 1), 1); }

/// The rule of last resort. It serves sparse matrices and quantised weights that differ between the examples, and
/// ONNX's integer products, which may quantise each example over its own range.
void run_each_example(const Command& command, int64_t size) {
  for (int64_t i = 0; i < size; ++i) {
    Command example = command;
    std::vector<std::pair<View, View>> results;
    for (const auto& [view, reads, writes] : uses_of(example)) {
      *view = view->select(0, i);
      if (!writes) continue;
      const View whole = View::empty(view->shape, view->memory_order(), view->dtype(), view->device());
      if (reads) copy(*view, whole);
      results.emplace_back(whole, std::exchange(*view, whole));
    }
    dispatch(example);
    for (const auto& [whole, place] : results) copy(whole, place);
  }
}

struct BatchingRules {
  int64_t size;

  void operator()(auto& command) const { run_each_example(command, size); }

  void operator()(Map& command) const {
    for (View& input : command.inputs) {
      if (input.device() == command.out.device() || is_shared(input)) continue;
      // A scalar on the CPU may be an input on any device, but a batch of them may not.
      const View scalars = dense({input.storage, input.offset, {size}, {input.strides[0]}}, command.compute);
      const View moved = on_device(scalars, command.out.device());
      input = {moved.storage, 0, input.shape, input.strides.with(0, 1)};
    }
    dispatch(command);
  }

  /// These take any number of leading dimensions, with any strides.
  template <OneOf<Random, Attention, AttentionGradient> C>
  void operator()(C& command) const {
    dispatch(command);
  }

  template <OneOf<Gather, Scatter> C>
  void operator()(C& command) const {
    ++command.dim;
    dispatch(command);
  }

  void operator()(Transfer& command) const { dispatch(Transfer{row_major(command.source), command.out}); }

  void operator()(Sort& command) const {
    command.input = row_major(command.input);
    dispatch(command);
  }

  /// These work on a contiguous [outer, size, inner], so the examples join `outer`.
  template <OneOf<Reduce, FindExtreme, Softmax, Moments, Scan, Resample, Fourier, MatrixRoutine> C>
  void operator()(C& command) const {
    Uses uses;
    command.declare(uses);
    for (const Use& use : uses) *use.view = merge_dims(row_major(*use.view));
    dispatch(command);
  }

  void operator()(Normalize& command) const {
    const auto& [centred, eps, input, weight, bias, out] = command;
    const View rows = merge_dims(row_major(input));
    if (is_absent_or_shared(weight) && is_absent_or_shared(bias)) {
      return dispatch(Normalize{centred, eps, rows, first_example(weight), first_example(bias), merge_dims(out)});
    }
    const View plain = View::empty(out.shape, out.dtype(), out.device());
    dispatch(Normalize{centred, eps, rows, {}, {}, merge_dims(plain)});
    const auto for_each_row = [&](const View& view) { return view ? view.unsqueeze(1).expand(plain.shape) : view; };
    dispatch(epilogue_as_map({.scale = for_each_row(weight), .shift = for_each_row(bias)}, plain, out));
  }

  void operator()(Gemm& command) const {
    if (runs_epilogue_apart(command, false)) return;
    View& a = command.a;
    View& b = command.b;
    const bool are_matrices = a.rank() == 3;
    if (are_matrices && is_shared(b)) {
      a = merge_dims(a);
      b = first_example(b);
      merge_outputs(command);
    } else if (are_matrices && is_shared(a) && b.shape[2] == 1 && a.dtype() == b.dtype()) {
      // A matrix times a vector from each example is the vectors, as rows, times its transpose.
      if (runs_epilogue_apart(command, true)) return;
      a = std::exchange(b, first_example(a).transpose(0, 1)).select(2, 0);
      command.b_is_weight = false;
      command.out = command.out.select(2, 0);
    } else if (a.shape.back() == 1) {
      // An outer product, such as one example's gradient for a weight, has no sum to repay packing its operands.
      if (runs_epilogue_apart(command, true)) return;
      return map(command.out, command.out.dtype(), [](Term x, Term y) { return x * y; }, a, b);
    } else {
      command.b_is_weight = false;
    }
    dispatch(command);
  }

  void operator()(QuantizedGemm& command) const {
    Uses weight;
    command.weight.declare(weight);
    if (!std::ranges::all_of(weight, is_shared, [](const Use& use) { return *use.view; })) {
      return run_each_example(command, size);
    }
    if (runs_epilogue_apart(command, false)) return;
    for (const Use& use : weight) *use.view = first_example(*use.view);
    command.a = merge_dims(row_major(command.a));
    merge_outputs(command);
    dispatch(command);
  }

  void operator()(Convolution& command) const {
    if (runs_epilogue_apart(command, !is_shared(command.weight))) return;
    convolve(command, command.input);
  }

  void operator()(ConvolutionInputGradient& command) const { convolve(command, command.gradient); }

  void operator()(ConvolutionWeightGradient& command) const {
    const auto& [gradient, input, sliding, groups, out] = command;
    dispatch(ConvolutionWeightGradient{examples_as_groups(gradient), examples_as_groups(input), sliding, groups * size,
                                       merge_dims(out)});
  }

  /// With one sparse matrix for all the examples, each entry's row holds the rows of them all.
  void operator()(ReduceSegments& command) const {
    const std::array tables{&command.starts, &command.picks, &command.weights, &command.places};
    if (!std::ranges::all_of(tables, [](const View* table) { return is_absent_or_shared(*table); })) {
      return run_each_example(command, size);
    }
    for (View* table : tables) *table = first_example(*table);
    command.source = row_major(examples_as_groups(command.source));
    run_with_examples_as_groups(command);
  }

  void operator()(Require& command) const {
    const View flags = row_major(command.violated).reshape({1, size, 1}).value();
    const View any = View::empty({1, 1}, flags.dtype(), flags.device());
    dispatch(Reduce{Reduction::Max, flags, any});
    dispatch(Require{any.reshape({}).value(), command.code, command.message});
  }

 private:
  /// A kernel's epilogue takes one bias for all the rows. If that does not suit, or if `must`, this runs the bare
  /// product and then the epilogue as a `Map`. It returns whether it did.
  template <class Product>
  bool runs_epilogue_apart(Product& command, bool must) const {
    Epilogue& epilogue = command.epilogue;
    const auto views = epilogue.views();
    const bool is_bare = epilogue.alpha == 1 && epilogue.activation.size() == 1 &&
                         std::ranges::none_of(views, [](const View* view) { return static_cast<bool>(*view); });
    const auto suits = [&](const View* view) { return view == &epilogue.addend || is_absent_or_shared(*view); };
    if (is_bare || (!must && std::ranges::all_of(views, suits))) return false;
    const View product = View::empty(command.out.shape, command.out.dtype(), command.out.device());
    const Map finish = epilogue_as_map(std::exchange(epilogue, {}), product, std::exchange(command.out, product));
    (*this)(command);
    dispatch(finish);
    return true;
  }

  static void merge_outputs(auto& command) {
    command.out = merge_dims(command.out);
    if constexpr (requires { command.epilogue; }) {
      for (View* view : command.epilogue.views()) *view = merge_dims(*view);
    }
  }

  /// Examples that share a weight are more images. Otherwise they are more groups.
  void convolve(auto& command, View& images) const {
    if (is_shared(command.weight)) {
      images = merge_dims(images);
      command.weight = first_example(command.weight);
      merge_outputs(command);
      return dispatch(command);
    }
    images = examples_as_groups(images);
    command.weight = merge_dims(command.weight);
    command.groups *= size;
    run_with_examples_as_groups(command);
  }

  static void run_with_examples_as_groups(auto& command) {
    const View out = command.out.transpose(0, 1);
    const View grouped = View::empty(out.shape, out.dtype(), out.device());
    command.out = merge_dims(grouped, 1);
    dispatch(command);
    copy(grouped, out);
  }
};

}  // namespace

void dispatch_lifted(Command command, int64_t size) {
  // Most commands' outputs must fill a storage, one example after another.
  const bool writes_any_view =
      std::holds_alternative<Map>(command) ||
      (std::holds_alternative<Scatter>(command) && capabilities(device_of(command)).scatters_in_place);
  std::vector<std::pair<View, View>> staged;
  for (const auto& [view, reads, writes] : uses_of(command)) {
    if (!writes || writes_any_view) continue;
    if (is_whole(*view) && view->strides[0] * size == view->numel()) continue;
    const View whole = View::empty(view->shape, view->dtype(), view->device());
    if (reads) copy(*view, whole);
    staged.emplace_back(whole, std::exchange(*view, whole));
  }
  std::visit(BatchingRules{size}, command);
  for (const auto& [whole, place] : staged) copy(whole, place);
}

}  // namespace tw::compile
