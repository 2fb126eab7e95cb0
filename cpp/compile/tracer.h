#pragma once

#include <unordered_set>

#include "compile/recorder.h"
#include "compile/trace.h"
#include "ops/random.h"

namespace tw::compile {

/// Traces one call of a function: its commands, its arguments and captured tensors, and its effects on them.
class Tracer {
 public:
  /// With `defers`, a GPU's work is skipped if only the outputs depend on it.
  Tracer(const Tensors& arguments, bool defers);

  /// Records a tensor that existed before the call as a captured input. Returns false if it is already known.
  bool capture(const Tensor& tensor);
  void fall_back(std::string_view reason) { recorder_.fall_back(reason); }

  /// Records the function's outputs, and returns them as its caller should get them: detached, where they can be.
  Tensors seal(const Tensors& outputs);
  /// To be called once the function's own tensors have been freed.
  Trace finish();

 private:
  /// An input, as it was when first seen.
  struct InputSnapshot {
    Tensor tensor;
    View view;
    Tensor grad;
    Ref<Node> node;
    uint32_t passes;
  };

  void add_input(const Tensor& tensor, bool is_argument);
  void note_effects(const InputSnapshot& before, TraceInput& source);

  Recorder recorder_;
  RandomStream stream_ = random_stream();
  Trace trace_{.grad_mode = GradMode::enabled};
  std::vector<InputSnapshot> before_;
  /// The captured tensors and all the inputs' gradients, by the addresses of their views.
  std::unordered_set<const View*> known_;
};

}  // namespace tw::compile
