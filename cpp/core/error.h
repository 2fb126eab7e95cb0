#pragma once

#include <stdexcept>

#include "core/text.h"

namespace tw {

/// The stable `code` of an error, as JavaScript sees it.
struct ErrorCode {
  const char* name;
};

inline constexpr ErrorCode kInvalidArgument{"INVALID_ARGUMENT"};
inline constexpr ErrorCode kShapeMismatch{"SHAPE_MISMATCH"};
inline constexpr ErrorCode kInvalidDType{"INVALID_DTYPE"};
inline constexpr ErrorCode kIndexOutOfRange{"INDEX_OUT_OF_RANGE"};
inline constexpr ErrorCode kDeviceMismatch{"DEVICE_MISMATCH"};
inline constexpr ErrorCode kDeviceUnavailable{"DEVICE_UNAVAILABLE"};
inline constexpr ErrorCode kAutogradError{"AUTOGRAD"};
inline constexpr ErrorCode kLimitExceeded{"LIMIT_EXCEEDED"};
inline constexpr ErrorCode kOutOfMemory{"OUT_OF_MEMORY"};
inline constexpr ErrorCode kUnsupported{"UNSUPPORTED"};
inline constexpr ErrorCode kInternalError{"INTERNAL"};

/// Messages leave out the op's name. The binding puts the name of the op that the user called in front.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  std::string_view code() const { return code_.name; }

 private:
  ErrorCode code_;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, concat(parts...));
}

template <class... Parts>
[[gnu::always_inline]] inline void check(bool holds, ErrorCode code, const Parts&... parts) {
  // Decayed, so that messages of the same form share one copy of `fail` whatever the lengths of their literals.
  if (!holds) fail<std::decay_t<const Parts>...>(code, parts...);
}

}  // namespace tw
