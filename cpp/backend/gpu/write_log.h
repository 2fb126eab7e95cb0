// A GPU reports a failure late, and does not say which command failed. So every write is numbered, and a failure
// invalidates all the writes that it may have affected. Reading one of those throws, where the GPU would give zeros.
#pragma once

#include <cstdint>
#include <map>

#include "core/error.h"

namespace tw::gpu {

using WriteId = int64_t;

class WriteLog {
 public:
  /// A number for a write that is about to be queued.
  WriteId next() { return ++latest_; }
  WriteId latest() const { return latest_; }

  /// Invalidates every write so far that came after `good`. Spans of failure must not overlap.
  void invalidate_after(WriteId good) {
    if (good < latest_) failed_spans_[latest_] = good + 1;
  }

  /// Invalidates every write so far, because the device is lost.
  void abandon() {
    abandoned_ = latest_;
    failed_spans_.clear();
  }

  /// Whether the write's GPU objects went with their device, and so must not even be deleted.
  bool is_abandoned(WriteId write) const { return write <= abandoned_; }

  bool has_invalidated_any() const { return abandoned_ > 0 || !failed_spans_.empty(); }

  bool is_invalidated(WriteId write) const {
    const auto span = failed_spans_.lower_bound(write);
    return is_abandoned(write) || (span != failed_spans_.end() && span->second <= write);
  }

 private:
  WriteId latest_ = 0;
  WriteId abandoned_ = 0;
  /// The ranges of writes during which the GPU failed, as a map from the last write of each to its first.
  std::map<WriteId, WriteId> failed_spans_;
};

[[noreturn]] inline void fail_as_invalidated() {
  fail(kOutOfMemory,
       "a tensor was written while the GPU was out of memory or failing, so its elements are unknown; make it again");
}

}  // namespace tw::gpu
