// Arguments and results cross between JavaScript and C++ as tagged values in one array of doubles, so that every op
// shares a single cheap call. js/runtime/message.ts is the other end.
#pragma once

#include <string>
#include <vector>

#include "sparse/tensor.h"

namespace tw::bindings {

/// Each value is a tag and a payload. A string's payload is its length, and one slot for each character follows; a
/// list's is its length, and its values follow. A BigInt's payload holds the bits of an int64.
enum class Tag : uint8_t { Null, Bool, Integer, Float, BigInt, Tensor, String, List };

class Message {
 public:
  /// Makes room for `slots`, and returns where they are.
  double* reserve(size_t slots);
  size_t capacity() const { return slots_.size(); }
  void rewind() { position_ = 0; }

  /// The tag of the next value, or of the one `skipped` slots on.
  Tag peek(size_t skipped = 0) const { return static_cast<Tag>(slots_[position_ + skipped]); }
  double peek_payload(size_t skipped) const { return slots_[position_ + skipped + 1]; }
  /// Takes the next value's payload.
  double take() { return slots_[(position_ += 2) - 1]; }
  std::string take_string();

  void put(Tag tag, double payload = 0);
  void put_string(std::string_view text);

 private:
  std::vector<double> slots_ = std::vector<double>(1024);
  size_t position_ = 0;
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
  int add(AnyTensor tensor);
  void release(int handle);
  const AnyTensor& operator[](int handle) const {
    if (watcher != nullptr) watcher->used(handle, tensors_[handle].values);
    return tensors_[handle];
  }
  bool holds(int handle, const Tensor& values) const { return tensors_[handle].values.is(values); }
  int64_t count(Device device) const;

  HandleWatcher* watcher = nullptr;

 private:
  std::vector<AnyTensor> tensors_;
  std::vector<int> free_;
};

Handles& handles();

}  // namespace tw::bindings
