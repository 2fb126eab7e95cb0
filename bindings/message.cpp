#include "bindings/message.h"

namespace tw::bindings {

double* Message::reserve(size_t slots) {
  if (slots > slots_.size()) slots_.resize(2 * slots);
  return slots_.data();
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

int Handles::add(AnyTensor tensor) {
  if (free_.empty()) {
    tensors_.emplace_back();
    free_.reserve(tensors_.capacity());  // So that releasing never allocates.
    free_.push_back(static_cast<int>(tensors_.size()) - 1);
  }
  const int handle = free_.back();
  free_.pop_back();
  tensors_[handle] = std::move(tensor);
  if (watcher != nullptr) watcher->added(handle);
  return handle;
}

void Handles::release(int handle) {
  tensors_[handle] = {};
  free_.push_back(handle);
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
