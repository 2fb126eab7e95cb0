#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/dtype.h"
#include "core/ref.h"
#include "core/shape.h"

namespace tw {

enum class Device : uint8_t { Cpu, WebGl };

inline constexpr std::array<std::string_view, 2> kDeviceNames{"cpu", "webgl"};

inline void append(std::string& text, Device device) { text += kDeviceNames[static_cast<int>(device)]; }

/// A flat run of elements on one device. Each back end has its own subclass.
class Storage : public RefCounted {
 public:
  ~Storage() override { live_bytes(device) -= bytes_; }

  static int64_t& live_bytes(Device device) {
    static std::array<int64_t, kDeviceNames.size()> totals{};
    return totals[static_cast<int>(device)];
  }

  /// The elements, on the CPU; null elsewhere.
  std::byte* host() const { return host_; }

  /// Counts writes. Autograd and caches compare it to notice a change made through any view.
  uint32_t version() const { return version_; }
  void mark_written() {
    ++version_;
    packed_ = nullptr;
  }

  /// A copy of some of these elements in the layout that a kernel wants, made by `pack` unless the last call had the
  /// same geometry and nothing has been written since.
  template <class Pack>
  Ref<Storage> packed(int64_t offset, const Dims& shape, const Dims& strides, const Pack& pack) {
    std::vector<int64_t> geometry{offset};
    geometry.insert(geometry.end(), shape.begin(), shape.end());
    geometry.insert(geometry.end(), strides.begin(), strides.end());
    if (!packed_ || packed_geometry_ != geometry) {
      packed_ = nullptr;
      packed_ = pack();
      live_bytes(device) -= std::exchange(packed_->bytes_, 0);  // A cache is not tensor data.
      packed_geometry_ = std::move(geometry);
    }
    return packed_;
  }

  const Device device;
  const DType dtype;
  const int64_t count;

 protected:
  Storage(Device device, DType dtype, int64_t count, int64_t bytes)
      : device(device), dtype(dtype), count(count), bytes_(bytes) {
    live_bytes(device) += bytes;
  }

  std::byte* host_ = nullptr;

 private:
  int64_t bytes_;
  uint32_t version_ = 0;
  Ref<Storage> packed_;
  std::vector<int64_t> packed_geometry_;
};

}  // namespace tw
