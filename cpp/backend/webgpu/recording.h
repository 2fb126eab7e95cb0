// Choosing a command's kernels and their arguments takes longer than a small dispatch does. A compiled program
// therefore records each command's launches, and afterwards only binds them to the current buffers.
#pragma once

#include <vector>

#include "backend/gpu/write_log.h"
#include "backend/webgpu/launch.h"
#include "core/backend.h"

namespace tw::webgpu {

/// Launches the kernels of a computation, from `memo` if that still describes them.
void compute_recorded(const Command& command, std::unique_ptr<ReplayMemo>& memo);

/// The launches of one command.
class Recording {
 public:
  /// Starts to record a command with these operands, which must outlive the call of `finish`.
  explicit Recording(const Uses& uses);

  void add(const Launch& work, uint32_t pipeline);
  /// Notes that the command has uploaded a table, which its launches may then read.
  void add_table(Ref<Storage> table);
  /// Notes that the command has done something that a recording cannot repeat.
  void spoil();
  /// Whether the launches can stand in for the command.
  bool finish();

  /// Whether the command would make the same launches with these operands.
  bool suits(const Uses& uses) const;
  void play(const Uses& uses) const;

 private:
  struct Operand {
    int64_t offset;
    int first_alias;  ///< The first operand in the same buffer.

    bool operator==(const Operand&) const = default;
  };
  /// Where a binding's buffer comes from.
  struct Source {
    enum class Kind : uint8_t { Operand, Temporary, Table, PackedCopy };
    Kind kind;
    int operand = 0;  ///< Itself, or the one that it is a copy of.
    /// A copy is known by its address and its last write, so that the recording does not keep it alive.
    Storage* storage;
    gpu::WriteId written = 0;
    DType dtype{};
    int64_t count = 0;
    Contents contents{};
  };
  struct Dispatch {
    uint32_t pipeline;
    std::vector<std::pair<int, bool>> bindings;  ///< The source of each, and whether it is written.
    std::vector<int32_t> uniforms;
    std::array<uint32_t, 3> workgroups;
  };

  static Operand operand_of(const Uses& uses, const Use& use);
  int source_of(const Launch::Binding& binding);

  const Uses* uses_;
  gpu::WriteId pipeline_epoch_;
  std::vector<Operand> operands_;
  std::vector<Source> sources_;
  std::vector<Dispatch> dispatches_;
  /// Until `finish`, these keep the temporaries at distinct addresses.
  std::vector<Ref<Storage>> temporaries_;
  std::vector<Ref<Storage>> tables_;
  int64_t temporary_bytes_ = 0;
  bool is_spoilt_ = false;
};

}  // namespace tw::webgpu
