#include "ops/transfer.h"

namespace tw {

View on_device(const View& view, Device device) {
  if (view.device() == device) return view;
  const View source = dense(view, view.dtype());
  View out = View::empty(view.shape, source.memory_order(), view.dtype(), device);
  dispatch(Transfer{source.permute(source.memory_order()), out.permute(source.memory_order())});
  return out;
}

View read_values(const Tensor& tensor, DType dtype) {
  View values = contiguous(on_device(tensor.view(), Device::Cpu), dtype);
  values.storage->touch();
  return values;
}

int64_t read_integer(const Tensor& tensor) { return *read_values(tensor, DType::Int64).data<int64_t>(); }

double read_double(const Tensor& tensor) { return *read_values(tensor, DType::Float64).data<double>(); }

std::unique_ptr<PendingRead> begin_read(const Tensor& tensor) {
  tensor.view().storage->touch();
  return backend(tensor.device()).begin_read(contiguous(tensor.view(), tensor.dtype()));
}

}  // namespace tw
