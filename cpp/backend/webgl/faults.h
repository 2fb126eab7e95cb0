// GL reports a failure only when asked, and asking stalls. So every write is stamped, and a failure condemns all the
// writes that it may have spoilt. Reading one of those throws, where the GPU would give zeros.
#pragma once

#include <GLES3/gl3.h>

#include <cstdint>

namespace tw::webgl {

using Stamp = int64_t;

/// A number for a write that is about to be queued.
Stamp next_stamp();

bool is_condemned(Stamp write);
/// Whether the write's GL objects went with their context, and so must not even be deleted.
bool is_from_lost_context(Stamp write);
[[noreturn]] void fail_as_lost();
/// Throws if the write is condemned, saying why. It does not stall.
void check_intact(Stamp write);

/// Clears GL's error flags, giving the one that explains the others. It stalls.
GLenum take_errors();
/// Throws if the browser already knows that the context is lost. It does not stall.
void check_not_lost();
/// Throws if the context is lost or a GL call has failed. It stalls.
void check_context();
/// Announces a call that can fail in a live context: making a texture or a program, or uploading a page's image.
void note_fallible_call();
/// `check_context`, if there has been such a call since. Each question to GL is a round trip to another process.
void check_fallible_calls();

/// Gives up a lost context and all that was on it. The device throws until the next `install`.
void abandon_context();

}  // namespace tw::webgl
