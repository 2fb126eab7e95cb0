#pragma once

#include "compile/schedule.h"
#include "compile/shared_folds.h"
#include "compile/trace.h"
#include "ops/operands.h"

namespace tw::compile {

/// An optimised trace, which replays calls whose inputs have the same shapes, strides and dtypes as the traced call.
class Program {
 public:
  explicit Program(Trace trace);

  /// Why calls like this one must run eagerly, if they must.
  std::string_view fallback_reason() const { return trace_.fallback_reason; }

  /// The outputs, if this call is like the traced one. With a fallback reason, nothing runs and the list is empty.
  std::optional<Tensors> try_run(const Tensors& arguments);

  /// Whether a run changes nothing, so that an extra one would go unnoticed.
  bool is_pure() const;

  /// The working memory that one run takes on the CPU.
  int64_t arena_bytes() const { return body_.arena_bytes(); }
  /// Starts compiling the shaders that a run needs.
  void prepare() const;

 private:
  /// A buffer that the folded constants depend on, and its version when they were computed.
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
  SharedFolds shared_folds_;
  std::vector<Dependency> dependencies_;
  bool is_folded_ = false;
};

}  // namespace tw::compile
