#include "backend/webgl/kernels.h"

namespace tw::webgl {

void run(const Fourier& /*command*/) { fail(kUnsupported, "this device has no Fourier transform"); }

}  // namespace tw::webgl
