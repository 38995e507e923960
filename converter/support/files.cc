#include "converter/support/files.h"

#include "ir/base/allowance.h"

namespace liteconv {

void Output::Fill(const Bytes& content) {
  Start(content.size());
  Write(0, content.text());
}

Bytes Files::Read(const std::string& path) {
  Bytes content = WithDefaultCode(Code::kUnreadableFile, [&] { return Open(path); });
  Allowance::CountFile(path, content.size());
  return content;
}

void Files::Write(const std::string& path, std::string_view content) {
  const std::unique_ptr<Output> output = Create(path);
  output->Start(std::ssize(content));
  output->Write(0, content);
  output->Commit();
}

}  // namespace liteconv
