#include "backend/cpu/kernels.h"

namespace tw::cpu {

void run(const MatrixRoutine& /*command*/) { fail(kUnsupported, "there is no such matrix routine"); }

}  // namespace tw::cpu
