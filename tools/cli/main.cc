// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "converter/support/console.h"
#include "converter/support/interrupts.h"
#include "tools/cli/check_command.h"
#include "tools/cli/commands.h"
#include "tools/cli/tflite_convert_flags.h"
#include "tools/cli/version.h"

namespace liteconv::cli {
namespace {

// A flag that takes a comma-separated list and may be repeated.
template <typename Item = std::string>
void AddList(CLI::App& command, const std::string& flag,
             std::vector<std::type_identity_t<Item>>& list, const std::string& value,
             const std::string& help) {
  command.add_option(flag, list, help)->delimiter(',')->allow_extra_args(false)->option_text(value);
}

void AddImportFlags(CLI::App& command, ModelFlags& flags) {
  ConvertOptions& options = flags.options;
  AddList(command, "--inputs", options.import.inputs, "A,B", "Cut the graph at these inputs");
  AddList(command, "--outputs", options.import.outputs, "C,D", "Cut the graph at these outputs");
  command.add_option("--shape", flags.shapes, "An input's shape; ? leaves a size dynamic")
      ->allow_extra_args(false)
      ->option_text("NAME=1,?,3");
  AddList(command, "--allow-empty", options.import.allow_empty, "SIZE",
          "Let the free sizes of this name be 0; * matches any text");
  command.add_option("--signature", options.import.signature, "Only this signature")
      ->option_text("KEY");
  AddList(command, "--tags", options.import.tags, "A,B", "The SavedModel's tags (default: serve)");
  command
      .add_option("--context", options.import.context,
                  "How many tokens a language model's chat holds (default: 1024)")
      ->option_text("N");
  command.add_flag("--events", flags.has_events,
                   "For programs: progress and diagnostics as lines of JSON");
  command.add_flag("--flag-names", flags.events_name_flags,
                   "With --events: name flags, not Python's keywords");
}

void AddModelFlags(CLI::App& command, ModelFlags& flags) {
  ConvertOptions& options = flags.options;
  AddImportFlags(command, flags);
  command.add_option("--target", flags.target, "cpu (default), gpu or micro")->option_text("NAME");
  command.add_option("--runtime", flags.runtime, "The oldest runtime that has to load the model")
      ->option_text("VERSION");
  command
      .add_option("--state", flags.state,
                  "variables (default): inside the model; explicit: as inputs and outputs")
      ->option_text("FORM");
  command.add_flag("--cpu-tail", options.platform.cpu_tail,
                   "For gpu: leave the ops that it lacks, and those after them, to the CPU");
  AddList(command, "--input-type", flags.input_types, "[NAME=]TYPE",
          "An input's type, or that of all: uint8 for pixels, int32 for int64");
  AddList(command, "--output-type", flags.output_types, "[NAME=]TYPE",
          "An output's type, or that of all");
  AddList(command, "--disable", options.disabled_rules, "RULE", "Do not apply this rule");
  AddList(command, "--explain", options.explained_rules, "RULE",
          "Show where this rule fired, and why it declined elsewhere");
  AddList(command, "--print-after", options.print_after, "PASS",
          "Print the graph after this pass, \"import\" or \"all\"");
}

void AddText(CLI::App& command, const std::string& flag, std::string& text,
             const std::string& value, const std::string& help) {
  // An unset shell variable must not switch a check off.
  const auto is_set = [](const std::string& typed) { return typed.empty() ? "it is empty" : ""; };
  command.add_option(flag, text, help)->option_text(value)->check(is_set);
}

void AddCameraFlags(CLI::App& command, ModelFlags& flags) {
  CameraOptions& camera = flags.options.camera;
  AddList<double>(command, "--mean", camera.mean, "R,G,B",
                  "Take raw pixels, and subtract this from them");
  AddList<double>(command, "--std", camera.deviation, "R,G,B",
                  "Take raw pixels, and then divide them by this");
  AddText(command, "--labels", camera.labels, "FILE", "The classes' names, one on each line");
  AddText(command, "--task", flags.task, "NAME",
          "For MediaPipe: classification, detection or segmentation");
}

void AddConvertFlags(CLI::App& command, ModelFlags& flags) {
  AddModelFlags(command, flags);
  AddCameraFlags(command, flags);
  command.add_flag("--channels-last", flags.options.channels_last,
                   "Make channels-first image inputs and outputs channels-last");
  QuantizeOptions& options = flags.options.quantize;
  command.add_option("--quantize", flags.quantize, "float16, dynamic, int8, int16x8, int4 or auto")
      ->option_text("MODE");
  command
      .add_option("--block-size", options.block_size,
                  "How many int4 weights share a scale (default: 32)")
      ->option_text("N");
  command
      .add_option("--calibration", flags.calibration,
                  "Typical inputs: NumPy arrays, a folder of images, or a language model's text")
      ->option_text("[KEY=]PATH")
      ->allow_extra_args(false);
  AddText(command, "--max-error", flags.max_error, "PERCENT",
          "Raise layers' precision until the error is within this, such as 2%");
  command.add_option("--io-type", flags.io_type, "Make inputs and outputs int8, uint8 or int16")
      ->option_text("TYPE");
  AddList(command, "--keep-float", options.keep_float, "GLOB", "Do not quantize these nodes");
}

void AddCheckFlags(CLI::App& command, CheckFlags& flags) {
  command.add_option("MODEL", flags.models, "Source models or .tflite files")->required();
  AddText(command, "--expect", flags.expect, "IO.npz",
          "Inputs, and the outputs that they must give");
  AddText(command, "--tolerance", flags.tolerance, "FRACTION", "The error that --expect allows");
  AddText(command, "--max-size", flags.max_size, "4MB", "The largest file allowed");
  AddList(command, "--max-op", flags.max_ops, "OP=N", "How often an op may occur");
  AddText(command, "--baseline", flags.baseline, "OLD.tflite", "Fail if the interface differs");
  AddText(command, "--litert-library", flags.litert_library, "PATH",
          "Compute values with this libLiteRt.so");
  AddText(command, "--junit", flags.junit, "FILE", "Write the results as JUnit XML");
  AddText(command, "--json", flags.json, "FILE", "Write the results as JSON");
}

// They stay out of the help.
void AddTfliteConvertFlags(CLI::App& command) {
  for (const ForeignFlag& flag : TfliteConvertFlags())
    (flag.takes_value ? command.add_option(flag.name) : command.add_flag(flag.name))->group("");
}

ForeignValues GivenTfliteConvertFlags(const CLI::App& command) {
  ForeignValues given;
  for (const ForeignFlag& flag : TfliteConvertFlags()) {
    const CLI::Option& option = *command.get_option(flag.name);
    if (option.empty() || !(flag.takes_value || option.as<bool>())) continue;
    given[flag.name] = flag.takes_value ? option.results().back() : "";
  }
  return given;
}

int Main(int argc, char** argv) {
  PrepareConsole();
  CLI::App app("Converts TensorFlow, ONNX, JAX and Hugging Face models to .tflite.", "liteconv");
  // On Windows too, "/models/a.onnx" is a path and not a flag.
  app.allow_windows_style_options(false);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", Cat("liteconv ", kVersion));
  app.footer(
      "Examples:\n"
      "  liteconv convert model.onnx -o model.tflite --verify\n"
      "  liteconv inspect frozen.pb\n"
      "  liteconv check model.tflite --max-size 4MB");
  std::string model;
  std::vector<std::string> models;
  std::string output;
  std::string format;
  std::string samples;
  std::string svg;
  std::string html;
  bool records = false;
  bool as_json = false;
  std::vector<std::string> passes;
  ModelFlags flags;
  CheckFlags check_flags;
  ForeignValues foreign;

  CLI::App& convert = *app.add_subcommand("convert", "Write a model as a .tflite file");
  convert.add_option(
      "MODEL", models,
      "A model's file or folder; several, each perhaps as KEY=PATH, become signatures");
  AddText(convert, "-o,--output", output, "OUT.tflite",
          "The file to write; a .litertlm file holds a language model's tokenizer too");
  convert.add_flag("--verify", flags.options.verify,
                   "Check the file's values against the source's");
  AddText(convert, "--c-array", flags.options.c_array, "OUT.h",
          "For micro: also write the model and its op resolver as C");
  AddText(convert, "--html", html, "FILE",
          "Also write a page with the graph and each layer's error");
  AddConvertFlags(convert, flags);
  AddTfliteConvertFlags(convert);
  convert.footer(
      "The flags of tflite_convert, such as --output_file, work too.\n\n"
      "Examples:\n"
      "  liteconv convert saved_model/ -o model.tflite\n"
      "  liteconv convert frozen.pb -o model.tflite --inputs image --shape image=1,224,224,3\n"
      "  liteconv convert SmolLM2-135M-Instruct/ -o chat.litertlm --quantize int4\n"
      "  liteconv convert encode=a.onnx decode=b.onnx -o both.tflite");

  CLI::App& check = *app.add_subcommand("check", "Convert, verify and apply budgets, for CI");
  AddCheckFlags(check, check_flags);
  AddConvertFlags(check, flags);
  check.footer(
      "Examples:\n"
      "  liteconv check models/*.onnx --max-size 4MB --max-op TRANSPOSE=2 --junit report.xml\n"
      "  liteconv check model.tflite --expect answers.npz --baseline released.tflite");

  CLI::App& inspect = *app.add_subcommand("inspect", "Show a model's interface, ops and costs");
  inspect.add_option("MODEL", model, "A source model or a .tflite file")->required();
  inspect.add_flag("--json", as_json, "Print JSON");
  AddText(inspect, "--svg", svg, "FILE", "Draw the graph, with Graphviz");
  AddText(inspect, "--html", html, "FILE", "Write a page with the graph and each layer's error");
  AddConvertFlags(inspect, flags);
  inspect.footer("Example:\n  liteconv inspect model.onnx --channels-last --svg model.svg");

  CLI::App& run = *app.add_subcommand("run", "Evaluate a model on the arrays of an .npz file");
  run.add_option("MODEL", model, "A source model or a .tflite file")->required();
  run.add_option("--samples", samples, "The inputs, by name")->option_text("IN.npz");
  run.add_flag("--record", records, "Write one run's inputs too: the first sample, or seeded ones");
  run.add_option("-o,--output", output, "The file to write")->required()->option_text("OUT.npz");
  AddImportFlags(run, flags);
  run.footer("Example:\n  liteconv run model.tflite --samples inputs.npz -o outputs.npz");

  CLI::App& opt = *app.add_subcommand("opt", "Run passes on a model and print it in the text form");
  opt.add_option("FILE", model, "A file in the text form, or any model")->required();
  AddList(opt, "--passes", passes, "A,B", "The passes to run, in order");
  AddModelFlags(opt, flags);
  opt.footer("Example:\n  liteconv opt model.onnx --passes simplify,raise");

  CLI::App& ops = *app.add_subcommand("ops", "List the ops that liteconv reads");
  ops.add_option("--format", format, "Only those of this format")->option_text("NAME");
  ops.footer("Example:\n  liteconv ops --format onnx");

  const CLI::App& kernels =
      *app.add_subcommand("kernels", "Print as JSON what each runtime's kernels take");

  try {
    app.parse(argc, argv);
    foreign = GivenTfliteConvertFlags(convert);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Fail(absl::InvalidArgumentError(Cat(error.what(), "; see --help")));
  }
  CleanUpOnInterrupt();
  // An output whose reader has left is an error to report. Plain text may end quietly, under
  // `head`.
  if (convert || run || check) SurviveClosedPipes();
  if (convert) {
    if (models.empty()) models.emplace_back();
    absl::Status status = TranslateFlags(foreign, models[0], output, flags);
    if (models[0].empty()) status.Update(Wrong("MODEL is required; see --help"));
    if (output.empty()) status.Update(Wrong("--output is required; see --help"));
    return status.ok() ? ConvertCommand(models, output, html, flags) : Fail(status);
  }
  if (check) return CheckCommand(check_flags, flags);
  if (inspect) return InspectCommand(model, as_json, svg, html, flags);
  if (run && records) return RecordCommand(model, samples, output, flags);
  if (run && samples.empty()) return Fail(Wrong("--samples is required; see --help"));
  if (run) return RunCommand(model, samples, output, flags);
  if (opt) return OptCommand(model, List<std::string>::From(passes), flags);
  if (ops) return OpsCommand(format);
  if (kernels) return KernelsCommand();
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace
}  // namespace liteconv::cli

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a mistake in setting it up.
int main(int argc, char** argv) { return liteconv::cli::Main(argc, argv); }
