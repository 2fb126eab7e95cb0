#include "core/commands.h"

namespace tw {

Uses& Uses::add(Use use) {
  if (!*use.view) return *this;
  check(count_ < uses_.size(), kInternalError, "a command has too many operands");
  uses_[count_++] = use;
  return *this;
}

std::string_view name_of(const Command& command) {
  return std::visit([](const auto& each) { return each.kName; }, command);
}

Uses uses_of(Command& command) {
  Uses uses;
  std::visit([&](auto& each) { each.declare(uses); }, command);
  return uses;
}

}  // namespace tw
