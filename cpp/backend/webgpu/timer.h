#pragma once

#include <functional>
#include <optional>

namespace tw::webgpu {

/// Runs `work` and waits for it. Gives the milliseconds of its dispatches by timestamp queries, if it made any.
std::optional<double> time_dispatches(const std::function<void()>& work);

}  // namespace tw::webgpu
