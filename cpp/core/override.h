#pragma once

#include <type_traits>
#include <utility>

namespace tw {

/// Gives a variable another value for the lifetime of this object.
template <class T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), previous_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = previous_; }

 private:
  T& variable_;
  T previous_;
};

}  // namespace tw
