#include "bindings/sparse_dispatch.h"

#include "ops/creation.h"
#include "ops/transfer.h"
#include "sparse/layouts.h"

namespace tw::bindings {
namespace {

bool is_sparse_at(const Message& message, size_t at) {
  return message.peek(at) == Tag::Tensor && handles().any(static_cast<int>(message.peek_payload(at))).is_sparse();
}

/// Looks inside lists too.
bool has_sparse(const Message& message, int64_t count) {
  for (size_t at = 0; count > 0; --count, at += 2) {
    if (is_sparse_at(message, at)) return true;
    if (message.peek(at) == Tag::List) count += static_cast<int64_t>(message.peek_payload(at));
    if (message.peek(at) == Tag::String) at += static_cast<size_t>(message.peek_payload(at));
  }
  return false;
}

/// A handle that lasts for one call.
struct Loan {
  const int handle;
  ~Loan() { handles().release(handle); }
};

/// Calls a dense op with `first` in place of its first argument, and takes its result if that is a tensor. Otherwise
/// the reply stays in the message. A tensor or null takes the place of that argument alone, so the call can be
/// repeated.
Tensor call_with(const Invoker& dense, Message& message, const Tensor& first) {
  const Loan argument{handles().add(first)};
  message.rewind();
  message.put(Tag::Tensor, argument.handle);
  message.rewind();
  dense(message);
  message.rewind();
  if (message.peek() != Tag::Tensor) return {};
  const Loan result{static_cast<int>(message.take())};
  return handles()[result.handle];
}

void run_on_values(const Invoker& dense, Message& message, const Sparse& input) {
  if (const Tensor values = call_with(dense, message, input.values)) reply(message, false, with_values(input, values));
}

void check_zero_stays(const Invoker& dense, Message& message, const Sparse& input) {
  const GradMode untracked(false);
  const Tensor image = call_with(dense, message, zeros({}, input.values.dtype(), Device::Cpu));
  if (image.rank() > 0 || image.device() != Device::Cpu) refuse_sparse(input, "can only be combined with numbers here");
  check(*read_values(image, DType::Float64).data<double>() == 0, kInvalidLayout, "this would change the zeros of a ",
        input.layout, " tensor of shape ", input.shape(),
        "; use mapValues() to change only the stored entries, or convert it with toDense() first");
}

/// Makes `name` call `sparse(dense, message, input)` when its first argument is sparse.
template <class Body>
void extend(const std::string& name, const Body& sparse) {
  const Invoker dense = *find_invoker(name);
  add_function(name, [=](Message& message) { sparse(dense, message, read<Sparse>(message)); });
  share_name(name, 1, dense);
}

}  // namespace

void share_name(const std::string& name, int count, Invoker dense) {
  Invoker& latest = *find_invoker(name);
  latest = [count, dense = std::move(dense), sparse = latest](Message& message) {
    (handles().holds_sparse() && has_sparse(message, count) ? sparse : dense)(message);
  };
}

void extend_to_values(const std::string& name) { extend(name, run_on_values); }

void extend_if_zero_stays(const std::string& name) {
  const auto run = [fresh = *find_invoker(name)](const Invoker& dense, Message& message, const Sparse& input) {
    check_zero_stays(fresh, message, input);
    run_on_values(dense, message, input);
  };
  extend(name, run);
  if (find_invoker(name + "_") != nullptr) extend(name + "_", run);
}

}  // namespace tw::bindings
