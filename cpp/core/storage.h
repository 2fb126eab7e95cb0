#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "core/dtype.h"
#include "core/ref.h"
#include "core/shape.h"

namespace tw {

enum class Device : uint8_t { Cpu, WebGl, WebGpu };

inline constexpr std::array kDevices{Device::Cpu, Device::WebGl, Device::WebGpu};
inline constexpr std::array<std::string_view, 3> kDeviceNames{"cpu", "webgl", "webgpu"};

inline void append(std::string& text, Device device) { text += kDeviceNames[static_cast<int>(device)]; }

enum class Contents : uint8_t { Undefined, Zeros };

class Storage;

/// An observer of what happens to storage outside commands. The tracer is one.
class StorageWatcher {
 public:
  static inline StorageWatcher* current = nullptr;

  virtual ~StorageWatcher() = default;
  virtual void made(const Storage& storage, Contents contents) = 0;
  /// Its elements are about to be read or written directly.
  virtual void touched(const Storage& storage) = 0;
  virtual void freed(const Storage& storage) = 0;
  /// `alias` is a new name, with another dtype, for the memory of its owner.
  virtual void aliased(const Storage& alias) { touched(alias); }
};

/// A flat run of elements on one device. Each back end has its own subclass.
class Storage : public RefCounted {
 public:
  ~Storage() override {
    (is_packed_copy_ ? packed_bytes(device) : live_bytes(device)) -= bytes_;
    if (StorageWatcher::current != nullptr) StorageWatcher::current->freed(*this);
  }

  /// The bytes of all tensor data on a device.
  static int64_t& live_bytes(Device device) {
    static std::array<int64_t, kDeviceNames.size()> totals{};
    return totals[static_cast<int>(device)];
  }

  /// The bytes of the copies that `packed` has cached on a device.
  static int64_t& packed_bytes(Device device) {
    static std::array<int64_t, kDeviceNames.size()> totals{};
    return totals[static_cast<int>(device)];
  }

  /// Announces an access to the elements that is not a command.
  void touch() const {
    if (StorageWatcher::current != nullptr) [[unlikely]] {
      StorageWatcher::current->touched(*this);
    }
  }

  /// The elements, on the CPU; null elsewhere.
  std::byte* host() const {
    touch();
    return host_;
  }

  /// Whether the device has lost the elements.
  virtual bool is_lost() const { return false; }

  /// The storage whose memory this one uses. That is itself, unless it is an alias that `view(dtype)` made. An alias is
  /// not of its back end's subclass, so a back end finds its resources through this, and the dtype through the view.
  Storage& owner() const { return *owner_; }

  /// Counts writes. Autograd and caches compare it to notice a change made through any view.
  uint32_t version() const { return owner_->version_; }
  void mark_written() { ++owner_->version_; }

  /// A cached copy of a view of this storage, in the layout that a kernel wants. `layout` tells one kernel's layout
  /// from another's. `pack` makes the copy if the cache lacks it. Any write to the storage empties the cache.
  Ref<Storage> packed(int64_t offset, const Dims& shape, const Dims& strides, int64_t layout,
                      const std::function<Ref<Storage>()>& pack);
  /// Whether the cache holds a copy at this address.
  bool has_packed(const Storage* copy) const;
  void forget_packed() { owner_->packed_.clear(); }
  /// Counts this storage in `packed_bytes` and not in `live_bytes`, since only a cache holds it.
  void count_as_packed();

  const Device device;
  const DType dtype;
  const int64_t count;

 protected:
  Storage(Device device, DType dtype, int64_t count, int64_t bytes)
      : device(device), dtype(dtype), count(count), bytes_(bytes) {
    live_bytes(device) += bytes;
  }

  /// An alias of `owner`, which must outlive it.
  Storage(Storage& owner, DType dtype, int64_t count)
      : device(owner.device), dtype(dtype), count(count), host_(owner.host_), owner_(&owner), bytes_(0) {}

  std::byte* host_ = nullptr;

 private:
  struct Packed {
    std::vector<int64_t> key;
    Ref<Storage> elements;
  };

  Storage* owner_ = this;
  int64_t bytes_;
  bool is_packed_copy_ = false;
  uint32_t version_ = 0;
  std::vector<Packed> packed_;  ///< Oldest first.
};

}  // namespace tw
