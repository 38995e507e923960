// The library inside another program: with buffers for files, diagnostics as data, and many
// threads.
#include <unistd.h>

#include <fstream>
#include <thread>

#include "converter/convert.h"
#include "converter/guard.h"
#include "converter/support/disk_files.h"
#include "converter/support/memory_files.h"
#include "gmock/gmock.h"

namespace liteconv {
namespace {

using testing::HasSubstr;

// A host whose files are buffers, and that keeps what it is told.
struct Embedding {
  std::shared_ptr<MemoryFiles> files = std::make_shared<MemoryFiles>();
  List<Diagnostic> told;

  absl::StatusOr<ConvertSummary> Convert(std::string_view model, ConvertOptions options = {}) {
    files->Put("model", Bytes::Own(std::string(model)));
    options.host.files = files;
    options.host.report = [this](const Diagnostic& diagnostic) { told.push_back(diagnostic); };
    return liteconv::Convert("model", "out.tflite", options);
  }

  std::string result() const { return std::string(files->Read("out.tflite").text()); }
};

std::string Content(const std::string& path) { return std::string(DiskFiles().Read(path).text()); }

// Its size and its string, which are interned, are new for each `number`.
std::string ModelWithOwnNames(int64_t number, size_t length) {
  const std::string name = Cat(std::string(length, 'n'), number);
  return Cat("graph g {\n input x: f32[", name.substr(length / 2), ",3]\n input s: string[1]\n",
             "%0 = tanh(x)\n %1 = equal(s, string[1]{", name,
             "})\n output y = %0\n output z = %1\n}");
}

TEST(Host, GetsAnObservedFileWithoutACopy) {
  const std::string model = Content("testdata/tiny_cnn.pbtxt");
  Embedding plain;
  ASSERT_TRUE(plain.Convert(model).ok());
  Bytes observed;
  ConvertOptions options;
  options.observe_file = [&](const Bytes& file) { observed = file; };
  Embedding observing;
  ASSERT_TRUE(observing.Convert(model, options).ok());
  EXPECT_EQ(observing.result(), plain.result());
  EXPECT_EQ(observing.files->Read("out.tflite").data(), observed.data());
}

TEST(Host, GetsTheSameBytesFromBuffersAsFromTheDisk) {
  const std::string path = testing::TempDir() + "/on_disk.tflite";
  ASSERT_TRUE(Convert("testdata/tiny_cnn.pbtxt", path, {}).ok());
  Embedding host;
  ASSERT_TRUE(host.Convert(Content("testdata/tiny_cnn.pbtxt"), {.verify = true}).ok());
  EXPECT_EQ(host.result(), Content(path));
  ASSERT_EQ(host.told.size(), 1);
  EXPECT_EQ(host.told[0].code, Code::kVerified);
}

TEST(Host, GetsARefusalAsDataAndInItsOwnWords) {
  Embedding host;
  const auto keyword = [](Option option) { return option == Option::kShapes ? "shapes=" : "?"; };
  const absl::Status status = host.Convert(R"(graph g {
        input x: f32[N,0]
        %0 = reverse(x, axes=[0]) @flip
        output y = %0 })",
                                           {.host = {.wording = keyword}})
                                  .status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(std::string(status.message()), testing::EndsWith("; give shapes=\"x=N,0\""));
  ASSERT_EQ(host.told.size(), 1);
  EXPECT_EQ(host.told[0].code, Code::kNeedsFixedSize);
  EXPECT_EQ(host.told[0].node, "flip");
  EXPECT_EQ(host.told[0].advice.settings().at(0).value, "x=N,0");
  EXPECT_EQ(host.files->KindOf("out.tflite"), Files::Kind::kAbsent);
}

TEST(Host, TellsAnInternalErrorFromARefusalThatQuotesOne) {
  const auto status_of = [](void (*work)()) {
    return RunGuarded({}, {}, [&](Files& /*files*/) { work(); });
  };
  const absl::Status broken = status_of([] { Assert(false, "two is three"); });
  EXPECT_TRUE(absl::IsInternal(broken));
  EXPECT_THAT(std::string(broken.message()),
              testing::AllOf(HasSubstr("two is three"), HasSubstr("report")));
  EXPECT_TRUE(absl::IsFailedPrecondition(status_of([] { Refuse("internal error"); })));
}

TEST(Threads, EachGetWhatTheyWouldAlone) {
  const std::string cnn = Content("testdata/tiny_cnn.pbtxt");
  const std::string onnx = Content("testdata/tiny_dense.onnx");
  Embedding first;
  ASSERT_TRUE(first.Convert(cnn).ok());
  const List<std::pair<std::string, ConvertOptions>> jobs = {
      {cnn, {.verify = true}},
      {onnx, {.quantize = {.mode = QuantizeMode::kInt8, .calibration = "samples.npy"}}},
      {onnx, {.quantize = {.mode = QuantizeMode::kFloat16}, .verify = true}},
      {Content("testdata/tiny_loop.hlo"), {.verify = true}},
      {first.result(),
       {.import = {.shapes = {{"image", {1, 8, 8, 1}}}},
        .platform = {.target = Target::kMicro},
        .c_array = "out.h"}},
      {ModelWithOwnNames(1, 8), {.verify = true}},
      {ModelWithOwnNames(2, 8), {.explained_rules = {"widen"}}},
      {"graph g { input x: f32[2] %0 = tanh(x, x) }", {}}};
  const Bytes samples = DiskFiles().Read("testdata/tiny_dense_samples.npy");
  const auto outcome_of = [&](int64_t job) {
    Embedding host;
    host.files->Put("samples.npy", samples);
    const absl::Status status = host.Convert(jobs[job].first, jobs[job].second).status();
    return std::pair(status, status.ok() ? host.result() : "");
  };

  // The threads come first, so that they also race to build the importers' tables.
  constexpr int kRounds = 5;
  List<List<std::pair<absl::Status, std::string>>> together(jobs.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs.size());
    for (int64_t job = 0; job < jobs.size(); ++job) {
      threads.emplace_back([&, job] {
        for (int round = 0; round < kRounds; ++round) together[job].push_back(outcome_of(job));
      });
    }
  }
  for (int64_t job = 0; job < jobs.size(); ++job) {
    const auto alone = outcome_of(job);
    EXPECT_EQ(alone.first.ok(), job + 1 < jobs.size()) << alone.first;
    EXPECT_TRUE(together[job].AllAre(alone)) << "job " << job;
  }
}

int64_t ResidentBytes() {
  int64_t mapped = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// Tables that outlived their conversion would keep over 20 MB of names.
TEST(Memory, DoesNotGrowOverAThousandConversions) {
  constexpr size_t kNameLength = 8000;
  const auto convert = [](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      ASSERT_TRUE(Embedding().Convert(ModelWithOwnNames(i, kNameLength)).ok());
    }
  };
  convert(0, 50);
  const int64_t before = ResidentBytes();
  convert(50, 1050);
  EXPECT_LT(ResidentBytes() - before, 2 << 20);
}

}  // namespace
}  // namespace liteconv
