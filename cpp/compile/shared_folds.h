#pragma once

#include <memory>

#include "compile/buffer.h"

namespace tw::compile {

/// Lets programs hold one copy of each constant that they fold in the same way, as a function's programs for different
/// shapes do. The packed forms of a weight are cached on its storage, so they are shared too.
class SharedFolds {
 public:
  SharedFolds() = default;
  /// The buffers of `prologue` must outlive this.
  explicit SharedFolds(Commands& prologue);

  /// To be called after the prologue has run. Binds each folded buffer to the copy that other programs hold, or if
  /// that is out of date, offers them its own.
  void share() const;

 private:
  struct Copy {
    Ref<Storage> storage;
    /// The sum of its sources' versions when it was computed. Versions only rise, so any write changes the sum.
    uint64_t stamp = 0;
  };
  struct Fold {
    Buffer* buffer;
    std::vector<const Storage*> sources;
    std::shared_ptr<Copy> copy;
  };

  std::vector<Fold> folds_;
};

}  // namespace tw::compile
