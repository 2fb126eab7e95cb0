#include "backend/webgpu/kernels/compute.h"

#include "backend/webgpu/kernels/kernels.h"
#include "lowering/decompose.h"

namespace tw::webgpu {

static void run(const ProductCommand auto& command) { kLowering(command); }
static void run(const Decomposable auto& command) { decompose(command); }
static void run(const AttentionGradient& command) { decompose(command, kChunkElements); }
static void run(const MatrixRoutine& /*command*/) { fail(kInternalError, "a matrix routine must run on the CPU"); }

void compute(const Command& command) {
  std::visit(
      []<class C>(const C& each) {
        if constexpr (!std::same_as<C, Transfer> && !std::same_as<C, Require>) run(each);
      },
      command);
}

}  // namespace tw::webgpu
