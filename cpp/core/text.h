#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace tw {

// A small stand-in for std::format and iostreams, either of which would add over 100 KB to the download.
// A type becomes printable by overloading `append`.
inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, std::integral auto part) { text += std::to_string(static_cast<long long>(part)); }
void append(std::string& text, double part);

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

}  // namespace tw
