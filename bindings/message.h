// Arguments and results cross between JavaScript and C++ as tagged values in one array of doubles, so that every op
// shares a single cheap call. js/runtime/message.ts is the other end.
#pragma once

#include <complex>
#include <string>
#include <vector>

#include "sparse/tensor.h"

namespace tw::bindings {

/// Each value is a tag and a payload. A string's payload is its length, and one slot for each character follows; a
/// list's is its length, and its values follow. A BigInt's payload holds the bits of an int64. A complex number's
/// is its real part, and one slot for the imaginary part follows.
enum class Tag : uint8_t { Null, Bool, Integer, Float, BigInt, Tensor, String, List, Complex };

class Message {
 public:
  explicit Message(size_t slots = 1024) : slots_(slots) {}

  /// Makes room for `slots`, and returns where they are.
  double* reserve(size_t slots);
  size_t capacity() const { return slots_.size(); }
  void rewind() { position_ = 0; }
  /// Starts reading the arguments of a call, which fill `length` slots.
  void open(size_t length);
  bool is_at_end() const { return position_ >= length_; }
  /// Whether any argument is a complex tensor, number or dtype.
  bool has_complex_argument() const;
  Message copy_of_arguments() const;

  /// The tag of the next value, or of the one `skipped` slots on.
  Tag peek(size_t skipped = 0) const { return static_cast<Tag>(slots_[position_ + skipped]); }
  double peek_payload(size_t skipped) const { return slots_[position_ + skipped + 1]; }
  /// Takes the next value's payload.
  double take() { return slots_[(position_ += 2) - 1]; }
  std::string take_string();
  std::complex<double> take_complex();

  void put(Tag tag, double payload = 0);
  void put_string(std::string_view text);

 private:
  std::vector<double> slots_;
  size_t position_ = 0;
  size_t length_ = 0;
};

class HandleWatcher {
 public:
  virtual ~HandleWatcher() = default;
  virtual void added(int handle) = 0;
  virtual void used(int handle, const Tensor& tensor) = 0;
};

/// The tensors that JavaScript holds, by number.
class Handles {
 public:
  int add(Tensor tensor) { return add(AnyTensor{std::move(tensor)}); }
  /// A complex tensor is held as its pairs.
  int add(AnyTensor tensor, bool is_complex = false);
  void release(int handle);
  bool is_complex(int handle) const { return is_complex_[handle] != 0; }
  /// It throws for a complex tensor, which is how functions with no complex form refuse one.
  const AnyTensor& operator[](int handle) const {
    if (is_complex(handle) && !gives_pairs) refuse_complex(handle);
    return data(handle);
  }
  const AnyTensor& data(int handle) const {
    if (watcher != nullptr) watcher->used(handle, tensors_[handle].values);
    return tensors_[handle];
  }
  bool holds(int handle, const Tensor& values) const { return tensors_[handle].values.is(values); }
  int64_t count(Device device) const;

  HandleWatcher* watcher = nullptr;
  bool gives_pairs = false;

 private:
  [[noreturn]] void refuse_complex(int handle) const;

  std::vector<AnyTensor> tensors_;
  std::vector<uint8_t> is_complex_;
  std::vector<int> free_;
};

Handles& handles();

}  // namespace tw::bindings
