// The special functions that are not primitives, and the arithmetic of tw.distributions.
#include "bindings/registry.h"
#include "ops/indexing.h"
#include "probability/closed_forms.h"
#include "probability/samplers.h"
#include "probability/special.h"

namespace tw::bindings {

void define_probability() {
  define("polygamma", polygamma);
  define("mvlgamma", mvlgamma);
  define("entr", entr);
  define("log_ndtr", log_ndtr);
  define("xlog1py", xlog1py);

  define("closed_form", closed_form);
  define("standard_gamma", standard_gamma);
  define("dirichlet", dirichlet);
  define("binomial", binomial);
  define("require_all", [](const Tensor& holds, std::string_view message) {
    require_none(logical_not(holds), kInvalidArgument, std::string(message));
  });
}

}  // namespace tw::bindings
