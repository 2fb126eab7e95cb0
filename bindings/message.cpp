#include "bindings/message.h"

#include "complex/tensor.h"

namespace tw::bindings {

double* Message::reserve(size_t slots) {
  if (slots > slots_.size()) slots_.resize(2 * slots);
  return slots_.data();
}

void Message::open(size_t length) {
  position_ = 0;
  length_ = length;
}

bool Message::has_complex_argument() const {
  constexpr std::string_view kPrefix = "complex";
  for (size_t at = 0; at < length_; at += 2) {
    const auto tag = static_cast<Tag>(slots_[at]);
    if (tag == Tag::Complex || (tag == Tag::Tensor && handles().is_complex(static_cast<int>(slots_[at + 1]))))
      return true;
    if (tag != Tag::String) continue;
    const auto letters = static_cast<size_t>(slots_[at + 1]);
    if (letters > kPrefix.size() && std::equal(kPrefix.begin(), kPrefix.end(), &slots_[at + 2])) return true;
    at += letters;
  }
  return false;
}

Message Message::copy_of_arguments() const {
  Message copy(length_);
  std::copy_n(slots_.begin(), length_, copy.slots_.begin());
  copy.open(length_);
  return copy;
}

std::complex<double> Message::take_complex() {
  const double real = take();
  return {real, slots_[position_++]};
}

std::string Message::take_string() {
  std::string text(static_cast<size_t>(take()), ' ');
  for (char& letter : text) {
    const double code = slots_[position_++];
    letter = code < 128 ? static_cast<char>(code) : '?';  // No option or equation has other characters.
  }
  return text;
}

void Message::put(Tag tag, double payload) {
  double* slots = reserve(position_ + 2);
  slots[position_++] = static_cast<double>(tag);
  slots[position_++] = payload;
}

void Message::put_string(std::string_view text) {
  put(Tag::String, static_cast<double>(text.size()));
  double* slots = reserve(position_ + text.size());
  for (const char letter : text) slots[position_++] = letter;
}

int Handles::add(AnyTensor tensor, bool is_complex) {
  if (free_.empty()) {
    is_complex_.resize(tensors_.size() + 1);
    tensors_.emplace_back();
    free_.reserve(tensors_.capacity());  // So that releasing never allocates.
    free_.push_back(static_cast<int>(tensors_.size()) - 1);
  }
  const int handle = free_.back();
  free_.pop_back();
  tensors_[handle] = std::move(tensor);
  is_complex_[handle] = is_complex ? 1 : 0;
  if (watcher != nullptr) watcher->added(handle);
  return handle;
}

void Handles::release(int handle) {
  tensors_[handle] = {};
  free_.push_back(handle);
}

void Handles::refuse_complex(int handle) const {
  const FieldTensor tensor = any_field::from_pairs(tensors_[handle].values);
  fail(kInvalidDType, "complex tensors are not supported here, but got a ", tensor.type(), " one of shape ",
       tensor.shape(), "; use its real, imag or abs(), or tw.viewAsReal()");
}

int64_t Handles::count(Device device) const {
  return std::ranges::count_if(tensors_,
                               [&](const AnyTensor& each) { return each.values && each.values.device() == device; });
}

Handles& handles() {
  static Handles table;
  return table;
}

}  // namespace tw::bindings
