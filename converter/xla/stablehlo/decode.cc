#include "converter/xla/stablehlo/decode.h"

#include <map>

#include "absl/container/flat_hash_map.h"
#include "converter/xla/stablehlo/attributes.h"
#include "converter/xla/stablehlo/op_versions.h"
#include "converter/xla/stablehlo/wrapper.h"
#include "ir/base/limits.h"

namespace liteconv::xla::stablehlo {
namespace {

// An op of a known version, with the index of each of its properties among the file's attributes.
struct KnownOp {
  const BytecodeOp& source;
  const OpVersion& version;
  Ints properties;

  KnownOp(const BytecodeOp& source, const OpVersion& version) : source(source), version(version) {
    Cursor cursor(source.properties);
    while (!cursor.at_end() && properties.size() <= version.properties.size()) {
      properties.push_back(cursor.Number());
    }
    Require(properties.size() == version.properties.size(), "an op ", source.name,
            " has the wrong number of attributes");
  }

  int64_t operator[](std::string_view name) const {
    return properties[version.properties.Map([](const Property& each) { return each.name; })
                          .IndexOf(name)];
  }
};

// A computation while its region is decoded.
struct Scope {
  // Null for a function.
  Scope* outer = nullptr;
  // The outer values that the regions of one op use. The op takes them as further operands, and
  // each of its regions as further parameters.
  Ints* captures = nullptr;
  Computation computation;
  absl::flat_hash_map<int64_t, int64_t> position_of_value;

  int64_t Add(Instruction instruction) {
    computation.instructions.push_back(std::move(instruction));
    return computation.instructions.size() - 1;
  }
};

// Shardy's ops say how to spread a value over devices, and leave it as it is.
bool IsShardingHint(const BytecodeOp& op) {
  const bool has_one_value = op.operands.size() == 1 && op.result_types.size() == 1;
  return has_one_value &&
         (op.dialect == "builtin"
              ? op.name == "unrealized_conversion_cast"
              : op.dialect == "sdy" && (op.name == "sharding_constraint" || op.name == "reshard"));
}

// The opcode for a function of CHLO, the dialect from which JAX lowers. Empty if there is none.
std::string_view OpcodeOfFunction(std::string_view name) {
  static const List<std::string_view> same_name = {"acos", "acosh", "asin", "asinh", "atanh",
                                                   "cosh", "erf",   "sinh", "tan"};
  if (!name.starts_with("chlo.") && !name.starts_with("mhlo.")) return "";
  name.remove_prefix(name.find('.') + 1);
  if (name == "top_k" || name == "topk") return "topk";
  return same_name.Contains(name) ? same_name[same_name.IndexOf(name)] : "";
}

void MakeComputed(Instruction& instruction, const List<std::string_view>& attributes) {
  const int64_t first = instruction.operands.size() - attributes.size();
  Require(first >= 0, "an op has too few operands");
  for (int64_t i = 0; i < attributes.size(); ++i) {
    instruction.attributes.push_back({attributes[i], Computed{first + i}});
  }
}

class Decoder {
 public:
  explicit Decoder(const Bytecode& file) : file_(file), types_(file), attributes_(file, types_) {}

  Program Decode() && {
    const List<KnownOp> functions = FindFunctions();
    next_id_ = functions.size();
    for (int64_t id = 0; id < functions.size(); ++id) {
      program_.computations[id] = DecodeFunction(functions[id]);
    }
    Require(ids_.contains("main"), Code::kUnknownFormat, "the module has no function named main");
    program_.entry_id = ids_["main"];
    NameResults(functions[program_.entry_id]);
    // Where the function calls another export, the name of its own wrapper has a suffix.
    const List<Instruction>& steps = program_.entry().instructions;
    for (const auto& [name, id] : ids_) {
      const auto is_called = [callee = id](const Instruction& step) {
        return step.callees == Ints{callee};
      };
      if (!name.starts_with(kWrappedMain) || !steps.Any(is_called)) continue;
      InlineWrappedMain(program_, id);
      break;
    }
    return std::move(program_);
  }

 private:
  // A function's position in the result is its id.
  List<KnownOp> FindFunctions() {
    const List<BytecodeOp>& top = file_.top.ops;
    Require(top.size() == 1 && top[0].name == "module" && top[0].regions.size() == 1,
            "it holds no module");
    List<KnownOp> functions;
    for (const BytecodeOp& op : top[0].regions[0].ops) {
      if (op.dialect != "vhlo" || !op.name.starts_with("func_v")) continue;
      const OpVersion* version = FindOpVersion(op.name);
      if (version == nullptr) Refuse(Code::kUnsupportedOp, Describe(op), " is not supported");
      functions.emplace_back(op, *version);
      const std::string_view name = attributes_.Text(functions.back()["sym_name"]);
      Require(ids_.emplace(name, ids_.size()).second, "two functions have the same name");
    }
    return functions;
  }

  static std::string Describe(const BytecodeOp& op) {
    const std::string_view name = op.name.substr(0, kLongestText);
    if (op.dialect == "vhlo") return DescribeUnknownOp(name);
    return Cat(op.dialect.substr(0, kLongestText), '.', name);
  }

  // The text under `key` in a dictionary, or nothing.
  std::string TextIn(int64_t dictionary, std::string_view key) {
    const std::optional<int64_t> found = attributes_.Find(dictionary, key);
    return found ? std::string(attributes_.Text(*found).substr(0, kLongestText)) : "";
  }

  std::optional<int64_t> EntryIn(std::optional<int64_t> dictionary, std::string_view key) {
    return dictionary ? attributes_.Find(*dictionary, key) : std::nullopt;
  }

  std::optional<AttributeValue> ValueIn(std::optional<int64_t> dictionary, std::string_view key) {
    const std::optional<int64_t> found = EntryIn(dictionary, key);
    return found ? attributes_.ValueAt(*found) : std::nullopt;
  }

  Computation DecodeFunction(const KnownOp& function) {
    Require(function.source.regions.size() == 1, "a function has no body");
    Scope scope;
    DecodeRegion(function.source.regions[0], scope);
    List<Parameter>& parameters = scope.computation.parameters;
    const Ints notes = attributes_.Items(function["arg_attrs"]);
    Require(notes.size() <= parameters.size(), "a function describes arguments that it lacks");
    for (int64_t i = 0; i < notes.size(); ++i) {
      parameters[i].size_name = TextIn(notes[i], "jax.global_constant");
    }
    return std::move(scope.computation);
  }

  // Older releases of JAX give the path in the result without the word.
  void NameResults(const KnownOp& main) {
    for (const int64_t note : attributes_.Items(main["res_attrs"])) {
      if (!attributes_.Find(note, "jax.result_info")) return;
      const std::string path = TextIn(note, "jax.result_info");
      program_.result_names.push_back(path.starts_with("result") ? path : "result" + path);
    }
  }

  Instruction Named(std::string_view opcode, Shape shape, Ints operands = {}) {
    work_ += 1 + shape.leaves.size();
    Require(work_ <= limits::kNodes, Code::kOverLimit, "it is larger than the limit of ",
            limits::kNodes, " instructions and results");
    return {.name = Cat(opcode, '.', instruction_count_++),
            .opcode = std::string(opcode),
            .shape = std::move(shape),
            .operands = std::move(operands)};
  }

  void AddParameter(Scope& scope, int64_t value, const Shape& shape, std::string_view name = "") {
    const int64_t position = scope.Add(Named("parameter", shape));
    scope.computation.instructions[position].source_name = name;
    scope.position_of_value[value] = position;
    scope.computation.parameters.push_back({position, std::string(name)});
  }

  // NOLINTBEGIN(misc-no-recursion): as deep as regions nest, which the bytecode's reader limits.

  // A region that uses an outer constant gets a copy of it, so that it is known there too.
  int64_t PositionOf(int64_t value, Scope& scope) {
    const auto found = scope.position_of_value.find(value);
    if (found != scope.position_of_value.end()) return found->second;
    Require(scope.outer != nullptr, "a function uses a value from outside");
    const int64_t outer_position = PositionOf(value, *scope.outer);
    const Instruction& outer = scope.outer->computation[outer_position];
    if (outer.opcode == "constant") {
      Instruction copy = Named("constant", outer.shape);
      copy.attributes = outer.attributes;
      return scope.position_of_value[value] = scope.Add(std::move(copy));
    }
    scope.captures->push_back(value);
    AddParameter(scope, value, outer.shape);
    return scope.position_of_value[value];
  }

  Ints PositionsOf(const Ints& values, Scope& scope) {
    return values.Map([&](int64_t value) { return PositionOf(value, scope); });
  }

  void DecodeRegion(const Region& region, Scope& scope) {
    for (const Argument& argument : region.arguments) {
      AddParameter(scope, argument.value, types_.ShapeAt(argument.type),
                   argument.location ? attributes_.NameOfLocation(*argument.location) : "");
    }
    if (scope.outer != nullptr) AddCaptures(scope);
    Require(!region.ops.empty() && region.ops.back().name == "return_v1",
            "a region does not end with its results");
    for (int64_t i = 0; i + 1 < region.ops.size(); ++i) DecodeOp(region.ops[i], scope);
    const Ints results = PositionsOf(region.ops.back().operands, scope);
    if (results.size() == 1) {
      scope.computation.root = results[0];
      return;
    }
    Shape tuple = {.is_tuple = true};
    for (const int64_t position : results) {
      const List<ArrayType>& leaves = scope.computation[position].shape.leaves;
      Require(tuple.leaves.size() <= limits::kNodes, Code::kOverLimit, "it has too many results");
      tuple.leaves += leaves;
      tuple.leaves_per_element.push_back(leaves.size());
    }
    scope.computation.root = scope.Add(Named("tuple", std::move(tuple), results));
  }

  // Gives a region parameters for what its sibling regions capture.
  void AddCaptures(Scope& scope) {
    for (const int64_t value : *scope.captures) {
      if (scope.position_of_value.contains(value)) continue;
      const int64_t outer_position = PositionOf(value, *scope.outer);
      AddParameter(scope, value, scope.outer->computation[outer_position].shape);
    }
  }

  void DecodeRegions(const BytecodeOp& op, Instruction& instruction, Scope& outer) {
    Ints captures;
    List<Scope> scopes(op.regions.size(), {.outer = &outer, .captures = &captures});
    for (int64_t i = 0; i < scopes.size(); ++i) DecodeRegion(op.regions[i], scopes[i]);
    for (Scope& scope : scopes) {
      AddCaptures(scope);
      instruction.callees.push_back(next_id_);
      program_.computations[next_id_++] = std::move(scope.computation);
    }
    instruction.operands += PositionsOf(captures, outer);
    if (instruction.opcode == "while") {
      // HLO has the body first.
      std::ranges::reverse(instruction.callees);
    } else if (instruction.opcode != "case" && !captures.empty()) {
      instruction.opcode += " whose function reads values from outside";
    }
  }

  void DecodeOp(const BytecodeOp& op, Scope& scope) {
    const Ints operands = PositionsOf(op.operands, scope);
    if (IsShardingHint(op)) {
      scope.position_of_value[op.first_result] = operands[0];
      return;
    }
    const OpVersion* version = op.dialect == "vhlo" ? FindOpVersion(op.name) : nullptr;
    Instruction instruction = Named(version != nullptr ? version->opcode : Describe(op),
                                    types_.ShapeOfResults(op.result_types), operands);
    instruction.source_name = attributes_.NameOfLocation(op.location);
    if (version != nullptr) {
      DecodeAttributes({op, *version}, instruction);
      // A composite's regions are for those who know it; its decomposition stands without them.
      if (version->name != "composite") DecodeRegions(op, instruction, scope);
    }
    const int64_t position = scope.Add(std::move(instruction));
    if (op.result_types.size() == 1) {
      scope.position_of_value[op.first_result] = position;
      return;
    }
    for (int64_t i = 0; i < op.result_types.size(); ++i) {
      Instruction element =
          Named("get-tuple-element", types_.ShapeAt(op.result_types[i]), {position});
      element.attributes = {{"index", i}};
      scope.position_of_value[op.first_result + i] = scope.Add(std::move(element));
    }
  }
  // NOLINTEND(misc-no-recursion)

  void DecodeAttributes(const KnownOp& op, Instruction& instruction) {
    for (int64_t i = 0; i < op.properties.size(); ++i) {
      const std::string_view name = op.version.properties[i].attribute;
      std::optional<AttributeValue> value =
          name.empty() ? std::nullopt : attributes_.ValueAt(op.properties[i]);
      if (!value) continue;
      // HLO has a list even for the one axis of a concatenation or a sort.
      const auto* axis = std::get_if<int64_t>(&*value);
      if (name == "dimensions" && axis != nullptr) value = Ints{*axis};
      instruction.attributes.push_back({name, *std::move(value)});
    }
    MakeComputed(instruction, op.version.computed);
    const std::string_view name = op.version.name;
    if (name == "constant") {
      instruction.attributes = {{"value", List<Literal>{attributes_.LiteralAt(op["value"])}}};
    } else if (name == "call") {
      instruction.callees = {FunctionId(op["callee"])};
    } else if (name == "composite") {
      if (!DecodeAsFunction(attributes_.Text(op["name"]), op["composite_attributes"],
                            instruction)) {
        instruction.callees = {FunctionId(op["decomposition"])};
      }
    } else if (name == "custom_call") {
      DecodeCustomCall(op, instruction);
    }
  }

  int64_t FunctionId(int64_t name) const {
    const auto found = ids_.find(attributes_.Text(name));
    Require(found != ids_.end(), "it calls a function that it lacks");
    return found->second;
  }

  // Returns false for a function that has no instruction.
  bool DecodeAsFunction(std::string_view name, std::optional<int64_t> dictionary,
                        Instruction& instruction) {
    const std::string_view opcode = OpcodeOfFunction(name);
    const List<ArrayType>& results = instruction.shape.leaves;
    if (opcode.empty() || instruction.operands.size() != 1 || results.empty() ||
        results[0].is_complex) {
      return false;
    }
    if (opcode == "topk") {
      instruction.attributes = {{"k", ValueIn(dictionary, "k").value_or("")},
                                {"largest", ValueIn(dictionary, "largest").value_or(int64_t{1})}};
    }
    instruction.opcode = opcode;
    return true;
  }

  // JAX writes a custom call where StableHLO has no op that takes free sizes.
  void DecodeCustomCall(const KnownOp& op, Instruction& instruction) {
    const std::string_view target =
        attributes_.Text(op["call_target_name"]).substr(0, kLongestText);
    const std::optional<int64_t> extra = op.source.dictionary;
    if (DecodeAsFunction(target, EntryIn(extra, "mhlo.attributes"), instruction)) return;
    if (target == "stablehlo.dynamic_top_k") {
      instruction.opcode = "topk";
      instruction.attributes = {{"largest", int64_t{1}}};
      MakeComputed(instruction, {"k"});
    } else if (target == "stablehlo.dynamic_reduce_window") {
      instruction.opcode = "reduce-window";
      instruction.callees = {FunctionId(attributes_.Items(op["called_computations"])[0])};
      MakeComputed(instruction, {"window_dimensions", "window_strides", "base_dilations",
                                 "window_dilations", "padding"});
    } else {
      instruction.call_target = target;
      if (target == kShapeAssertion && extra) {
        instruction.attributes = {{"error_message", TextIn(*extra, "error_message")}};
      } else if (target == "ApproxTopK") {
        instruction.callees = {FunctionId(attributes_.Items(op["called_computations"])[0])};
        instruction.attributes = {
            {"reduction_dim",
             ValueIn(EntryIn(extra, "mhlo.backend_config"), "reduction_dim").value_or("")}};
      }
    }
  }

  const Bytecode& file_;
  TypeTable types_;
  AttributeTable attributes_;
  Program program_;
  std::map<std::string_view, int64_t> ids_;
  int64_t next_id_ = 0, instruction_count_ = 0, work_ = 0;
};

}  // namespace

Program DecodeModule(const Bytes& bytecode, const List<std::string>& platforms) {
  Program program;
  try {
    program = Decoder(ReadBytecode(bytecode)).Decode();
  } catch (const Refusal& refusal) {
    if (refusal.diagnostic().code != Code::kCannotConvert) throw;
    Refuse(Code::kDamagedFile,
           "the StableHLO bytecode is damaged or truncated: ", refusal.diagnostic());
  }
  ChoosePlatform(program.computations[program.entry_id], platforms);
  CountInInt64(program);
  return program;
}

}  // namespace liteconv::xla::stablehlo
