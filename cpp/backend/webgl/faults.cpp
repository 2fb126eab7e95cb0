#include "backend/webgl/faults.h"

#include "backend/webgl/context.h"

#ifdef __EMSCRIPTEN__
#include <emscripten/em_js.h>

EM_JS(bool, is_context_lost, (), { return GLctx.isContextLost(); })
#else
static bool is_context_lost() { return false; }
#endif

namespace tw::webgl {
namespace {

gpu::WriteLog writes;
/// GL has been asked about the writes up to this one.
WriteId checked = 0;
bool has_unchecked_calls = false;

}  // namespace

WriteId next_write_id() { return writes.next(); }

bool is_from_lost_context(WriteId write) { return writes.is_abandoned(write); }

bool is_invalidated(WriteId write) { return writes.is_invalidated(write); }

void fail_as_lost() {
  fail(kDeviceUnavailable,
       "the WebGL context was lost, and with it every tensor on 'webgl'; use 'cpu', or load them again after "
       "'contextrestored' on tw.events");
}

void check_intact(WriteId write) {
  if (is_from_lost_context(write)) fail_as_lost();
  if (is_invalidated(write)) gpu::fail_as_invalidated();
}

GLenum take_errors() {
  constexpr int kKindsOfError = 8;
  GLenum cause = GL_NO_ERROR;
  for (int i = 0; i < kKindsOfError; ++i) {
    const GLenum error = glGetError();
    if (error == GL_NO_ERROR) break;
    if (cause != GL_OUT_OF_MEMORY) cause = error;
  }
  return cause;
}

void check_not_lost() {
  if (is_context_lost()) fail_as_lost();
}

void check_context() {
  const GLenum error = take_errors();
  // WebGL reports a loss as an error only once, but never again calls a framebuffer anything but unsupported.
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_UNSUPPORTED) fail_as_lost();
  has_unchecked_calls = false;
  const WriteId good = std::exchange(checked, writes.latest());
  if (error == GL_NO_ERROR) return;

  writes.invalidate_after(good);
  context().deferred_checks = {};
  context().textures.trim(0);  // An idle texture may be one that never got its memory.
  check(error == GL_OUT_OF_MEMORY, kInternalError, "WebGL reported error ", error);
  fail(kOutOfMemory,
       "out of GPU memory, which invalidated the tensors written since the last read; free some with dispose() or "
       "tw.scope(), and make those again");
}

void note_fallible_call() { has_unchecked_calls = true; }

void check_fallible_calls() {
  if (has_unchecked_calls) return check_context();
  check_not_lost();
  checked = writes.latest();
}

void abandon_context() {
  writes.abandon();
  checked = writes.latest();
  discard_context();
  take_errors();
}

}  // namespace tw::webgl
