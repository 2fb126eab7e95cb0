#include "bindings/registry.h"

namespace tw::bindings {

void define_sparse_ops() {}

}  // namespace tw::bindings
