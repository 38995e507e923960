#pragma once

#include <cstdint>
#include <functional>
#include <future>

namespace liteconv {

// Calls `work` for 0, ..., count - 1, on all cores, in the caller's Context. Rethrows what the
// first failing call throws.
void ParallelFor(int64_t count, const std::function<void(int64_t)>& work);

// Starts `work` on another core. With only one, it runs when its result is asked for.
std::future<void> InBackground(std::function<void()> work);

}  // namespace liteconv
