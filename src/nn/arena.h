#pragma once

namespace reverie::nn {

/// Sets whether this thread's large CPU tensors come from the arena, and returns the old choice.
///
/// An update allocates the same buffers every time. malloc hands large ones back to the system,
/// which must then map and zero their pages again; the arena keeps them. Tensors that other code
/// in the process allocates are not affected.
bool use_arena(bool enabled);

}  // namespace reverie::nn
