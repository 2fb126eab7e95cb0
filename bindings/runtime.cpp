// Tensors' properties, their data on its way in and out, and the state of the library.
#include <map>

#include "backend/gpu/statistics.h"
#include "backend/webgl/webgl_backend.h"
#include "backend/webgpu/external.h"
#include "backend/webgpu/transfer.h"
#include "bindings/complex_forms.h"
#include "core/override.h"
#include "ops/copying.h"
#include "ops/transfer.h"
#include "sparse/dispatch.h"

namespace tw::bindings {
namespace {

void define_properties() {
  define("shape", [](const AnyTensor& self) { return self.shape(); });
  define("strides", [](const Tensor& self) { return self.view().strides; });
  define("storage_offset", [](const Tensor& self) { return self.view().offset; });
  define("dtype", [](const AnyTensor& self) { return self.values.dtype(); });
  define("device", [](const AnyTensor& self) { return self.values.device(); });
  define("requires_grad", [](const AnyTensor& self) { return self.values.requires_grad(); });
  define("requires_grad_", [](const AnyTensor& self, bool on) { self.values.set_requires_grad(on); });
  define("is_leaf", [](const AnyTensor& self) { return self.values.is_leaf(); });
  define("grad", [](const AnyTensor& self) { return any_layout::like(self, self.values.grad()); });
  define("grad_is", [](const AnyTensor& self, const AnyTensor& other) { return self.values.grad().is(other.values); });
  define("has_grad", [](const AnyTensor& self) { return static_cast<bool>(self.values.grad()); });
  define("set_grad", any_layout::set_grad);
}

/// JavaScript has no arrays of 16-bit floats.
DType readable(DType dtype) { return is_16_bit_float(dtype) ? DType::Float32 : dtype; }

Tensor host_copy(const Tensor& self) { return Tensor(read_values(self, readable(self.dtype()))); }

using ReadResult = std::variant<AnyTensor, FieldTensor>;

/// A read that is under way, by its ticket.
struct AwaitedRead {
  std::unique_ptr<PendingRead> read;
  /// Makes the result from the elements.
  std::function<ReadResult(const View&)> finish;
};
std::map<int64_t, AwaitedRead> awaited_reads;

int64_t ticket_for(AwaitedRead read) {
  static int64_t last_ticket = 0;
  awaited_reads[++last_ticket] = std::move(read);
  return last_ticket;
}

int64_t begin_host_copy(const Tensor& self) {
  return ticket_for({begin_read(self), [](const View& elements) { return AnyTensor{host_copy(Tensor(elements))}; }});
}

/// `convert` of a copy from a GPU. The copy has the values and the history that it would have had at this call.
int64_t begin_download(const Tensor& values, std::function<ReadResult(const Tensor& host)> convert) {
  const Tensor host = History("to")
                          .input(values, [](const Tensor& gradient) { return gradient; })
                          .output(Tensor(View::empty(values.shape(), values.dtype(), Device::Cpu)));
  const auto finish = [host, convert = std::move(convert)](const View& elements) {
    host.set_view(elements);
    const Override<bool> as_at_call(GradMode::enabled, host.requires_grad());
    return convert(host);
  };
  return ticket_for({begin_read(values), finish});
}

int64_t begin_conversion(const AnyTensor& self, DType dtype, Device device) {
  return begin_download(self.values, [=, pattern = self.pattern, layout = self.layout](const Tensor& host) {
    return AnyTensor{to(host, dtype, device), pattern, layout};
  });
}

int64_t begin_complex_conversion(const FieldTensor& self, FieldType type, Device device) {
  return begin_download(self.data, [=, is_complex = self.is_complex](const Tensor& host) {
    return to(FieldTensor(host, is_complex), type, device);
  });
}

ReadResult poll_read(int64_t ticket) {
  if (!awaited_reads.at(ticket).read->ready()) return {};
  const AwaitedRead done = std::move(awaited_reads.extract(ticket).mapped());
  return done.finish(done.read->take());
}

void define_transfers() {
  define("address", [](const Tensor& self) -> int64_t { return reinterpret_cast<uintptr_t>(self.view().bytes()); });
  define("host_copy", host_copy);
  define("begin_read", begin_host_copy);
  define("begin_conversion", begin_conversion);
  define_complex("begin_conversion", begin_complex_conversion);
  define("poll_read", poll_read);
  define("deliver_read", [](int64_t ticket) { webgpu::deliver(*awaited_reads.extract(ticket).mapped().read); });
  define("copy_from_lent_buffer", [](const Dims& shape, DType dtype, int64_t available) {
    return Tensor(webgpu::copy_from_lent_buffer(shape, dtype, available));
  });
  define("copy_to_lent_buffer",
         [](const Tensor& self) { webgpu::copy_to_lent_buffer(contiguous(self.view(), self.dtype())); });
  define("buffer_to_fill", [](const Tensor& self) -> int64_t { return webgpu::buffer_to_fill(self.view()); });
  define("bind_image",
         [](int64_t height, int64_t width, Device /*webgl*/) { return Tensor(webgl::bind_image(height, width)); });
}

void define_state() {
  define("set_grad_enabled", [](bool on) { return std::exchange(GradMode::enabled, on); });
  define("is_grad_enabled", [] { return GradMode::enabled; });
  // These two allocate nothing, so that they still answer when memory has run out.
  define("memory", [] {
    Dims counts;
    for (const Device device : kDevices) counts = counts + Dims{handles().count(device), Storage::live_bytes(device)};
    return counts;
  });
  define("cached_bytes", [] {
    Dims bytes;
    for (const Device device : kDevices) {
      bytes = bytes + Dims{Storage::packed_bytes(device), is_installed(device) ? backend(device).pooled_bytes() : 0};
    }
    return bytes;
  });
  define("capabilities", [](Device device) {
    const Capabilities offered = capabilities(device);
    return Dims{offered.has_host_memory, offered.has_float64, offered.integer_bits};
  });
  define("stats", [] {
    const auto& [draws, compilations, hits, read_backs] = gpu::statistics();
    return Dims{draws, compilations, hits, read_backs};
  });
  define("install_webgl", [](bool parallel) { return webgl::install({.compiles_in_parallel = parallel}); });
  define("test_webgl", webgl::self_test);
}

}  // namespace

void define_runtime() {
  define_properties();
  define_transfers();
  define_state();
}

}  // namespace tw::bindings
