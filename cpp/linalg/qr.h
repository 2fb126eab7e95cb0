#pragma once

#include "complex/tensor.h"

namespace tw::linalg {

/// Q and R. `mode` is 'reduced', 'complete', or 'r', which leaves Q empty.
FieldTensors qr(const FieldTensor& a, std::string_view mode = "reduced");

}  // namespace tw::linalg
