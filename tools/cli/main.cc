// The command line. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "converter/support/output_file.h"
#include "tools/cli/commands.h"

namespace liteconv::cli {
namespace {

// A flag that takes a comma-separated list and may be repeated.
void AddList(CLI::App& command, const std::string& flag, std::vector<std::string>& list,
             const std::string& value, const std::string& help) {
  command.add_option(flag, list, help)->delimiter(',')->allow_extra_args(false)->option_text(value);
}

void AddModelFlags(CLI::App& command, ModelFlags& flags) {
  ConvertOptions& options = flags.options;
  AddList(command, "--inputs", options.import.inputs, "A,B", "Cut the graph at these inputs");
  AddList(command, "--outputs", options.import.outputs, "C,D", "Cut the graph at these outputs");
  command.add_option("--shape", flags.shapes, "An input's shape; ? leaves a size dynamic")
      ->allow_extra_args(false)
      ->option_text("NAME=1,?,3");
  command.add_option("--signature", options.import.signature, "Only this SavedModel signature")
      ->option_text("KEY");
  AddList(command, "--tags", options.import.tags, "A,B", "The SavedModel's tags (default: serve)");
  command.add_option("--target", flags.target, "cpu (default), gpu or micro")->option_text("NAME");
  command.add_option("--runtime", flags.runtime, "The oldest runtime that has to load the model")
      ->option_text("VERSION");
  AddList(command, "--disable", options.disabled_rules, "RULE", "Do not apply this rule");
  AddList(command, "--print-after", options.print_after, "PASS",
          "Print the graph after this pass, \"import\" or \"all\"");
}

void AddQuantizeFlags(CLI::App& command, ModelFlags& flags) {
  QuantizeOptions& options = flags.options.quantize;
  command.add_option("--quantize", flags.quantize, "float16, dynamic, int8 or int16x8")
      ->option_text("MODE");
  command.add_option("--calibration", options.calibration, "Typical inputs, for int8 and int16x8")
      ->option_text("SAMPLES.npz");
  command.add_option("--io-type", flags.io_type, "Make inputs and outputs int8, uint8 or int16")
      ->option_text("TYPE");
  AddList(command, "--keep-float", options.keep_float, "GLOB", "Do not quantize these nodes");
}

int Main(int argc, char** argv) {
  CLI::App app("Converts TensorFlow, ONNX and JAX models to .tflite.", "liteconv");
  app.require_subcommand(0, 1);
  std::string model;
  std::string output;
  std::string format;
  std::vector<std::string> passes;
  ModelFlags flags;

  CLI::App& convert = *app.add_subcommand("convert", "Write a model as a .tflite file");
  convert.add_option("MODEL", model, "A model file, or a SavedModel's folder")->required();
  convert.add_option("-o,--output", output, "The file to write")
      ->required()
      ->option_text("OUT.tflite");
  convert.add_flag("--channels-last", flags.options.channels_last,
                   "Make channels-first image inputs and outputs channels-last");
  convert
      .add_option("--c-array", flags.options.c_array,
                  "For micro: also write the model and its op resolver as C")
      ->option_text("OUT.h");
  AddModelFlags(convert, flags);
  AddQuantizeFlags(convert, flags);
  convert.footer(
      "Examples:\n"
      "  liteconv convert saved_model/ -o model.tflite\n"
      "  liteconv convert frozen.pb -o model.tflite --inputs image --shape image=1,224,224,3");

  CLI::App& opt = *app.add_subcommand("opt", "Run passes on a model and print it in the text form");
  opt.add_option("FILE", model, "A file in the text form, or any model")->required();
  AddList(opt, "--passes", passes, "A,B", "The passes to run, in order");
  AddModelFlags(opt, flags);

  CLI::App& ops = *app.add_subcommand("ops", "List the ops that liteconv reads");
  ops.add_option("--format", format, "Only those of this format")->option_text("NAME");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Fail(absl::InvalidArgumentError(Cat(error.what(), "; see --help")));
  }
  RemoveUnfinishedOutputOnInterrupt();
  if (convert) return ConvertCommand(model, output, flags);
  if (opt) return OptCommand(model, List<std::string>::From(passes), flags);
  if (ops) return OpsCommand(format);
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace
}  // namespace liteconv::cli

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a mistake in setting it up.
int main(int argc, char** argv) { return liteconv::cli::Main(argc, argv); }
