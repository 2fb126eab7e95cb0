#include "ops/copying.h"

#include "elementwise/term.h"
#include "ops/creation.h"
#include "ops/strided.h"
#include "ops/transfer.h"

namespace tw {
namespace {

View copy_of(const View& view, const Dims& order) {
  View out = View::empty(view.shape, order, view.dtype(), view.device());
  copy(view, out);
  return out;
}

Dims order_of(std::string_view memory_format, const Tensor& input) {
  Dims order = Dims::iota(input.rank());
  const int format = choose("memoryFormat", memory_format, {"contiguous_format", "channels_last", "channels_last_3d"});
  if (format == 0) return order;
  check_rank(input, 3 + format, concat("a ", memory_format, " tensor"));
  order.erase(1);
  return order + Dims{1};
}

/// Converts on the CPU's side of a transfer, where every dtype exists.
View converted(const View& view, DType dtype, Device device) {
  if (view.device() == Device::Cpu) return on_device(dense(view, dtype), device);
  return dense(on_device(view, device), dtype);
}

/// Puts the write of `source` into the history of `self`, or for a view, into that of its base.
void record_write(const Tensor& self, const Tensor& source, bool self_needs_zeros) {
  if (!self.base()) {
    History history("copy_");
    if (self_needs_zeros) history.input(self, [](const Tensor& g) { return zeros_like(g); });
    history.input(source, kUnchanged).output(self);
    return;
  }
  const Geometry whole(self.base().view());
  const Geometry written(self.view());
  const auto outside = [=](const Tensor& g) {
    const Tensor storage = spread(g, whole);
    zero_(written.within(storage));
    return whole.within(storage);
  };
  History("copy_")
      .input(self.base(), outside)
      .input(source, [=](const Tensor& g) { return written.within(spread(g, whole)); })
      .output(self.base());
}

Tensor write(const Tensor& self, const Tensor& source, bool self_needs_zeros) {
  check_writable(self);
  check(is_broadcastable(source.shape(), self.shape()), kShapeMismatch, "a source of shape ", source.shape(),
        " does not broadcast to ", self.shape());
  const View& out = self.view();
  if (const std::optional<Scalar> number = Operand(source).as_number()) {
    fill(out, *number);
  } else {
    copy(source.device() == self.device() ? apart_from(source.view(), out)
                                          : converted(source.view(), self.dtype(), self.device()),
         out);
  }
  if (is_tracked(self) || is_tracked(source)) record_write(self, source, self_needs_zeros);
  return self;
}

}  // namespace

Tensor clone(const Tensor& input) {
  return History("clone").input(input, kUnchanged).output(Tensor(copy_of(input.view(), input.view().memory_order())));
}

bool is_contiguous(const Tensor& input, std::string_view memory_format) {
  return input.view().permute(order_of(memory_format, input)).is_contiguous();
}

Tensor contiguous(const Tensor& input, std::string_view memory_format) {
  if (is_contiguous(input, memory_format)) return input;
  const Tensor out(copy_of(input.view(), order_of(memory_format, input)));
  return History("contiguous").input(input, kUnchanged).output(out);
}

Tensor detach(const Tensor& input) { return Tensor(input.view()); }

Tensor to(const Tensor& input, DType dtype, Device device) {
  if (input.dtype() == dtype && input.device() == device) return input;
  return History("to").input(input, kUnchanged).output(Tensor(converted(input.view(), dtype, device)));
}

void relocate(const Tensor& leaf, DType dtype, Device device) {
  check(is_floating(dtype) || !leaf.requires_grad(), kInvalidDType, "a parameter cannot be converted to ", dtype);
  const View moved = converted(leaf.view(), dtype, device);
  if (leaf.grad()) leaf.grad().set_view(converted(leaf.grad().view(), dtype, device));
  leaf.set_view(moved);
}

Tensor copy_(const Tensor& self, const Tensor& source) { return write(self, source, true); }

Tensor fill_(const Tensor& self, const Operand& value) {
  check_rank(value, 0, "value");
  return copy_(self, value);
}

Tensor zero_(const Tensor& self) { return fill_(self, 0); }

Tensor update(const Tensor& self, const Tensor& value) { return write(self, value, false); }

Tensor become_(const Tensor& self, const Tensor& view) {
  check(
      !self.requires_grad() || (GradMode::enabled && !self.is_leaf()), kAutogradError,
      "a tensor that requires a gradient can change shape in place only if it is not a leaf, and outside tw.noGrad()");
  if (view.is(self)) return self;
  const bool has_base = self.base() && view.base();
  self.set_view(view.view());
  if (has_base) self.set_base(view);
  self.set_edge(view.edge());
  return self;
}

Tensor deliver_(const Tensor& out, const Tensor& result) {
  check(!is_tracked(out) && !is_tracked(result), kAutogradError, "an op with out has no gradient; use tw.noGrad()");
  if (result.is(out)) return out;
  const bool resizes = out.numel() == 0 && out.shape() != result.shape();
  check_holds(out, {resizes ? out.shape() : result.shape(), result.dtype(), result.device()});
  if (resizes) out.set_view(View::empty(result.shape(), out.dtype(), out.device()));
  return copy_(out, result);
}

void check_writable(const Tensor& self) {
  const Tensor& owner = self.base() ? self.base() : self;
  check(!is_tracked(owner) || !owner.is_leaf(), kAutogradError,
        "a leaf that requires a gradient, or a view of one, cannot be changed in place; do it inside tw.noGrad()");
  check(!self.view().overlaps_itself(), kInvalidArgument,
        "cannot write to a tensor in which several positions are one element, as after expand(); clone() it first");
}

void check_holds(const Tensor& self, const Form& result) {
  check(self.shape() == result.shape, kShapeMismatch, "a result of shape ", result.shape,
        " does not fit in place in a tensor of shape ", self.shape());
  check(category(result.dtype) <= category(self.dtype()), kInvalidDType, "a ", result.dtype,
        " result cannot be written in place to a tensor of ", self.dtype());
  check(self.device() == result.device, kDeviceMismatch, "a result on '", result.device,
        "' cannot be written in place to a tensor on '", self.device(), "'");
}

View apart_from(const View& source, const View& out) {
  return source.overlaps(out) && !source.same_elements(out) ? copy_of(source, source.memory_order()) : source;
}

}  // namespace tw
