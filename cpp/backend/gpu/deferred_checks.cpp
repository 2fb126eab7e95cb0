#include "backend/gpu/deferred_checks.h"

#include "elementwise/term.h"

namespace tw::gpu {

void DeferredChecks::add(const Require& command) {
  auto known = std::ranges::find(errors, command.message, &Error::what);
  if (known == errors.end()) known = errors.emplace(known, command.code, command.message);
  const int64_t number = known - errors.begin() + 1;
  if (!first_violated) first_violated = View::zeros({}, DType::Int32, command.violated.device());
  const auto first = [&](Term earlier, Term violated) { return where(earlier, earlier, where(violated, number, 0)); };
  map(first_violated, DType::Int32, first, first_violated, command.violated);
}

void DeferredChecks::raise(int32_t number) const {
  if (number > 0) throw Error(errors[number - 1]);
}

}  // namespace tw::gpu
