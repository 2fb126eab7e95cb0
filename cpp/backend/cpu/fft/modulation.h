#pragma once

#include "lowering/fourier.h"

namespace tw::cpu {

void modulate(const Modulation& modulation);

}  // namespace tw::cpu
