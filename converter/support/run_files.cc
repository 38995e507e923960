#include "converter/support/run_files.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace liteconv {
namespace {

// Hands its output over on Commit(), for the run to commit with the others.
class HeldOutput final : public Output {
 public:
  using Receiver = std::function<void(std::unique_ptr<Output>)>;

  HeldOutput(std::unique_ptr<Output> output, Receiver receive)
      : output_(std::move(output)), receive_(std::move(receive)) {}

  void Start(int64_t size) override { output_->Start(size); }
  void Write(int64_t offset, std::string_view bytes) override { output_->Write(offset, bytes); }
  void Fill(const Bytes& content) override { output_->Fill(content); }
  void Commit() override { receive_(std::move(output_)); }

 private:
  std::unique_ptr<Output> output_;
  Receiver receive_;
};

}  // namespace

void RunFiles::Protect(const std::string& path, const std::string& role) {
  const std::scoped_lock lock(mutex_);
  if (!path.empty()) inputs_.try_emplace(path, role);
}

void RunFiles::Plan(const std::string& path, const Message& subject, const std::string& replaced) {
  if (path.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const Planned& other : outputs_) {
    Require(!AreSame(path, other.path), Code::kInvalidOption, subject, " names the same file as ",
            other.subject, Advice("choose another name"));
  }
  outputs_.push_back({path, subject, replaced});
  RequireNoClash();
}

void RunFiles::RequireNoClash() {
  for (const Planned& output : outputs_) {
    for (const auto& [input, role] : inputs_) {
      Require(input == output.replaced || !AreSame(input, output.path), Code::kInvalidOption,
              output.subject, " would overwrite ", role, Advice("choose another name"));
    }
  }
}

void RunFiles::Publish() {
  const std::scoped_lock lock(mutex_);
  RequireNoClash();
  RequireUnchanged();
  List<std::shared_ptr<Output>> outputs = std::exchange(committed_, {});
  // A stream may wait for its reader, and is the likeliest to fail.
  std::ranges::stable_partition(outputs, &Output::is_stream);
  int64_t done = 0;
  absl::Cleanup undo = [&] {
    while (done > 0) outputs[--done]->Undo();
  };
  for (; done < outputs.size(); ++done) outputs[done]->Commit();
  std::move(undo).Cancel();
}

std::unique_ptr<Output> RunFiles::Create(const std::string& path) {
  return std::make_unique<HeldOutput>(files_.Create(path), [this](std::unique_ptr<Output> output) {
    const std::scoped_lock lock(mutex_);
    committed_.push_back(std::move(output));
  });
}

Bytes RunFiles::Open(const std::string& path) {
  Protect(path, Cat(Quote(path), ", which this run reads"));
  Bytes content = files_.Read(path);
  const std::scoped_lock lock(mutex_);
  sizes_[path] = content.size();
  return content;
}

std::map<std::string, int64_t> RunFiles::SizesRead() {
  const std::scoped_lock lock(mutex_);
  return sizes_;
}

}  // namespace liteconv
