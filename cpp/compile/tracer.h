#pragma once

#include <unordered_set>

#include "compile/recorder.h"
#include "compile/trace.h"
#include "ops/random.h"

namespace tw::program {

/// Watches one call of a function: its commands, the tensors that it takes from outside, and what it does to them.
class Tracer {
 public:
  /// With `defers`, the GPU's work is left undone if nothing but the outputs would show it.
  Tracer(const Tensors& arguments, bool defers);

  /// Notes a tensor that existed before the call, and says whether that makes it a source.
  bool capture(const Tensor& tensor);
  void give_up(std::string_view reason) { recorder_.give_up(reason); }

  /// Takes the function's outputs, and gives those that its caller should get.
  Tensors seal(const Tensors& outputs);
  /// To be called once the function's own tensors have been freed.
  Trace finish();

 private:
  /// A source, as it was when first seen.
  struct Before {
    Tensor tensor;
    View view;
    Tensor grad;
    Ref<Node> node;
    uint32_t passes;
  };

  void add_source(const Tensor& tensor, bool is_argument);
  void note_effects(const Before& before, Source& source);

  Recorder recorder_;
  RandomStream stream_ = random_stream();
  Trace trace_{.grad_mode = GradMode::enabled};
  std::vector<Before> before_;
  /// The captured tensors and all the sources' gradients, by the addresses of their views.
  std::unordered_set<const View*> known_;
};

}  // namespace tw::program
