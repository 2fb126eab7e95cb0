#pragma once

#include "compile/schedule.h"
#include "compile/trace.h"
#include "ops/operands.h"

namespace tw::program {

/// A trace, optimised and ready to stand in for calls like the one that it came from.
class Program {
 public:
  explicit Program(Trace trace);

  /// Why calls like this one must run eagerly, if they must.
  std::string_view obstacle() const { return trace_.obstacle; }

  /// The outputs, if this call is like the traced one. With an obstacle there are none, and nothing has run.
  std::optional<Tensors> try_run(const Tensors& arguments);

  /// Whether a run changes nothing, so that an extra one would go unnoticed.
  bool is_pure() const;

  /// Starts compiling the shaders that a run needs.
  void prepare() const;

 private:
  /// A buffer from outside, and what `prologue_` last saw of it.
  struct Dependency {
    const Buffer* buffer;
    uint32_t version;
  };

  const Tensor& tensor_of(size_t source, const Tensors& arguments) const;
  bool bind(const Tensors& arguments);
  bool writes_through_alias() const;
  void refresh_folded();
  Tensors run(const Tensors& arguments);
  void unbind();

  Trace trace_;
  Schedule prologue_;
  Schedule body_;
  std::vector<Dependency> dependencies_;
  bool is_folded_ = false;
};

}  // namespace tw::program
