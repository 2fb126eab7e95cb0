#pragma once

#include <array>

#include "core/expression.h"
#include "core/view.h"

namespace tw {

/// One operand of a command, and what the command does with it.
struct Use {
  View* view;
  bool reads;
  bool writes;
};

/// The operands that a command declares: first those that it reads, then those that it writes. Optional views that are
/// absent are left out. Every dispatch builds this list, so it is held inline.
class Uses {
 public:
  Uses& reads(std::same_as<View> auto&... views) { return (add({&views, true, false}), ...); }
  Uses& writes(std::same_as<View> auto&... views) { return (add({&views, false, true}), ...); }
  /// Reads a view, and then writes it in place.
  Uses& updates(View& view) { return add({&view, true, true}); }

  const Use* begin() const { return uses_.data(); }
  const Use* end() const { return uses_.data() + count_; }
  const Use& back() const { return uses_[count_ - 1]; }

 private:
  Uses& add(Use use);

  std::array<Use, Expression::kMaxInputs + 1> uses_;
  size_t count_ = 0;
};

}  // namespace tw
