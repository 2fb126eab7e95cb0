#include "ops/read_replay.h"

namespace tw {

void ReadReplay::intercept(const Command& command) {
  const auto* transfer = std::get_if<Transfer>(&command);
  if (transfer == nullptr || capabilities(transfer->source.device()).has_host_memory) return pass_on(command);
  if (next_ == answers_.size()) {
    if (!wanted) wanted = Tensor(transfer->source);
    fail(kInternalError, "a read must wait for the device");
  }
  const View& answer = answers_[next_++].view();
  check(answer.shape == transfer->out.shape, kInternalError, "an op read other data when it ran again");
  pass_on(Map{Expression::identity(), compute_type(answer.dtype()), {answer}, transfer->out});
}

}  // namespace tw
