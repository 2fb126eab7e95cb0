// The wasm module's whole surface: a few functions on numbers.
#include <emscripten/bind.h>
#include <emscripten/emscripten.h>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"
#include "backend/webgl/faults.h"
#include "backend/webgpu/webgpu_backend.h"
#include "bindings/complex_forms.h"
#include "ops/backward.h"

namespace tw::bindings {
namespace {

std::vector<Function> functions;
/// For each function that JavaScript has found, the position of its complex form, or -1.
std::vector<int> complex_forms;
Message message;

enum class Status : uint8_t { Returned, Failed, BadArgument };

/// The position of the function called `name`, or -1 unless there is exactly one.
int position_of(const std::string& name) {
  if (std::ranges::count(functions, name, &Function::name) != 1) return -1;
  return static_cast<int>(std::ranges::find(functions, name, &Function::name) - functions.begin());
}

int find_function(const std::string& name) {
  const int position = position_of(name);
  complex_forms.resize(functions.size(), -1);
  if (position >= 0) complex_forms[position] = position_of(complex_form_of(name));
  return position;
}

int report(Status status, std::string_view code, std::string_view text) {
  message.rewind();
  message.put_string(code);
  message.put_string(text);
  return static_cast<int>(status);
}

// Nothing may escape to JavaScript: there a C++ exception is not an Error, and it would leave the stack unwound
// wrongly.
int invoke(int function, size_t length, int out_handle) {
  try {
    check(function >= 0, kInternalError, "the binary must define this function exactly once");
    message.open(length);
    const bool is_complex = complex_forms[function] >= 0 && message.has_complex_argument();
    if (is_complex) function = complex_forms[function];
    const bool offers_out =
        out_handle >= 0 && !is_complex && !handles().is_complex(out_handle) && !handles()[out_handle].is_sparse();
    const Tensor out = offers_out ? handles()[out_handle].values : Tensor();
    Call call(message, functions[function].name.ends_with('_'), offers_out ? &out : nullptr);
    functions[function].invoke(call);
    return static_cast<int>(Status::Returned);
  } catch (const BadArgument& bad) {
    return report(Status::BadArgument, concat(bad.index), bad.expected);
  } catch (const Error& error) {
    return report(Status::Failed, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return report(Status::Failed, kOutOfMemory.name, "out of memory; free tensors with dispose() or tw.scope()");
  } catch (const std::length_error&) {
    return report(Status::Failed, kOutOfMemory.name, "out of memory: this would not fit in WebAssembly's 4 GiB");
  } catch (const std::exception& error) {
    return report(Status::Failed, kInternalError.name, error.what());
  }
}

/// The address of the message, with room for `slots`; 0 if there is no memory for that.
double reserve_message(unsigned slots) {
  try {
    return reinterpret_cast<uintptr_t>(message.reserve(slots));
  } catch (const std::exception&) {
    return 0;
  }
}

/// A worker's stack, followed by its state.
double allocate_worker() {
  constexpr size_t kStackBytes = size_t{512} << 10;
  auto* memory = static_cast<std::byte*>(std::aligned_alloc(alignof(cpu::Worker), kStackBytes + sizeof(cpu::Worker)));
  if (memory == nullptr) return 0;
  auto* worker = new (memory + kStackBytes) cpu::Worker;
  worker->memory_pages = __builtin_wasm_memory_size(0);
  return reinterpret_cast<uintptr_t>(worker);
}

double live_bytes() {
  int64_t total = 0;
  for (const Device device : kDevices) total += Storage::live_bytes(device);
  return static_cast<double>(total);
}

}  // namespace

void add_function(std::string_view name, Invoker invoker, const void* callable, bool has_in_place_form) {
  functions.push_back({std::string(name), invoker, callable});
  if (has_in_place_form) functions.push_back({concat(name, "_"), invoker, callable});
}

const Function& defined(std::string_view name) {
  const auto found = std::ranges::find(functions, name, &Function::name);
  check(found != functions.end(), kInternalError, "there is no function called ", name);
  return *found;
}

// Every op makes these two calls, so they are plain exports: embind would add a tenth to the cost of a small op.

/// The arguments fill `length` slots, and `out_handle` is the caller's `out` or -1. Gives the status, plus `kMoved` if
/// the reply outgrew the message.
extern "C" EMSCRIPTEN_KEEPALIVE int call_function(int function, size_t length, int out_handle) {
  constexpr int kMoved = 4;
  const size_t capacity = message.capacity();
  const int status = invoke(function, length, out_handle);
  return status + (message.capacity() != capacity ? kMoved : 0);
}

extern "C" EMSCRIPTEN_KEEPALIVE void release_handle(int handle) { handles().release(handle); }

#ifdef __wasm_atomics__
// A worker has no embind, only the raw exports. The loader also knows a threaded binary by this one.
extern "C" EMSCRIPTEN_KEEPALIVE bool serve_pool(cpu::Worker* worker) { return cpu::serve(*worker); }
extern "C" EMSCRIPTEN_KEEPALIVE void leave_pool(cpu::Worker* worker) { cpu::leave(*worker); }

// Without the pthreads runtime nothing sets up thread-local storage, and `catch` would then match no exception.
extern "C" void __wasm_init_tls(void* block);  // NOLINT(bugprone-reserved-identifier)
[[gnu::constructor(101)]] static void set_up_thread_locals() { __wasm_init_tls(__builtin_wasm_tls_base()); }
#endif

EMSCRIPTEN_BINDINGS(tensorweft) {
  cpu::install();
  install_gradient_ops();
  define_runtime();
  define_ops();
  define_sparse_ops();
  define_linalg_ops();
  define_training_ops();
  define_quantized_ops();
  define_fourier_ops();
  define_onnx_ops();
  define_custom_functions();
  define_probability();
  define_programs();
  define_complex_ops();
  emscripten::function("findFunction", find_function);
  emscripten::function("reserveMessage", reserve_message);
  emscripten::function("messageCapacity", +[] { return static_cast<double>(message.capacity()); });
  emscripten::function("allocateWorker", allocate_worker);
  emscripten::function("liveBytes", live_bytes);
  emscripten::function("abandonContext", webgl::abandon_context);
  emscripten::function("installWebGpu", webgpu::install);
  emscripten::function("abandonWebGpu", webgpu::abandon);
  emscripten::function("flushWebGpu", webgpu::flush);
  emscripten::function("restWebGpu", webgpu::rest);
  emscripten::function("threadCount", cpu::thread_count);
  emscripten::function("usesRelaxedSimd", cpu::uses_relaxed_simd);
}

}  // namespace tw::bindings
