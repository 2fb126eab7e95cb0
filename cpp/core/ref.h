#pragma once

#include <cstddef>
#include <utility>

namespace tw {

/// Base of everything held by `Ref`. Counts are not atomic: pool threads only ever see raw memory.
class RefCounted {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;
  virtual ~RefCounted() = default;

  int use_count() const { return use_count_; }
  void retain() { ++use_count_; }
  void release() {
    if (--use_count_ == 0) destroy();
  }

 protected:
  virtual void destroy() { delete this; }

 private:
  int use_count_ = 0;
};

/// An intrusive shared pointer.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  explicit Ref(T* object) : object_(object) {
    if (object_) object_->retain();
  }
  template <class Derived>
  Ref(const Ref<Derived>& other) : Ref(static_cast<T*>(other.get())) {}
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make_ref(Arguments&&... arguments) {
  return Ref<T>(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace tw
