// Tells someone at a terminal how far a long run has come.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace liteconv {

// For a program's main(). Without it, without a terminal, and in a run's first second, nothing is
// shown.
void ShowProgressOnTerminal();

// One line on standard error, which is gone when `done` reaches `total`. Any thread may call it.
void ReportProgress(std::string_view stage, int64_t done, int64_t total);

// A stage of `total` steps. Its line is also gone if it fails.
class Progress {
 public:
  Progress(std::string_view stage, int64_t total) : stage_(stage), total_(total) { Advance(0); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { ReportProgress(stage_, total_, total_); }

  void Advance(int64_t steps = 1) { ReportProgress(stage_, done_ += steps, total_); }

 private:
  std::string_view stage_;
  int64_t total_;
  std::atomic<int64_t> done_ = 0;
};

}  // namespace liteconv
