#include "backend/webgpu/kernels/kernels.h"

namespace tw::webgpu {

void run(const Fourier& /*command*/) { fail(kUnsupported, "this device has no Fourier transform"); }

}  // namespace tw::webgpu
