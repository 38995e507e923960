// The library's boundary, where a Refusal becomes a Status.
#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"

namespace liteconv {

// FailedPrecondition for a refusal and Internal for anything unforeseen, naming `file` if any.
absl::Status RunGuarded(const std::string& file, const std::function<void()>& work);

template <typename Work>
auto Guarded(const std::string& file, const Work& work) -> absl::StatusOr<decltype(work())> {
  absl::StatusOr<decltype(work())> result;
  const absl::Status status = RunGuarded(file, [&] { result = work(); });
  if (!status.ok()) return status;
  return result;
}

}  // namespace liteconv
