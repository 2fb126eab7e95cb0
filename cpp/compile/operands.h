#pragma once

#include <vector>

#include "core/commands.h"

namespace tw::program {

/// A view that a command has, and what the command does with it. It is never empty.
struct Use {
  View* view;
  bool reads;
  bool writes;
};

/// What a command reads, followed by what it writes.
std::vector<Use> uses_of(Command& command);

std::string_view name_of(Command& command);

}  // namespace tw::program
