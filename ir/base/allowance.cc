#include "ir/base/allowance.h"

#include <utility>

#include "ir/base/context.h"
#include "ir/base/limits.h"
#include "ir/base/refusal.h"

namespace liteconv {
namespace {

struct Limit {
  int64_t free;
  int64_t per_file_byte;

  int64_t For(int64_t file_bytes) const { return free + per_file_byte * file_bytes; }
};

constexpr Limit kFoldingSteps = {int64_t{1} << 26, 32};
constexpr Limit kTableElements = {int64_t{1} << 26, 4};
constexpr Limit kNodesBuilt = {1'000'000, 8};
constexpr Limit kBytesAtOnce = {int64_t{1} << 28, 64};
// Shapes and axes have to fold whatever happened before.
constexpr int64_t kFreeFoldingSteps = 256;

void RequireWithin(Limit limit, int64_t file_bytes, int64_t amount, std::string_view what) {
  Require(amount <= limit.For(file_bytes), Code::kOverLimit, "it takes more ", what,
          " than the limit of ", limit.For(file_bytes), " for a model of ", file_bytes, " bytes");
}

}  // namespace

Allowance::Meter::Meter()
    : allowance_(Context::Current().allowance()),
      was_metered_(std::exchange(allowance_.is_metered_, true)) {
  if (!was_metered_) allowance_.folding_steps_ = allowance_.table_elements_ = allowance_.nodes_ = 0;
}

Allowance::Meter::~Meter() { allowance_.is_metered_ = was_metered_; }

Allowance* Allowance::Metered() {
  Allowance& allowance = Context::Current().allowance();
  return allowance.is_metered_ ? &allowance : nullptr;
}

void Allowance::CountFile(const std::string& path, int64_t bytes) {
  Allowance& allowance = Context::Current().allowance();
  const std::scoped_lock lock(allowance.files_mutex_);
  if (allowance.files_.insert(path).second) allowance.file_bytes_ += bytes;
}

bool Allowance::TryFolding(int64_t steps) {
  Allowance* const current = Metered();
  if (current == nullptr || steps <= kFreeFoldingSteps) return true;
  if (current->folding_steps_ + steps > kFoldingSteps.For(current->file_bytes_)) return false;
  current->folding_steps_ += steps;
  return true;
}

void Allowance::SpendOnTable(int64_t elements) {
  Allowance* const current = Metered();
  if (current == nullptr) return;
  RequireWithin(kTableElements, current->file_bytes_, current->table_elements_ += elements,
                "elements of generated constants");
}

void Allowance::SpendOnNode() {
  Allowance* const current = Metered();
  if (current == nullptr) return;
  RequireWithin(kNodesBuilt, current->file_bytes_, ++current->nodes_, "nodes");
}

void Allowance::RequireRoomFor(int64_t bytes) {
  Require(bytes <= limits::kHeldBytes, Code::kOverLimit, "a constant of ", bytes,
          " bytes is over the limit of ", limits::kHeldBytes, " that liteconv holds in memory");
  // With 32-bit addresses, a larger size would be cut down on its way to the allocator.
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  Allowance* const current = Metered();
  if (current == nullptr) return;
  RequireWithin(kBytesAtOnce, current->file_bytes_, bytes, "bytes of memory for one constant");
}

}  // namespace liteconv
