#pragma once

#include <vector>

#include "core/commands.h"

namespace tw::program {

/// Stands for a storage in a program's commands, and has no elements of its own.
class Buffer final : public Storage {
 public:
  enum class Role : uint8_t {
    Temporary,  ///< Exists from its first use in a call to its last.
    Result,     ///< Made afresh by each call, which it outlives.
    Argument,   ///< Provided by each call.
    Captured,   ///< Always the same storage, which others can write.
    Constant,   ///< Always the same storage, which nothing writes.
    Folded,     ///< Computed from captured and constant ones alone, and kept until one of those changes.
  };

  Buffer(Role role, Device device, DType dtype, int64_t count) : Storage(device, dtype, count, 0), role(role) {}
  Buffer(Role role, const Storage& like) : Buffer(role, like.device, like.dtype, like.count) {}

  static Buffer& of(const View& view) { return static_cast<Buffer&>(*view.storage); }

  /// Gives `actual` a new storage.
  void allocate() {
    const Dims shape{count};
    actual =
        (contents == Contents::Zeros ? View::zeros(shape, dtype, device) : View::empty(shape, dtype, device)).storage;
  }

  Role role;
  Contents contents = Contents::Undefined;
  /// Whether its elements are the same in every call, for as long as nobody else writes what is captured.
  bool is_fixed = false;
  Ref<Storage> actual;
  /// How much further into `actual` an argument lies than when it was traced.
  int64_t shift = 0;
};

/// Commands whose views are all of buffers.
using Commands = std::vector<Command>;

/// Whether a view takes in each element of its storage once.
inline bool is_whole(const View& view) { return view.numel() == view.storage->count && view.is_dense(); }

}  // namespace tw::program
