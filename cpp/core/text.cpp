#include "core/text.h"

#include <array>
#include <cstdio>

namespace tw {

void append(std::string& text, double part) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::snprintf(digits.data(), digits.size(), "%g", part));
}

}  // namespace tw
