#include "backend/cpu/kernels.h"

namespace tw::cpu {

void run(const Fourier& /*command*/) { fail(kUnsupported, "this device has no Fourier transform"); }

}  // namespace tw::cpu
