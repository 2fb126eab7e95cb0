#include "ops/operands.h"

namespace tw {
namespace {

Tensor number_tensor(Scalar number) {
  View view = View::empty({}, number.dtype(), Device::Cpu);
  visit_dtype(number.dtype(), [&]<class T>(T) { *view.data<T>() = number.as<T>(); });
  return Tensor::number(std::move(view));
}

}  // namespace

Operand::Operand(Scalar number) : Tensor(number_tensor(number)) {}

std::optional<Scalar> Operand::as_number() const {
  if (!is_number()) return std::nullopt;
  if (dtype() == DType::Bool) return *view().data<bool>();
  return dtype() == DType::Int64 ? Scalar(*view().data<int64_t>()) : Scalar(*view().data<double>());
}

DType result_type(std::span<const Tensor> operands) {
  std::array<DType, 3> by_priority{};  // Bool, which promotes to anything.
  for (const Tensor& operand : operands) {
    const bool is_float_number = operand.is_number() && is_floating(operand.dtype());
    DType& joined = by_priority[operand.rank() > 0 ? 0 : operand.is_number() ? 2 : 1];
    joined = promote(joined, is_float_number ? default_float : operand.dtype());
  }
  return *std::ranges::max_element(by_priority, {}, category);
}

Device common_device(std::span<const Tensor> tensors) {
  std::optional<Device> device;
  for (const Tensor& tensor : tensors) {
    if (!tensor || (tensor.rank() == 0 && tensor.device() == Device::Cpu)) continue;
    if (device && device != tensor.device()) {
      fail(kDeviceMismatch, "got tensors on both '", std::min(*device, tensor.device()), "' and '",
           std::max(*device, tensor.device()), "'; move one with to()");
    }
    device = tensor.device();
  }
  return device.value_or(Device::Cpu);
}

void check_alike(std::initializer_list<Tensor> tensors) {
  common_device(tensors);
  const Tensor& first = *tensors.begin();
  for (const Tensor& tensor : tensors) {
    check(!tensor || tensor.dtype() == first.dtype(), kInvalidDType, "expected tensors of one dtype, but got ",
          first.dtype(), " and ", tensor ? tensor.dtype() : first.dtype(), "; convert one with to()");
  }
}

void check_floating(const Tensor& tensor) {
  check(is_floating(tensor.dtype()), kInvalidDType, "expected a floating tensor, but got ", tensor.dtype(),
        "; convert it with to('float32')");
}

void check_rank(const Tensor& tensor, int rank, std::string_view name) {
  check(tensor.rank() == rank, kShapeMismatch, name, " must be ", rank, "-d, but has shape ", tensor.shape());
}

bool is_broadcastable(const Dims& shape, const Dims& target) {
  const auto fits = [](int64_t size, int64_t wanted) { return size == wanted || size == 1; };
  return shape.size() <= target.size() && std::equal(shape.begin(), shape.end(), target.end() - shape.size(), fits);
}

View dense(const View& view, DType dtype) {
  if (view.dtype() == dtype && view.is_dense()) return view;
  View out = View::empty(view.shape, view.memory_order(), dtype, view.device());
  copy(view, out);
  return out;
}

View contiguous(const View& view, DType dtype) {
  if (view.dtype() == dtype && view.is_contiguous()) return view;
  View out = View::empty(view.shape, dtype, view.device());
  copy(view, out);
  return out;
}

View slabs(const View& view, const Dims& order, int dim, DType dtype) {
  const View ordered = contiguous(view.permute(order), dtype);
  const auto place = static_cast<int>(std::ranges::find(order, dim) - order.begin());
  const Dims shape{numel(ordered.shape.first(place)), ordered.shape[place], numel(ordered.shape.from(place + 1))};
  return {ordered.storage, ordered.offset, shape, contiguous_strides(shape)};
}

Dims per_dimension(const Dims& values, int count, std::string_view name, int64_t minimum) {
  check(values.size() == 1 || values.size() == count, kInvalidArgument, name, " must be one integer or ", count,
        ", but is ", values);
  for (const int64_t value : values) {
    check(value >= minimum && value <= kMaxElements, kInvalidArgument, name, " must be from ", minimum, " to ",
          kMaxElements, ", but is ", values);
  }
  return values.size() == count ? values : Dims::filled(count, values[0]);
}

int choose(std::string_view name, std::string_view text, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string list;
  for (const std::string_view choice : choices) list += concat(list.empty() ? "'" : ", '", choice, "'");
  fail(kInvalidArgument, name, " must be one of ", list, ", but is '", text, "'");
}

}  // namespace tw
