#include "nn/ctc_loss.h"

#include <cmath>

#include "nn/losses.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

/// Stands for the logarithm of 0. It is finite, so that a path that cannot be taken has a gradient of 0 and not NaN.
constexpr double kImpossible = -1e30;

/// The lengths as an int32 column, on the device that they were given on. They must be from 0 to `most`.
Tensor length_column(const SequenceLengths& lengths, int64_t batch, int64_t most, std::string_view name) {
  const auto* list = std::get_if<std::vector<int64_t>>(&lengths);
  const Tensor given =
      list != nullptr ? empty({std::ssize(*list)}, DType::Int64, Device::Cpu) : std::get<Tensor>(lengths);
  if (list != nullptr) std::ranges::copy(*list, given.view().data<int64_t>());
  check(is_integer(given.dtype()), kInvalidDType, name, " must be integers, but are ", given.dtype());
  check(given.numel() == batch, kShapeMismatch, name, " must have ", batch, " entries, one for each sequence, but has ",
        given.numel());
  require_none(logical_or(lt(given, 0), gt(given, most)), kIndexOutOfRange, concat(name, " must be from 0 to ", most));
  return to(reshape(given, {batch, 1}), DType::Int32);
}

/// Cuts targets that are joined end to end into a row each. A row goes on past its length, with whatever follows.
Tensor target_rows(const Tensor& joined, const Tensor& lengths) {
  require_none(ne(sum(lengths), joined.numel()), kShapeMismatch,
               "targetLengths must add up to the length of 1-d targets");
  const Tensor starts = to(cumsum(lengths, 0) - lengths, DType::Int32, joined.device());
  const Tensor places = minimum(starts + iota(read_integer(amax(lengths)), joined.device()), joined.numel() - 1);
  return view(gather_unchecked(joined, 0, flatten(places)), places.shape());
}

/// The class that each state emits: a blank, and then each label followed by a blank.
Tensor state_classes(const Tensor& rows, const Tensor& lengths, int64_t blank, int64_t classes) {
  const Tensor labels = checked_indices(where(lt(positions_along(rows, 1), lengths), rows, blank), classes);
  Tensor states = full({rows.size(0), 2 * rows.size(1) + 1}, blank, DType::Int32, rows.device());
  copy_(slice(states, 1, 1, rows.size(1), 2), labels);
  return states;
}

Term log_sum_of_paths(Term a, Term b, Term c) {
  const Term peak = maximum(a, maximum(b, c));
  return peak + log(exp(a - peak) + exp(b - peak) + exp(c - peak));
}

/// The forward algorithm: for each state, the log-probability of all the paths that end there.
Tensor path_scores(const Tensor& log_probs, const Tensor& states, const Tensor& durations) {
  const int64_t count = states.size(1);
  const Tensor state = positions_along(states, 1);
  const Tensor may_skip = logical_and(ge(state, 2), ne(states, roll(states, {2}, Dims{1})));
  const Tensor margin = full({states.size(0), 2}, kImpossible, log_probs.dtype(), log_probs.device());
  const Tensor emissions = gather_unchecked(log_probs, 2, expand(states, Dims{log_probs.size(0)} + states.shape()));
  const Tensors is_running = unbind(lt(along(iota(log_probs.size(0), log_probs.device()), 0, 3), durations), 0);

  const auto advance = [](Term stay, Term next, Term skip, Term allowed, Term emission, Term running) {
    const Term arrival = log_sum_of_paths(stay, next, where(allowed, skip, kImpossible));
    return where(running, arrival + maximum(emission, kImpossible), stay);
  };
  Tensor scores = expand(where(state, slice(margin, 1, 0, 1), 0), states.shape());
  for (size_t time = 0; const Tensor& emission : unbind(emissions, 0)) {
    const Tensor earlier = cat({margin, scores}, 1);
    scores = pointwise("ctc_loss", Typing::Any, advance, scores, slice(earlier, 1, 1, count),
                       slice(earlier, 1, 0, count), may_skip, emission, is_running[time++]);
  }
  return scores;
}

/// Zeros, with the probabilities as their gradient. PyTorch adds those to the true gradient, and `log_softmax` removes
/// them again.
Tensor probability_term(const Tensor& log_probs, const Tensor& durations) {
  const Tensor running = lt(positions_along(log_probs, 0), durations);
  const auto gradient = [running, x = Saved(log_probs)](const Tensor& g) { return where(running, exp(*x) * g, 0); };
  return History("ctc_loss")
      .input(log_probs, gradient)
      .output(zeros(durations.shape(), log_probs.dtype(), log_probs.device()));
}

}  // namespace

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const SequenceLengths& input_lengths,
                const SequenceLengths& target_lengths, int64_t blank, std::string_view reduction, bool zero_infinity) {
  check_floating(log_probs);
  check((log_probs.rank() == 2 || log_probs.rank() == 3) && log_probs.numel() > 0, kShapeMismatch,
        "logProbs must be [time, batch, classes] or [time, classes], and not empty, but has shape ", log_probs.shape());
  const Tensor x = to(log_probs.rank() == 3 ? log_probs : unsqueeze(log_probs, 1), compute_type(log_probs.dtype()));
  const int64_t batch = x.size(1);
  const Device device = x.device();
  check(blank >= 0 && blank < x.size(2), kIndexOutOfRange, "blank is ", blank, ", but there are ", x.size(2),
        " classes");
  check(targets.rank() == 1 || (targets.rank() == 2 && targets.size(0) == batch), kShapeMismatch,
        "targets must be 1-d, or have a row for each of ", batch, " sequences, but have shape ", targets.shape());

  const Tensor durations = to(length_column(input_lengths, batch, x.size(0), "inputLengths"), DType::Int32, device);
  const Tensor given_lengths = length_column(target_lengths, batch, targets.size(-1), "targetLengths");
  const Tensor lengths = to(given_lengths, DType::Int32, device);
  const Tensor labels = to(detach(targets), DType::Int64, device);
  const Tensor rows = targets.rank() == 2     ? labels
                      : log_probs.rank() == 2 ? unsqueeze(labels, 0)
                                              : target_rows(labels, given_lengths);
  const Tensor scores = path_scores(x, state_classes(rows, lengths, blank, x.size(2)), durations);

  // A path ends at the last label, or at the blank after it.
  const auto finish = [&](Term at_blank, Term at_label, Term length, Term zero) {
    const Term score = log_sum_of_paths(at_blank, where(length, at_label, kImpossible), at_blank.constant(kImpossible));
    return where(lt(score, kImpossible / 2), zero_infinity ? 0 : INFINITY, zero - score);
  };
  const Tensor losses =
      pointwise("ctc_loss", Typing::Any, finish, gather_unchecked(scores, 1, lengths * 2),
                gather_unchecked(scores, 1, relu(lengths * 2 - 1)), lengths, probability_term(x, durations));
  const Tensor each =
      view(reduction == "mean" ? losses / maximum(lengths, 1) : losses, log_probs.rank() == 3 ? Dims{batch} : Dims());
  return to(reduce_losses(each, reduction), log_probs.dtype());
}

}  // namespace tw
