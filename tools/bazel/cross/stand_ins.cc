// What the libraries refer to, and liteconv never runs. Their own versions need more of each
// system.
#include <leveldb/env.h>

#include <cstdlib>

#include "absl/debugging/stacktrace.h"
#include "absl/debugging/symbolize.h"
#include "absl/time/internal/cctz/include/cctz/time_zone.h"

// NOLINTBEGIN(readability-convert-member-functions-to-static,readability-named-parameter)

// A table is read from memory.
leveldb::Env* leveldb::Env::Default() { return nullptr; }

// A mutex's reports of deadlocks.
int absl::GetStackTrace(void**, int, int) { return 0; }
bool absl::Symbolize(const void*, char*, int) { return false; }

// Time zones, beside the clock that a mutex reads.
namespace absl::time_internal::cctz {
time_zone::absolute_lookup time_zone::lookup(const time_point<seconds>&) const { std::abort(); }
time_zone::civil_lookup time_zone::lookup(const civil_second&) const { std::abort(); }
bool time_zone::next_transition(const time_point<seconds>&, civil_transition*) const {
  return false;
}
bool time_zone::prev_transition(const time_point<seconds>&, civil_transition*) const {
  return false;
}
}  // namespace absl::time_internal::cctz

// NOLINTEND(readability-convert-member-functions-to-static,readability-named-parameter)
