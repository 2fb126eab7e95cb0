#pragma once

#include <array>
#include <string_view>

#include "core/expression.h"

namespace tw {

/// How an op's result dtype follows from the promoted dtype of its operands.
enum class Typing : uint8_t {
  Any,         ///< Takes every dtype and keeps it.
  Numeric,     ///< The same, but refuses bool.
  ToFloating,  ///< Turns integers and bools into float32.
  Bitwise,     ///< Takes integers and bools, and keeps their dtype.
  Predicate,   ///< Takes every dtype and gives bool.
};

/// Whether ops of this typing ever run on floats, or on integers.
constexpr bool computes_in(Typing typing, bool floating) {
  return typing != (floating ? Typing::Bitwise : Typing::ToFloating);
}

enum class Op : uint8_t {
#define TW_ELEMENTWISE(name, ...) name,
#include "elementwise/definitions.inc"
};

struct OpInfo {
  std::string_view name;
  int arity;
  Typing typing;
  std::string_view shader;
};

inline constexpr std::array kOps{
#define TW_ELEMENTWISE(name, arity, typing, highway, shader) OpInfo{#name, arity, Typing::typing, shader},
#include "elementwise/definitions.inc"
};

constexpr const OpInfo& info(Op op) { return kOps[static_cast<int>(op)]; }

}  // namespace tw
