// GL reports a failure only when asked, and asking stalls. A failure invalidates the writes since it was last asked.
#pragma once

#include <GLES3/gl3.h>

#include "backend/gpu/write_log.h"

namespace tw::webgl {

using gpu::WriteId;

/// A number for a write that is about to be queued.
WriteId next_write_id();

bool is_invalidated(WriteId write);
/// Whether the write's GL objects went with their context, and so must not even be deleted.
bool is_from_lost_context(WriteId write);
[[noreturn]] void fail_as_lost();
/// Throws if the write is invalidated, saying why. It does not stall.
void check_intact(WriteId write);

/// Clears GL's error flags, and gives one of them: out of memory if that is set, as it causes the others. It stalls.
GLenum take_errors();
/// Throws if the browser already knows that the context is lost. It does not stall.
void check_not_lost();
/// Throws if the context is lost or a GL call has failed. It stalls.
void check_context();
/// Records a call that can fail in a live context: making a texture or a program, or uploading a page's image.
void note_fallible_call();
/// Runs `check_context` if such a call was made since it last ran. Each query of GL is a round trip to another process.
void check_fallible_calls();

/// Gives up a lost context and all that was on it. The device throws until the next `install`.
void abandon_context();

}  // namespace tw::webgl
