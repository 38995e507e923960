#include "tools/cli/commands.h"

#include <cmath>
#include <iostream>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "converter/formats.h"
#include "converter/guard.h"
#include "converter/support/disk_files.h"
#include "converter/support/paths.h"
#include "tools/cli/events.h"
#include "tools/cli/html_view.h"
#include "tools/cli/kernel_table.h"
#include "tools/cli/reports.h"
#include "tools/cli/terminal.h"

namespace liteconv::cli {
namespace {

absl::StatusOr<InputShape> ParseShape(const std::string& flag) {
  const absl::Status wrong = absl::InvalidArgumentError(
      Cat("--shape ", Quote(flag), " is not like NAME=1,224,224,3, with ? for a dynamic size"));
  const size_t equals = flag.rfind('=');
  if (equals == std::string::npos || equals == 0) return wrong;
  InputShape shape{flag.substr(0, equals)};
  const std::string sizes = flag.substr(equals + 1);
  if (sizes.empty()) return shape;
  for (absl::string_view text : absl::StrSplit(sizes, ',')) {
    text = absl::StripAsciiWhitespace(text);
    int64_t size = kDynamicSize;
    if (text != "?" && text != "None" && (!absl::SimpleAtoi(text, &size) || size < kDynamicSize))
      return wrong;
    shape.sizes.push_back(size);
  }
  return shape;
}

// An empty `text` leaves `choice` as it is.
template <typename Choice>
absl::Status Choose(std::string_view flag, const std::string& text,
                    const std::map<std::string, Choice>& choices, Choice& choice) {
  List<std::string> names;
  for (const auto& [name, value] : choices) {
    if (name == text) choice = value;
    names.push_back(name);
  }
  if (text.empty() || names.Contains(text)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Cat(flag, " is one of ", Join(names, ", "), ", not ", Quote(text), Suggestion(text, names)));
}

absl::Status ParseTypes(std::string_view flag, const std::vector<std::string>& typed,
                        List<InterfaceType>& types) {
  using enum DType;
  for (const std::string& text : typed) {
    const size_t equals = text.rfind('=');
    const bool is_named = equals != std::string::npos;
    const std::string type = is_named ? text.substr(equals + 1) : text;
    if (type.empty() || equals == 0)
      return Wrong(flag, ' ', Quote(text), " is not like int32 or NAME=int32");
    InterfaceType& wanted =
        types.emplace_back(InterfaceType{is_named ? text.substr(0, equals) : ""});
    absl::Status status = Choose(flag, type,
                                 {{"int8", kI8},
                                  {"uint8", kU8},
                                  {"int16", kI16},
                                  {"int32", kI32},
                                  {"int64", kI64},
                                  {"float32", kF32}},
                                 wanted.dtype);
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

// From PATH or KEY=PATH. A file whose own name has a "=" is taken as that file.
KeyedModel SplitKey(const std::string& typed) {
  const size_t equals = typed.find('=');
  const bool has_key = equals != std::string::npos && equals > 0 &&
                       disk::KindOf(typed) == Files::Kind::kAbsent &&
                       typed.find_first_of(PathSeparators()) > equals;
  return has_key ? KeyedModel{typed.substr(0, equals), typed.substr(equals + 1)}
                 : KeyedModel{"", typed};
}

absl::Status ParseCalibration(const std::vector<std::string>& flags, QuantizeOptions& options) {
  for (const std::string& flag : flags) {
    const auto [key, given] = SplitKey(flag);
    const bool has_key = !key.empty();
    std::string& path = has_key ? options.signature_calibration[key] : options.calibration;
    if (!path.empty()) return Wrong("--calibration names two files for the same signature");
    path = given;
    if (has_key && path.empty()) return Wrong("--calibration ", Quote(flag), " names no file");
  }
  return absl::OkStatus();
}

// A bare number of 1 or more could be meant either way, and is refused.
absl::Status ParseMaxError(const std::string& flag, std::optional<double>& max_error) {
  if (flag.empty()) return absl::OkStatus();
  const bool is_percent = flag.ends_with('%');
  double number = 0;
  if (!absl::SimpleAtod(flag.substr(0, flag.size() - (is_percent ? 1 : 0)), &number) ||
      !std::isfinite(number) || (!is_percent && number >= 1)) {
    return Wrong("--max-error ", Quote(flag), " is not a percentage like 2%, or a share like 0.02");
  }
  max_error = is_percent ? number / 100 : number;
  return absl::OkStatus();
}

// Writes the view, if `path` names one, and lets all the run's outputs appear.
absl::Status PublishWithView(const Host& host, RunFiles& files, const std::string& path,
                             const std::function<std::string()>& view) {
  return RunGuarded(host, {}, [&](Files& /*files*/) {
    if (!path.empty()) files.Write(path, view());
    files.Publish();
  });
}

// The library keeps a conversion's own outputs apart, and knows nothing of the view's.
absl::StatusOr<ConvertSummary> ConvertWithView(const List<KeyedModel>& models,
                                               const std::string& output, const std::string& html,
                                               ConvertOptions options) {
  const std::shared_ptr<RunFiles> files = NewRunFiles();
  options.host.files = files;
  const absl::Status planned = RunGuarded(options.host, {}, [&](Files& /*files*/) {
    files->Protect(output, "the output");
    files->Protect(options.c_array, "the C array");
    for (const KeyedModel& model : models) files->Protect(model.path, "the model");
    files->Plan(html, Message("--html"));
  });
  if (!planned.ok()) return planned;
  HtmlView view;
  view.Watch(options, files);
  absl::StatusOr<ConvertSummary> summary = ConvertModels(models, output, options);
  if (!summary.ok()) return summary;
  const absl::Status status =
      PublishWithView(options.host, *files, html, [&] { return view.ToHtml(output); });
  return status.ok() ? summary : status;
}

}  // namespace

int Flush() {
  return std::cout.flush() ? kSuccess
                           : Fail(absl::UnavailableError("cannot write to standard output"));
}

std::ostream& ConsoleBeside(const List<std::string>& outputs) {
  const auto takes_it = [](const std::string& path) {
    return path != "/dev/null" && disk::IsStandardOutput(path);
  };
  return outputs.Any(takes_it) ? std::cerr : std::cout;
}

std::shared_ptr<RunFiles> NewRunFiles() {
  struct OnDisk {
    DiskFiles disk;
    RunFiles run{disk};
  };
  const auto both = std::make_shared<OnDisk>();
  return {both, &both->run};
}

int Fail(const absl::Status& status) {
  std::cerr << "liteconv: error: " << status.message() << '\n';
  return absl::IsInvalidArgument(status) ? kWrongUsage : kRefused;
}

absl::StatusOr<ConvertOptions> ToOptions(const ModelFlags& flags) {
  ConvertOptions options = flags.options;
  options.log = &std::cerr;
  options.host = flags.has_events ? EventHost(flags.events_name_flags) : TerminalHost();
  options.quantize.progress = std::bind_front(options.host.progress, "calibrating");
  using enum QuantizeMode;
  absl::Status status = Choose("--quantize", flags.quantize,
                               {{"float16", kFloat16},
                                {"dynamic", kDynamic},
                                {"int4", kInt4},
                                {"int8", kInt8},
                                {"int16x8", kInt16x8},
                                {"auto", kAuto}},
                               options.quantize.mode);
  status.Update(ParseCalibration(flags.calibration, options.quantize));
  status.Update(ParseMaxError(flags.max_error, options.quantize.max_error));
  status.Update(Choose("--io-type", flags.io_type,
                       {{"float32", std::nullopt},
                        {"int8", DType::kI8},
                        {"uint8", DType::kU8},
                        {"int16", DType::kI16}},
                       options.quantize.io_type));
  status.Update(Choose("--target", flags.target,
                       {{"cpu", Target::kCpu}, {"gpu", Target::kGpu}, {"micro", Target::kMicro}},
                       options.platform.target));
  status.Update(Choose("--state", flags.state,
                       {{"variables", StateForm::kVariables}, {"explicit", StateForm::kExplicit}},
                       options.state));
  status.Update(Choose("--task", flags.task,
                       {{"classification", Task::kClassification},
                        {"detection", Task::kDetection},
                        {"segmentation", Task::kSegmentation}},
                       options.camera.task));
  status.Update(ParseTypes("--input-type", flags.input_types, options.input_types));
  status.Update(ParseTypes("--output-type", flags.output_types, options.output_types));
  options.platform.runtime = ParseRelease(flags.runtime);
  if (!flags.runtime.empty() && !options.platform.runtime) {
    status.Update(absl::InvalidArgumentError(
        Cat("--runtime ", Quote(flags.runtime), " is not a version like 2.9 or 2.9.1")));
  }
  if (!status.ok()) return status;
  for (const std::string& flag : flags.shapes) {
    const absl::StatusOr<InputShape> shape = ParseShape(flag);
    if (!shape.ok()) return shape.status();
    options.import.shapes.push_back(*shape);
  }
  return options;
}

int ConvertCommand(const std::vector<std::string>& models, const std::string& output,
                   const std::string& html, const ModelFlags& flags) {
  const absl::StatusOr<ConvertOptions> options = ToOptions(flags);
  if (!options.ok()) return Fail(options.status());
  const List<KeyedModel> keyed = List<std::string>::From(models).Map(SplitKey);
  const absl::StatusOr<ConvertSummary> summary =
      html.empty() ? ConvertModels(keyed, output, *options)
                   : ConvertWithView(keyed, output, html, *options);
  if (!summary.ok()) return Fail(summary.status());
  if (flags.has_events) ReportAsEvent(*summary);
  const int64_t transposes = summary->ops.contains("TRANSPOSE") ? summary->ops.at("TRANSPOSE") : 0;
  std::ostream& console = ConsoleBeside({output, options->c_array, html});
  console << output << ": " << Count(Total(summary->ops), "op") << " ("
          << Count(transposes, "transpose") << "), " << Size(summary->bytes) << ", runtime "
          << summary->min_runtime_version << " or later\n";
  for (const std::string& note : summary->notes) console << note << '\n';
  return kSuccess;
}

int OptCommand(const std::string& model, const List<std::string>& passes, const ModelFlags& flags) {
  const absl::StatusOr<ConvertOptions> options = ToOptions(flags);
  if (!options.ok()) return Fail(options.status());
  const absl::StatusOr<std::string> text = Optimize(model, passes, *options);
  if (!text.ok()) return Fail(text.status());
  std::cout << *text;
  return Flush();
}

int RunCommand(const std::string& model, const std::string& samples, const std::string& output,
               const ModelFlags& flags) {
  const absl::StatusOr<ConvertOptions> options = ToOptions(flags);
  if (!options.ok()) return Fail(options.status());
  const absl::StatusOr<int64_t> runs = RunModel(model, samples, output, *options);
  if (!runs.ok()) return Fail(runs.status());
  ConsoleBeside({output}) << output << ": " << Count(*runs, "run") << " of liteconv's evaluator\n";
  return kSuccess;
}

int RecordCommand(const std::string& model, const std::string& samples, const std::string& output,
                  const ModelFlags& flags) {
  const absl::StatusOr<ConvertOptions> options = ToOptions(flags);
  const absl::Status status =
      options.ok() ? RecordRun(model, samples, output, *options) : options.status();
  if (!status.ok()) return Fail(status);
  ConsoleBeside({output}) << output
                          << ": the inputs and outputs of 1 run of liteconv's evaluator\n";
  return kSuccess;
}

int InspectCommand(const std::string& model, bool as_json, const std::string& svg,
                   const std::string& html, const ModelFlags& flags) {
  absl::StatusOr<ConvertOptions> options = ToOptions(flags);
  if (!options.ok()) return Fail(options.status());
  const std::shared_ptr<RunFiles> files = NewRunFiles();
  options->host.files = files;
  absl::Status status = RunGuarded(options->host, {}, [&](Files& /*files*/) {
    files->Protect(model, "the model");
    for (const std::string& path : options->quantize.CalibrationFiles()) {
      files->Protect(path, "the calibration samples");
    }
    files->Plan(svg, Message(Option::kSvg));
    files->Plan(html, Message("--html"));
  });
  if (!status.ok()) return Fail(status);
  HtmlView view;
  if (!html.empty()) view.Watch(*options, files);
  const absl::StatusOr<Inspection> inspection = Inspect(model, *options);
  if (!inspection.ok()) return Fail(inspection.status());
  ConsoleBeside({svg, html}) << (as_json ? ToJson(model, *inspection) : ToText(model, *inspection));
  if (!svg.empty()) status = WriteSvg(*inspection, svg, options->host);
  const auto to_html = [&] { return view.ToHtml(model, inspection->source); };
  if (status.ok()) status = PublishWithView(options->host, *files, html, to_html);
  return status.ok() ? Flush() : Fail(status);
}

int KernelsCommand() {
  std::cout << KernelTableAsJson();
  return Flush();
}

int OpsCommand(const std::string& format) {
  const List<FormatOps> all = SupportedOps();
  const List<std::string> formats = all.Map([](const FormatOps& each) { return each.format; });
  if (!format.empty() && !formats.Contains(format)) {
    return Fail(absl::InvalidArgumentError(
        Cat("there is no format ", Quote(format), "; there are ", Join(formats, ", "))));
  }
  for (const auto& [name, ops] : all) {
    if (!format.empty() && name != format) continue;
    if (format.empty()) std::cout << name << ":\n";
    for (const SupportedOp& op : ops) {
      std::cout << (format.empty() ? "  " : "")
                << (op.limits.empty() ? op.name : absl::StrFormat("%-27s %s", op.name, op.limits))
                << '\n';
    }
  }
  return Flush();
}

}  // namespace liteconv::cli
