#include "compile/program.h"

#include "compile/passes.h"
#include "ops/random.h"

namespace tw::compile {
namespace {

using Role = Buffer::Role;

bool is_external(const Buffer& buffer) { return buffer.role == Role::Argument || buffer.role == Role::Captured; }

/// Whether a tensor, which may be undefined, matches a traced view. If so, this binds the view's buffer to the
/// tensor's storage.
bool bind_view(const View& traced, const Tensor& tensor) {
  if (!traced || !tensor) return !traced && !tensor;
  const View& view = tensor.view();
  Buffer& buffer = Buffer::of(traced);
  if (view.shape != traced.shape || view.strides != traced.strides) return false;
  if (view.dtype() != buffer.dtype || view.device() != buffer.device) return false;
  if (!buffer.bound) {
    buffer.bound = view.storage;
    buffer.shift = view.offset - traced.offset;
  }
  return buffer.bound == view.storage && buffer.shift == view.offset - traced.offset;
}

Tensor tensor_over(const View& traced) {
  if (!traced) return {};
  Buffer& buffer = Buffer::of(traced);
  if (!buffer.bound) buffer.allocate();  // No command wrote it.
  return Tensor({buffer.bound, traced.offset + buffer.shift, traced.shape, traced.strides});
}

void unbind_view(const View& traced) {
  if (!traced) return;
  Buffer& buffer = Buffer::of(traced);
  if (buffer.role == Role::Argument || buffer.role == Role::Result) buffer.bound = nullptr;
}

}  // namespace

Program::Program(Trace trace) : trace_(std::move(trace)) {
  auto [prologue, body] = optimise(std::move(trace_.commands));
  shared_folds_ = SharedFolds(prologue);
  prologue_ = Schedule(std::move(prologue));
  body_ = Schedule(std::move(body));
  for (const auto& [buffer, is_written] : prologue_.buffers()) {
    if (buffer->role == Role::Captured || buffer->role == Role::Folded) dependencies_.push_back({buffer.get(), 0});
  }
}

const Tensor& Program::tensor_of(size_t source, const Tensors& arguments) const {
  const Tensor& captured = trace_.inputs[source].captured;
  return captured ? captured : arguments[source];
}

bool Program::bind(const Tensors& arguments) {
  if (GradMode::enabled != trace_.grad_mode) return false;
  for (size_t i = 0; i < trace_.inputs.size(); ++i) {
    const TraceInput& source = trace_.inputs[i];
    const Tensor& tensor = tensor_of(i, arguments);
    if (tensor.requires_grad() != source.requires_grad || tensor.is_leaf() != source.is_leaf) return false;
    if (!bind_view(source.view, tensor) || !bind_view(source.grad, tensor.grad())) return false;
  }
  return !writes_through_alias();
}

// The passes assume that different buffers are different memory, so a call that writes to a shared one cannot replay.
bool Program::writes_through_alias() const {
  std::vector<std::pair<const Storage*, const Buffer*>> outside;
  std::vector<const Buffer*> written;
  for (const Schedule* schedule : {&prologue_, &body_}) {
    for (const auto& [buffer, is_written] : schedule->buffers()) {
      if (!is_external(*buffer)) continue;
      outside.emplace_back(&buffer->bound->owner(), buffer.get());
      if (is_written) written.push_back(buffer.get());
    }
  }
  if (written.empty()) return false;
  std::ranges::sort(outside);
  return std::ranges::any_of(written, [&](const Buffer* buffer) {
    const auto sharers =
        std::ranges::equal_range(outside, &buffer->bound->owner(), {}, &decltype(outside)::value_type::first);
    return sharers.front().second != sharers.back().second;
  });
}

void Program::refresh_folded() {
  const auto is_current = [](const Dependency& each) {
    const Storage& storage = *each.buffer->bound;
    return each.buffer->role == Role::Folded ? !storage.is_lost() : storage.version() == each.version;
  };
  if (is_folded_ && std::ranges::all_of(dependencies_, is_current)) return;
  is_folded_ = false;
  prologue_.run();
  shared_folds_.share();
  for (auto& [buffer, version] : dependencies_) version = buffer->bound->version();
  is_folded_ = true;
}

Tensors Program::run(const Tensors& arguments) {
  if (!fallback_reason().empty()) return {};
  refresh_folded();
  RandomStream& stream = random_stream();
  body_.run(stream.seed, std::exchange(stream.draws, stream.draws + trace_.random_draws));
  for (size_t i = 0; i < trace_.inputs.size(); ++i) {
    const TraceInput& source = trace_.inputs[i];
    const Tensor& tensor = tensor_of(i, arguments);
    tensor.set_requires_grad(source.requires_grad_after);
    if (source.replaces_grad) tensor.grad() = tensor_over(source.new_grad);
  }
  Tensors outputs;
  for (const View& output : trace_.outputs) outputs.push_back(tensor_over(output));
  return outputs;
}

void Program::unbind() {
  for (const View& output : trace_.outputs) unbind_view(output);
  for (const TraceInput& source : trace_.inputs) {
    for (const View* view : {&source.view, &source.grad, &source.new_grad}) unbind_view(*view);
  }
}

std::optional<Tensors> Program::try_run(const Tensors& arguments) {
  struct Unbinder {
    Program& program;
    ~Unbinder() { program.unbind(); }
  } const unbinder{*this};
  return bind(arguments) ? std::optional(run(arguments)) : std::nullopt;
}

bool Program::is_pure() const {
  const auto is_changed = [](const TraceInput& each) {
    return each.replaces_grad || each.requires_grad != each.requires_grad_after;
  };
  const auto writes_external = [](const auto& use) { return use.second && is_external(*use.first); };
  return trace_.random_draws == 0 && std::ranges::none_of(trace_.inputs, is_changed) &&
         std::ranges::none_of(body_.buffers(), writes_external);
}

void Program::prepare() const {
  prologue_.prepare();
  body_.prepare();
}

}  // namespace tw::compile
