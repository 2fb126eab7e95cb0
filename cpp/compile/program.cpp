#include "compile/program.h"

#include "compile/passes.h"
#include "ops/random.h"

namespace tw::program {
namespace {

using Role = Buffer::Role;

bool is_outside(const Buffer& buffer) { return buffer.role == Role::Argument || buffer.role == Role::Captured; }

/// Whether a tensor, which may be undefined, is like a traced view. If so, the view's buffer now stands for its
/// storage.
bool bind_view(const View& traced, const Tensor& tensor) {
  if (!traced || !tensor) return !traced && !tensor;
  const View& view = tensor.view();
  Buffer& buffer = Buffer::of(traced);
  if (view.shape != traced.shape || view.strides != traced.strides) return false;
  if (view.dtype() != buffer.dtype || view.device() != buffer.device) return false;
  if (!buffer.actual) {
    buffer.actual = view.storage;
    buffer.shift = view.offset - traced.offset;
  }
  return buffer.actual == view.storage && buffer.shift == view.offset - traced.offset;
}

Tensor tensor_over(const View& traced) {
  if (!traced) return {};
  Buffer& buffer = Buffer::of(traced);
  if (!buffer.actual) buffer.allocate();  // No command wrote it.
  return Tensor({buffer.actual, traced.offset + buffer.shift, traced.shape, traced.strides});
}

void unbind_view(const View& traced) {
  if (!traced) return;
  Buffer& buffer = Buffer::of(traced);
  if (buffer.role == Role::Argument || buffer.role == Role::Result) buffer.actual = nullptr;
}

}  // namespace

Program::Program(Trace trace) : trace_(std::move(trace)) {
  auto [prologue, body] = optimise(std::move(trace_.commands));
  prologue_ = Schedule(std::move(prologue));
  body_ = Schedule(std::move(body));
  for (const auto& [buffer, is_written] : prologue_.buffers()) {
    if (buffer->role == Role::Captured || buffer->role == Role::Folded) dependencies_.push_back({buffer.get(), 0});
  }
}

const Tensor& Program::tensor_of(size_t source, const Tensors& arguments) const {
  const Tensor& captured = trace_.sources[source].captured;
  return captured ? captured : arguments[source];
}

bool Program::bind(const Tensors& arguments) {
  if (GradMode::enabled != trace_.grad_mode) return false;
  for (size_t i = 0; i < trace_.sources.size(); ++i) {
    const Source& source = trace_.sources[i];
    const Tensor& tensor = tensor_of(i, arguments);
    if (tensor.requires_grad() != source.requires_grad || tensor.is_leaf() != source.is_leaf) return false;
    if (!bind_view(source.view, tensor) || !bind_view(source.grad, tensor.grad())) return false;
  }
  return !writes_through_alias();
}

// The passes took different buffers to be different memory.
bool Program::writes_through_alias() const {
  std::vector<std::pair<const Storage*, const Buffer*>> outside;
  std::vector<const Buffer*> written;
  for (const Schedule* schedule : {&prologue_, &body_}) {
    for (const auto& [buffer, is_written] : schedule->buffers()) {
      if (!is_outside(*buffer)) continue;
      outside.emplace_back(buffer->actual.get(), buffer.get());
      if (is_written) written.push_back(buffer.get());
    }
  }
  if (written.empty()) return false;
  std::ranges::sort(outside);
  return std::ranges::any_of(written, [&](const Buffer* buffer) {
    const auto sharers =
        std::ranges::equal_range(outside, buffer->actual.get(), {}, &decltype(outside)::value_type::first);
    return sharers.front().second != sharers.back().second;
  });
}

void Program::refresh_folded() {
  const auto is_current = [](const Dependency& each) {
    const Storage& storage = *each.buffer->actual;
    return each.buffer->role == Role::Folded ? !storage.is_lost() : storage.version() == each.version;
  };
  if (is_folded_ && std::ranges::all_of(dependencies_, is_current)) return;
  is_folded_ = false;
  prologue_.run();
  for (auto& [buffer, version] : dependencies_) version = buffer->actual->version();
  is_folded_ = true;
}

Tensors Program::run(const Tensors& arguments) {
  if (!obstacle().empty()) return {};
  refresh_folded();
  RandomStream& stream = random_stream();
  body_.run(stream.seed, std::exchange(stream.draws, stream.draws + trace_.random_draws));
  for (size_t i = 0; i < trace_.sources.size(); ++i) {
    const Source& source = trace_.sources[i];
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
  for (const Source& source : trace_.sources) {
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
  const auto is_changed = [](const Source& each) {
    return each.replaces_grad || each.requires_grad != each.requires_grad_after;
  };
  const auto is_written_outside = [](const auto& use) { return use.second && is_outside(*use.first); };
  return trace_.random_draws == 0 && std::ranges::none_of(trace_.sources, is_changed) &&
         std::ranges::none_of(body_.buffers(), is_written_outside);
}

void Program::prepare() const {
  prologue_.prepare();
  body_.prepare();
}

}  // namespace tw::program
