#include "converter/guard.h"

#include <new>
#include <stdexcept>

#include "converter/support/disk_files.h"

namespace liteconv {
namespace {

Diagnostic AskingForReport(const Diagnostic& fault) {
  return Diagnostic::Of(
      {Code::kInternalError, "internal error: ", fault,
       Advice("this is a fault of liteconv and not of the model, so please report it")});
}

constexpr bool kHas64Bits = sizeof(size_t) == sizeof(int64_t);

Diagnostic OutOfMemory() {
  if (kHas64Bits) return Diagnostic::Of({Code::kOutOfMemory, "there is not enough memory"});
  return Diagnostic::Of(
      {Code::kOutOfMemory,
       "the model and its result do not fit in the 4 GB that WebAssembly can address",
       Advice("convert it with liteconv's native program, which has no such limit")});
}

absl::StatusCode StatusCodeOf(Code code) {
  if (code == Code::kInvalidOption) return absl::StatusCode::kInvalidArgument;
  if (code == Code::kOutOfMemory) return absl::StatusCode::kResourceExhausted;
  return code == Code::kInternalError ? absl::StatusCode::kInternal
                                      : absl::StatusCode::kFailedPrecondition;
}

}  // namespace

std::optional<Diagnostic> FailureOf(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal.diagnostic();
  } catch (const InternalError& error) {
    return AskingForReport(error.diagnostic());
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::exception& error) {
    // That is how a vector or a string says that it cannot be so large.
    if (!kHas64Bits && dynamic_cast<const std::length_error*>(&error) != nullptr)
      return OutOfMemory();
    return AskingForReport(Diagnostic::Of({error.what()}));
  }
}

absl::Status RunGuarded(const Host& host, const Message& subject,
                        const std::function<void(Files&)>& work) {
  Context context(host.progress);
  const Context::Scope scope(context);
  DiskFiles disk;
  const std::optional<Diagnostic> failure =
      FailureOf([&] { work(host.files ? *host.files : disk); });
  if (!failure) return absl::OkStatus();
  if (host.report) host.report(*failure);
  const bool names_subject = !subject.empty() && failure->code != Code::kInvalidOption;
  const Message message =
      names_subject ? Message(subject, ": ", failure->Whole()) : failure->Whole();
  return {StatusCodeOf(failure->code), message.Worded(host.wording)};
}

}  // namespace liteconv
