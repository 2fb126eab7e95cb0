// The primitives that a back end implements. Arguments arrive validated, on one device, with `out` allocated and
// overlapping no input unless a command says otherwise. Each command has a name, which profiles show, and declares the
// views that it reads and writes, which is all that dispatch, tracing and memory planning know about it.
#pragma once

#include <variant>
#include <vector>

#include "core/uses.h"

namespace tw {

/// out = expression(inputs). Inputs have out's shape and are converted to `compute`; the result, to out's dtype.
/// An input may be `out` itself, and a broadcast CPU scalar may be an input on any device.
struct Map {
  Expression expression;
  DType compute;
  std::vector<View> inputs;
  View out;

  static constexpr std::string_view kName = "Map";
  void declare(Uses& uses) {
    for (View& input : inputs) uses.reads(input);
    uses.writes(out);
  }
};

/// Copies a contiguous view to a whole storage on the other device.
struct Transfer {
  View source;
  View out;

  static constexpr std::string_view kName = "Transfer";
  void declare(Uses& uses) { uses.reads(source).writes(out); }
};

/// Fills a whole int32 storage with 0, 1, 2 and so on.
struct Iota {
  View out;

  static constexpr std::string_view kName = "Iota";
  void declare(Uses& uses) { uses.writes(out); }
};

/// Fills a whole float32 storage uniformly from [0, 1). Elements 4i to 4i + 3 are the Threefry-4x32 block of
/// (i, `draw`) under `seed`, so the result depends on neither the device nor the thread count.
struct Random {
  uint64_t seed;
  uint64_t draw;
  View out;

  static constexpr std::string_view kName = "Random";
  void declare(Uses& uses) { uses.writes(out); }
};

enum class Reduction : uint8_t { Sum, Prod, Max, Min };

/// Reduces a contiguous [outer, size, inner] to a whole [outer, inner] storage of the same compute type. size > 0.
struct Reduce {
  Reduction reduction;
  View input;
  View out;

  static constexpr std::string_view kName = "Reduce";
  void declare(Uses& uses) { uses.reads(input).writes(out); }
};

/// argmax or argmin: like `Reduce`, but gives the int32 position of the first extreme. NaN is the most extreme.
struct FindExtreme {
  Reduction reduction;
  View input;
  View out;

  static constexpr std::string_view kName = "FindExtreme";
  void declare(Uses& uses) { uses.reads(input).writes(out); }
};

/// Softmax, or its logarithm, along the middle of a contiguous [outer, size, inner] of float32 or float64.
struct Softmax {
  bool logarithmic;
  View input;
  View out;

  static constexpr std::string_view kName = "Softmax";
  void declare(Uses& uses) { uses.reads(input).writes(out); }
};

/// The mean and the sum of squared deviations along the middle of a contiguous [outer, size, inner] of float32 or
/// float64, into a whole [outer, inner, kFields] storage. size > 0.
///
/// The fields describe the values times `scale`, as in LAPACK's norms. That is 1 unless a float32 sum of squares lies
/// outside 2^±80, and is then a power of two that brings the values near 1. The mean is `mean + residual`, because with
/// a large offset its own rounding error may be as large as the deviations.
struct Moments {
  static constexpr int kMean = 0, kResidual = 1, kSquares = 2, kScale = 3, kFields = 4;
  /// The scale stays within 2^±this, which leaves room for the gradients that it multiplies and divides.
  static constexpr int kLargestShift = 84;

  bool centred;    ///< If not, the mean is taken to be 0.
  bool scales_up;  ///< Whether the scale may exceed 1.
  View input;
  View out;

  static constexpr std::string_view kName = "Moments";
  void declare(Uses& uses) { uses.reads(input).writes(out); }
};

/// Layer or RMS normalisation of each row of a contiguous [rows, size] of float32 or float64.
struct Normalize {
  bool centred;  ///< Whether the mean is taken away first.
  double eps;
  View input;
  View weight;  ///< Optional, like `bias`; a contiguous [size].
  View bias;
  View out;

  static constexpr std::string_view kName = "Normalize";
  void declare(Uses& uses) { uses.reads(input, weight, bias).writes(out); }
};

/// Replaces, in place, a whole [outer, size, inner] storage of a compute type with its running sums or products.
struct Scan {
  Reduction reduction;
  View out;

  static constexpr std::string_view kName = "Scan";
  void declare(Uses& uses) { uses.updates(out); }
};

/// The int32 positions that put each row of a contiguous input in order. Ties keep theirs, and NaN is the largest.
struct Sort {
  View input;
  bool descending;
  View out;
  /// Only `count` places of each row of `out`, from `first`, are wanted. A back end may select those and not sort.
  int64_t first;
  int64_t count;

  static constexpr std::string_view kName = "Sort";
  void declare(Uses& uses) { uses.reads(input).writes(out); }
};

/// The elementwise work that a product's kernel does on its results, in this order:
///
///   out = activation((alpha * product + bias + offset) * scale + shift + beta * addend)
///
/// The views are optional, and have the shape of `out`. `addend` may be `out` itself. All but `addend` vary only along
/// the columns or channels. A batch norm fills `offset`, `scale` and `shift`. They stay separate steps, because merging
/// them would change rounding.
struct Epilogue {
  Scalar alpha = 1;
  Scalar beta = 1;
  View bias;
  View offset;
  View scale;
  View shift;
  View addend;
  Expression activation = Expression::identity();

  std::array<View*, 5> views() { return {&bias, &offset, &scale, &shift, &addend}; }
  Uses& declare(Uses& uses) { return uses.reads(bias, offset, scale, shift, addend); }
};

/// [batch..., m, k] times [batch..., k, n], all of one compute type, except that in a float32 product `b` may
/// be a 16-bit float, which the kernel widens as it reads. Transposes, leading dimensions and broadcast
/// batches are all just the operands' strides.
struct Gemm {
  View a;
  View b;
  Epilogue epilogue;
  bool b_is_weight = false;  ///< Whether `b` is likely to be used again, so that its packed form is worth keeping.
  View out;

  static constexpr std::string_view kName = "Gemm";
  void declare(Uses& uses) { epilogue.declare(uses.reads(a, b)).writes(out); }
};

/// A [rows, columns] matrix in few bits. Each run of `group_size` columns in a row shares a scale and an offset, and an
/// element's value is scale * code + offset. The three views are contiguous.
struct QuantizedMatrix {
  View codes;    ///< uint32 [rows, columns * bits / 32], with each word's first code in its lowest bits.
  View scales;   ///< [rows, columns / group_size], in float32 or a 16-bit float.
  View offsets;  ///< Like `scales`.
  int bits;      ///< 2, 4 or 8.

  int64_t rows() const { return codes.shape[0]; }
  int64_t columns() const { return codes.shape[1] * (32 / bits); }
  /// A whole number of words.
  int64_t group_size() const { return columns() / scales.shape[1]; }
  QuantizedMatrix slice_rows(int64_t start, int64_t count) const {
    return {codes.slice(0, start, count), scales.slice(0, start, count), offsets.slice(0, start, count), bits};
  }
  Uses& declare(Uses& uses) { return uses.reads(codes, scales, offsets); }
};

/// Writes a quantised matrix's values to a whole float32 [rows, columns] storage.
struct Dequantize {
  QuantizedMatrix matrix;
  View out;

  static constexpr std::string_view kName = "Dequantize";
  void declare(Uses& uses) { matrix.declare(uses).writes(out); }
};

/// A contiguous float32 [m, k] times the transpose of a quantised [n, k].
struct QuantizedGemm {
  View a;
  QuantizedMatrix weight;
  Epilogue epilogue;
  /// Whether a back end may round `a` to 8 bits, in blocks, so as to multiply in integers.
  bool may_quantize_a;
  View out;

  static constexpr std::string_view kName = "QuantizedGemm";
  void declare(Uses& uses) { epilogue.declare(weight.declare(uses.reads(a))).writes(out); }
};

/// The operands of softmax(scale * query key^T + mask) value, in float32 or float64. They have one batch shape, so
/// heads that share keys and values just have a stride of 0. A query that may see no key gives zeros.
struct AttentionOperands {
  View query;      ///< [batch..., queries, depth]
  View key;        ///< [batch..., keys, depth]
  View value;      ///< [batch..., keys, width]
  View mask;       ///< Optional: [batch..., queries, keys], either added to the scores, or bool and true where visible.
  bool is_causal;  ///< Whether query i sees only the keys up to i.
  double scale;

  Uses& declare(Uses& uses) { return uses.reads(query, key, value, mask); }
};

/// Attention, in memory that is linear in the sequence's length. `out` is a whole [batch..., queries, width] storage.
struct Attention {
  AttentionOperands operands;
  View out;

  static constexpr std::string_view kName = "Attention";
  void declare(Uses& uses) { operands.declare(uses).writes(out); }
};

/// The gradients of `Attention` for its operands, given that for its output. Each is a whole storage, or absent.
struct AttentionGradient {
  AttentionOperands operands;
  View gradient;
  View query_gradient;
  View key_gradient;
  View value_gradient;

  static constexpr std::string_view kName = "AttentionGradient";
  void declare(Uses& uses) {
    operands.declare(uses).reads(gradient).writes(query_gradient, key_gradient, value_gradient);
  }
};

/// How a kernel slides over each spatial dimension. The padding after follows from the output's size.
struct Sliding {
  Dims stride;
  Dims padding;
  Dims dilation;
};

/// [n, c, spatial...] correlated with [o, c / groups, kernel...], in any compute type. As in `Gemm`, the weight
/// may be a 16-bit float.
struct Convolution {
  View input;
  View weight;
  Sliding sliding;
  int64_t groups;
  Epilogue epilogue;
  bool weight_is_fixed = false;  ///< Whether many calls will reuse the weight, which repays a costly transform.
  View out;

  static constexpr std::string_view kName = "Convolution";
  void declare(Uses& uses) { epilogue.declare(uses.reads(input, weight)).writes(out); }
};

/// The gradient of `Convolution` for its input, which is also transposed convolution.
struct ConvolutionInputGradient {
  View gradient;
  View weight;
  Sliding sliding;
  int64_t groups;
  View out;

  static constexpr std::string_view kName = "ConvolutionInputGradient";
  void declare(Uses& uses) { uses.reads(gradient, weight).writes(out); }
};

/// The gradient of `Convolution` for its weight, into a contiguous `out`.
struct ConvolutionWeightGradient {
  View gradient;
  View input;
  Sliding sliding;
  int64_t groups;
  View out;

  static constexpr std::string_view kName = "ConvolutionWeightGradient";
  void declare(Uses& uses) { uses.reads(gradient, input).writes(out); }
};

/// An operand of an integer product, whose elements stand for (value - zero_point) * scale.
///
/// The left operand's values may instead be float32, with neither parameter. The product then quantises them first, as
/// ONNX's DynamicQuantizeLinear does: to uint8, over the range of all the values and 0.
struct IntegerOperand {
  View values;
  View zero_point;  ///< Optional: integers, broadcast to the shape of `values`.
  View scale;       ///< Optional: float32, broadcast to the shape of the product.

  Uses& declare(Uses& uses) { return uses.reads(values, zero_point, scale); }
};

/// `Gemm` of two operands less their zero points, summed exactly in int32. If `out` is float32 and not int32, the
/// product that the epilogue takes is float(sum) * (a's scale * b's scale). Kernels want `b` column-major.
struct IntegerGemm {
  IntegerOperand a;
  IntegerOperand b;
  Epilogue epilogue;
  View out;

  static constexpr std::string_view kName = "IntegerGemm";
  void declare(Uses& uses) { epilogue.declare(b.declare(a.declare(uses))).writes(out); }
};

/// `Convolution` with the arithmetic of `IntegerGemm`. The padding stands for 0. Kernels want `weight` channels-last.
struct IntegerConvolution {
  IntegerOperand input;
  IntegerOperand weight;
  Sliding sliding;
  int64_t groups;
  Epilogue epilogue;
  View out;

  static constexpr std::string_view kName = "IntegerConvolution";
  void declare(Uses& uses) { epilogue.declare(weight.declare(input.declare(uses))).writes(out); }
};

/// A filter along one dimension: for each output position, the input positions (taps) that contribute to it. Pooling
/// and resizing are separable, so a 2-d pool is two such tables, one for each axis.
struct Taps {
  static constexpr int32_t kNone = -1;
  int64_t width = 0;             ///< Taps per position. Shorter rows end in `kNone`.
  std::vector<int32_t> sources;  ///< [positions, width]
  std::vector<double> weights;   ///< The same shape, for a weighted sum.

  int64_t positions() const { return std::ssize(sources) / width; }
};

/// Turns a contiguous [outer, size, inner] into a whole [outer, positions, inner] storage of the same compute type.
struct Resample {
  enum class Mode : uint8_t {
    WeightedSum,
    Max,    ///< Also writes the winning source positions to `chosen`, if given.
    Route,  ///< The gradient of `Max`: sums the sources whose entry in `chosen` is this position.
  };
  Mode mode;
  View input;
  Taps taps;
  View chosen;  ///< int32.
  View out;
  /// Optional, and only without `chosen`: the table of a second axis that comes next in memory, so that both are
  /// resampled in one pass. That axis has `inner_size` positions, and is the outermost part of `inner`.
  Taps inner_taps;
  int64_t inner_size = 0;

  static constexpr std::string_view kName = "Resample";
  void declare(Uses& uses) {
    mode == Mode::Route ? uses.reads(input, chosen).writes(out) : uses.reads(input).writes(chosen, out);
  }
};

/// out[i, j, k] = source[i, index[i, j, k], k] along `dim`, at any rank. `index` is int32, of out's shape.
struct Gather {
  View source;
  View index;
  int dim;
  View out;

  static constexpr std::string_view kName = "Gather";
  void declare(Uses& uses) { uses.reads(source, index).writes(out); }
};

/// Combines source[i, j, k] into out[i, index[i, j, k], k] in order of j, or replaces it if there is no `reduction`.
/// `index` is int32, of source's shape; `out` is a whole dense storage of source's compute type. On a back end that
/// `scatters_in_place` it may be any view, and without a `reduction`, it and `source` may have any one dtype.
struct Scatter {
  View source;
  View index;
  int dim;
  std::optional<Reduction> reduction;
  View out;

  static constexpr std::string_view kName = "Scatter";
  void declare(Uses& uses) { uses.reads(source, index).updates(out); }
};

/// Reduces the entries from starts[s] to starts[s + 1] into row s of a whole [rows, width] storage. Entry e is row e of
/// `source`, which is contiguous and of the same compute type. A row with no entries is 1 for `Prod`, and otherwise 0.
/// With picks and weights, this is the product of a CSR matrix and a dense one. The index tables are contiguous int32.
struct ReduceSegments {
  Reduction reduction;
  View source;
  View starts;
  View picks;    ///< Optional: entry e is row picks[e] instead.
  View weights;  ///< Optional, for `Sum` with picks: a contiguous factor for each entry.
  View places;   ///< Optional, ascending: segment s goes to row places[s] instead.
  View out;

  static constexpr std::string_view kName = "ReduceSegments";
  void declare(Uses& uses) { uses.reads(source, starts, picks, weights, places).writes(out); }
};

/// out[e] = the dot product of rows a_rows[e] of `a` and b_rows[e] of `b`, which are contiguous and of one compute
/// type.
struct SampledProduct {
  View a;
  View b;
  View a_rows;
  View b_rows;
  View out;

  static constexpr std::string_view kName = "SampledProduct";
  void declare(Uses& uses) { uses.reads(a, b, a_rows, b_rows).writes(out); }
};

/// `scale` times the discrete Fourier transform along `size` of a contiguous [outer, size, inner, parts] of float32 or
/// float64, into a whole storage of the same form. `parts` is 2 for complex numbers and 1 for real ones. size > 0.
///
/// If one side is real, the other has only the first size / 2 + 1 frequencies, of which the rest are conjugates. As an
/// input, those that are their own conjugates have their imaginary parts ignored.
struct Fourier {
  bool inverse;  ///< Whether the exponent is positive.
  double scale;
  View input;
  View out;

  bool is_from_real() const { return input.shape[3] == 1; }
  bool is_to_real() const { return out.shape[3] == 1; }
  int64_t size() const { return (is_to_real() ? out : input).shape[1]; }

  static constexpr std::string_view kName = "Fourier";
  void declare(Uses& uses) { uses.reads(input).writes(out); }
};

/// A routine of dense linear algebra. core/routines.h lists them, with their operands.
enum class Routine : uint8_t;

/// Runs a routine, such as a decomposition, on each matrix of a batch. The batch is every operand's first dimension,
/// and the outputs are whole storages. Only a back end with host memory has this command.
struct MatrixRoutine {
  Routine routine;
  std::array<View, 2> inputs;
  std::array<View, 3> outputs;

  static constexpr std::string_view kName = "MatrixRoutine";
  void declare(Uses& uses) { uses.reads(inputs[0], inputs[1]).writes(outputs[0], outputs[1], outputs[2]); }
};

/// An assertion: raises an error if the single int32 in `violated` is not zero. See `Capabilities::defers_errors`.
struct Require {
  View violated;
  ErrorCode code;
  std::string message;

  static constexpr std::string_view kName = "Require";
  void declare(Uses& uses) { uses.reads(violated); }
};

using Command =
    std::variant<Map, Transfer, Iota, Random, Reduce, FindExtreme, Softmax, Moments, Normalize, Scan, Sort, Gemm,
                 Dequantize, QuantizedGemm, Attention, AttentionGradient, Convolution, ConvolutionInputGradient,
                 ConvolutionWeightGradient, IntegerGemm, IntegerConvolution, Resample, Gather, Scatter, ReduceSegments,
                 SampledProduct, Fourier, MatrixRoutine, Require>;

std::string_view name_of(const Command& command);
/// The views point into `command`, so a caller may rebind its operands through them.
Uses uses_of(Command& command);
/// For a caller that only inspects the operands.
inline Uses uses_of(const Command& command) { return uses_of(const_cast<Command&>(command)); }

}  // namespace tw
