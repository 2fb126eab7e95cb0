#pragma once

#include <vector>

#include "core/commands.h"

namespace tw::compile {

/// A placeholder for a storage in a program's commands. It has no elements: each run binds it to real storage.
class Buffer final : public Storage {
 public:
  enum class Role : uint8_t {
    Temporary,  ///< Lives from its first use in a call to its last.
    Result,     ///< Allocated by each call, and handed to the caller.
    Argument,   ///< Provided by each call.
    Captured,   ///< Always the same storage, which other code can write.
    Constant,   ///< Always the same storage, which nothing writes.
    Folded,     ///< Computed from captured and constant buffers, and kept until one of those changes.
  };

  Buffer(Role role, Device device, DType dtype, int64_t count) : Storage(device, dtype, count, 0), role(role) {}
  Buffer(Role role, const Storage& like) : Buffer(role, like.device, like.dtype, like.count) {}

  static Buffer& of(const View& view) { return static_cast<Buffer&>(*view.storage); }

  /// Binds it to a new storage.
  void allocate() {
    const Dims shape{count};
    bound =
        (contents == Contents::Zeros ? View::zeros(shape, dtype, device) : View::empty(shape, dtype, device)).storage;
  }

  Role role;
  Contents contents = Contents::Undefined;
  /// Whether its elements are the same in every call, until other code writes to a captured tensor.
  bool is_invariant = false;
  Ref<Storage> bound;
  /// How much further into `bound` an argument lies than when it was traced.
  int64_t shift = 0;
};

/// Commands whose views are all of buffers.
using Commands = std::vector<Command>;

/// Whether a view covers its storage, with each element once.
inline bool is_whole(const View& view) { return view.numel() == view.storage->count && view.is_dense(); }

}  // namespace tw::compile
