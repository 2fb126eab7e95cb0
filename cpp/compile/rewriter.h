#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "compile/buffer.h"

namespace tw::compile {

/// Drives a pass over a program, one command at a time, and counts the reads and writes of each buffer. The counts
/// leave out the command that is being rewritten.
class Rewriter {
 public:
  /// Replaces each command with what `rewrite` emits for it.
  static void run(Commands& commands, const std::function<void(Command&, Rewriter&)>& rewrite);

  void emit(Command command);

  /// Whether `out` is all of a temporary that nothing else writes.
  bool is_only_write(const View& out) const;

  /// The command that wrote all of `view`, if it can move here and merge into `consumer`, the only one to read it.
  Command* producer(const View& view, const Map& consumer);
  /// Removes that command.
  void drop_producer(const View& view);

 private:
  struct Usage {
    int reads = 0;
    int writes = 0;
    int last_writer = -1;  ///< Among the commands emitted.
  };

  void count(Command& command, int change);

  std::vector<std::optional<Command>> emitted_;
  std::unordered_map<const Storage*, Usage> usage_;
};

/// `from` and `to` are two whole views of one buffer, and `view` has the shape of `from`. This reshapes and permutes
/// `view` in the way that turns `from` into `to`, if strides can express that.
std::optional<View> reindexed(const View& view, const View& from, const View& to);

}  // namespace tw::compile
