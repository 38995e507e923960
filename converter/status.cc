#include "converter/status.h"

#include "ir/refusal.h"

namespace liteconv {

absl::Status RunGuarded(const std::string& file, const std::function<void()>& work) {
  const std::string prefix = file.empty() ? "" : file + ": ";
  try {
    work();
    return absl::OkStatus();
  } catch (const Refusal& refusal) {
    const std::string_view cause = refusal.what();
    const bool needs_shape = cause.find("needs a fixed size") != std::string_view::npos;
    return absl::FailedPreconditionError(
        Cat(prefix, cause, needs_shape ? "; fix that input's size with --shape NAME=1,2,3" : ""));
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(Cat(prefix, "there is not enough memory"));
  } catch (const std::exception& error) {
    return absl::InternalError(Cat(prefix, "internal error: ", error.what()));
  }
}

}  // namespace liteconv
