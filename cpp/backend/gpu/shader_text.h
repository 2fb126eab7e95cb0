#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "core/text.h"

namespace tw::gpu {

/// A name in a shader: a string literal, and perhaps a number after it. They are joined only when there is text to
/// generate.
struct Name {
  const char* stem;
  int number = -1;

  Name(const char* stem, int number = -1) : stem(stem), number(number) {}
  std::string text() const { return number < 0 ? stem : concat(stem, number); }
};

/// A template with each of its placeholders replaced.
inline std::string fill_template(std::string_view source,
                                 std::initializer_list<std::pair<std::string_view, std::string>> placeholders) {
  std::string text(source);
  for (const auto& [word, replacement] : placeholders) {
    for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.replace(at, word.size(), replacement);
  }
  return text;
}

}  // namespace tw::gpu
