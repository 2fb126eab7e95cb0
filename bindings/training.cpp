#include "bindings/registry.h"

namespace tw::bindings {

void define_training_ops() {}

}  // namespace tw::bindings
