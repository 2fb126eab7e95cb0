#pragma once

#include <concepts>

#include "core/dtype.h"
#include "core/text.h"

namespace tw {

/// A number that remembers whether it is a bool, an integer or a float, as Python's do.
class Scalar {
 public:
  Scalar(bool value) : dtype_(DType::Bool), integer_(value ? 1 : 0) {}
  Scalar(std::integral auto value) : dtype_(DType::Int64), integer_(value) {}
  Scalar(double value) : dtype_(DType::Float64), floating_(value) {}

  DType dtype() const { return dtype_; }
  bool is_floating() const { return dtype_ == DType::Float64; }

  template <class T>
  T as() const {
    return is_floating() ? convert<T>(floating_) : convert<T>(integer_);
  }

  bool operator==(double value) const { return as<double>() == value; }

  friend void append(std::string& text, std::same_as<Scalar> auto const& value) {
    value.is_floating() ? append(text, value.floating_) : append(text, value.integer_);
  }

 private:
  DType dtype_;
  int64_t integer_ = 0;
  double floating_ = 0;
};

}  // namespace tw
