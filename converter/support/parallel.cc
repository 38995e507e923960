#include "converter/support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "ir/base/context.h"

namespace liteconv {

void ParallelFor(int64_t count, const std::function<void(int64_t)>& work) {
  std::atomic<int64_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  Context& context = Context::Current();
  const auto drain = [&] {
    const Context::Scope scope(context);
    try {
      for (int64_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    const int64_t threads = std::min<int64_t>(count, std::thread::hardware_concurrency());
    for (int64_t i = 1; i < threads; ++i) helpers.emplace_back(drain);
    drain();
  }
  if (failure) std::rethrow_exception(failure);
}

std::future<void> InBackground(std::function<void()> work) {
  const bool has_cores = std::thread::hardware_concurrency() > 1;
  return std::async(has_cores ? std::launch::async : std::launch::deferred, std::move(work));
}

}  // namespace liteconv
