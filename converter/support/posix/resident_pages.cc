#include "converter/support/resident_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

namespace liteconv {
namespace {

constexpr int64_t kMostResident = 128 << 20;

int64_t ResidentFileBytes() {
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t of_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;
  return of_files * sysconf(_SC_PAGESIZE);
}

// Weights are read in many places: for checksums, by rules, to find equal ones, and to be written.
// One thread that watches the total serves them all.
class Sweeper {
 public:
  void Add(void* mapping, int64_t size) {
    const std::lock_guard lock(mutex_);
    mappings_[mapping] = size;
    total_ += size;
    if (total_ <= 2 * kMostResident || thread_.joinable()) return;
    thread_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
  }

  void Remove(void* mapping) {
    const std::lock_guard lock(mutex_);
    total_ -= mappings_.extract(mapping).mapped();
  }

  void SweepNow() {
    const std::lock_guard lock(mutex_);
    if (thread_.joinable()) Sweep();
  }

 private:
  void Sweep() {
    if (ResidentFileBytes() <= kMostResident) return;
    for (const auto& [mapping, size] : mappings_) madvise(mapping, size, MADV_DONTNEED);
  }

  void Watch(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kPause{4};
    std::unique_lock lock(mutex_);
    std::condition_variable_any stopped;
    while (!stop.stop_requested()) {
      stopped.wait_for(lock, stop, kPause, [] { return false; });
      Sweep();
    }
  }

  std::mutex mutex_;
  std::map<void*, int64_t> mappings_;
  int64_t total_ = 0;
  std::jthread thread_;
};

// It ends with the last mapping.
std::shared_ptr<Sweeper> SharedSweeper() {
  static std::mutex mutex;
  static std::weak_ptr<Sweeper> shared;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Sweeper> sweeper = shared.lock();
  if (sweeper == nullptr) shared = sweeper = std::make_shared<Sweeper>();
  return sweeper;
}

}  // namespace

std::shared_ptr<void> KeepFewPagesResident(void* mapping, int64_t size) {
  const std::shared_ptr<Sweeper> sweeper = SharedSweeper();
  sweeper->Add(mapping, size);
  return {mapping, [sweeper](void* start) { sweeper->Remove(start); }};
}

void GiveBackPagesNow() { SharedSweeper()->SweepNow(); }

}  // namespace liteconv
