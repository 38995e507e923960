#include "converter/tflite/platform_check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "converter/tflite/fields.h"
#include "converter/tflite/uses.h"
#include "passes/kernels/cpu_tail.h"
#include "passes/kernels/support.h"
#include "passes/kernels/versions.h"

namespace liteconv::tflite {
namespace {

// Gathers problems of one kind into one line, which names the first place.
class Lines {
 public:
  void Add(const fb::Tensor* place, const Message& problem, const Message& advice = Message()) {
    // What the target lacks is listed first.
    Line& line = lines_[{problem.settings().empty(), problem.Worded(nullptr)}];
    line.problem = Message(problem, advice.empty() ? Message() : Message(" (", advice, ')'));
    if (line.place.empty() && place != nullptr) line.place = Text(place->name());
    ++line.count;
  }

  List<Message> Finish() const {
    List<Message> all;
    for (const auto& [key, line] : lines_) {
      all.push_back(Message(line.problem, line.place.empty() ? "" : ", at " + Quote(line.place),
                            line.count > 1 ? Cat(" (", line.count, " in all)") : ""));
    }
    return all;
  }

 private:
  struct Line {
    Message problem;
    std::string place;
    int64_t count = 0;
  };

  std::map<std::pair<bool, std::string>, Line> lines_;
};

bool Miscomputes(const Gap& gap) { return gap.effect == Effect::kMiscomputes; }

// The builtin kernels of arithmetic, which also run what XNNPACK leaves, clamp to the finite range.
bool SeeksInfinity(Builtin code, const KernelUse& use) {
  return (code == Builtin::EQUAL || code == Builtin::NOT_EQUAL || code == Builtin::LESS) &&
         use.operands.Any(
             [](const TensorUse& each) { return std::isinf(each.number.value_or(0)); });
}

class Checker {
 public:
  Checker(const fb::Model& model, const BufferReader& read, const Platform& platform)
      : model_(model), read_(read), platform_(platform), runtime_(RuntimeOf(platform.target)) {}

  PlatformFindings Run() {
    for (const fb::SubGraph* subgraph : Items(model_.subgraphs())) {
      const OperatorUses uses(model_, *subgraph, read_);
      on_cpu_.clear();
      is_undelegated_ =
          platform_.cpu_tail && Text(subgraph->name()).starts_with(kUndelegatedPrefix);
      if (platform_.target == Target::kGpu && !is_undelegated_)
        RequireSizesKnownEarly(*subgraph, uses);
      for (const fb::Tensor* tensor : Items(subgraph->tensors())) CheckSizes(*tensor);
      for (const fb::Operator* op : Items(subgraph->operators())) CheckOperator(*op, uses);
    }
    return {violations_.Finish() + Remedies(), Notes()};
  }

 private:
  Setting target() const { return {Option::kTarget, std::string(runtime_.name)}; }

  void CheckSizes(const fb::Tensor& tensor) {
    if (runtime_.takes_dynamic_shapes || !Numbers(tensor.shape_signature()).Contains(-1)) return;
    violations_.Add(&tensor, Message(target(), " takes no dynamic size"),
                    Message("fix it with ", Option::kShapes));
  }

  // With one size that is only known while it runs, the GPU refuses the whole model.
  void RequireSizesKnownEarly(const fb::SubGraph& subgraph, const OperatorUses& uses) {
    for (const fb::Operator* op : Items(subgraph.operators())) {
      const KernelUse use = uses.Of(*op);
      const auto is_dynamic = [](const TensorUse& each) { return std::isinf(each.count()); };
      if (!use.results.Any(is_dynamic) || use.operands.Any(is_dynamic)) continue;
      violations_.Add(uses.TensorAt(op->outputs()->Get(0)),
                      Message(target(), " takes no size that depends on values",
                              platform_.cpu_tail ? ", not even in a tail" : ""));
      has_rejections_ |= !platform_.cpu_tail;
    }
  }

  void CheckOperator(const fb::Operator& op, const OperatorUses& uses) {
    const Builtin code = uses.CodeOf(op);
    std::string name = fb::EnumNameBuiltinOperator(code);
    if (name.empty()) name = Cat("builtin ", static_cast<int>(code));
    const fb::Tensor* place =
        Count(op.outputs()) > 0 ? uses.TensorAt(op.outputs()->Get(0)) : nullptr;
    const KernelSpec& spec = SpecOf(code);
    const KernelUse use = uses.Of(op);
    if (platform_.runtime) {
      CheckRelease(place, name, spec, use,
                   model_.operator_codes()->Get(op.opcode_index())->version());
    }
    if (is_undelegated_) return;
    ++operators_;
    // LiteRT-LM hands the GPU its weights in another way, which suits any table.
    if (platform_.is_litert_lm && code == Builtin::EMBEDDING_LOOKUP) return;
    if (SeeksInfinity(code, use)) clamped_infinities_.Add(place, Message(name));

    const List<Shortfall> shortfalls = Shortfalls(spec, use, name);
    for (const Shortfall& each : shortfalls) Report(place, each);
    if (platform_.cpu_tail) FollowTail(op, shortfalls);
    if (platform_.target != Target::kCpu) return;
    has_variables_ |= code == Builtin::UNIDIRECTIONAL_SEQUENCE_LSTM;
    if (!std::ranges::any_of(spec.gpu.gaps, [&](const Gap& gap) {
          return Miscomputes(gap) && gap.when->HoldsFor(use);
        }))
      return;
    for (const Shortfall& each : ShortfallsOf(kGpuRuntime, spec, use, name)) {
      if (each.effect == Effect::kMiscomputes) unsafe_on_gpu_.Add(place, Message(each.what));
    }
  }

  List<Shortfall> Shortfalls(const KernelSpec& spec, const KernelUse& use,
                             const std::string& name) const {
    if (!HasKernel(runtime_, spec)) return {{name}};
    const bool is_measured =
        !std::empty(spec.types) || !std::empty(spec.gpu.types) || !std::empty(spec.gpu.gaps);
    if (platform_.target == Target::kGpu && !is_measured) return {{name + " as far as is known"}};
    return ShortfallsOf(runtime_, spec, use, name);
  }

  void Report(const fb::Tensor* place, const Shortfall& shortfall) {
    const bool is_rejected = shortfall.effect == Effect::kRejects;
    if (is_rejected && platform_.cpu_tail) return tail_starts_.Add(place, Message(shortfall.what));
    has_rejections_ |= is_rejected;
    violations_.Add(place,
                    Message(target(), is_rejected ? " takes no " : " miscomputes ", shortfall.what),
                    shortfall.advice != nullptr ? shortfall.advice() : Message());
  }

  // The tail is what the GPU does not take, and all that depends on that.
  void FollowTail(const fb::Operator& op, const List<Shortfall>& shortfalls) {
    if (shortfalls.empty() &&
        !Numbers(op.inputs()).Any([&](int64_t index) { return on_cpu_.contains(index); })) {
      return;
    }
    ++tail_operators_;
    for (const int64_t index : Numbers(op.outputs())) on_cpu_.insert(index);
  }

  void CheckRelease(const fb::Tensor* place, const std::string& name, const KernelSpec& spec,
                    const KernelUse& use, int version) {
    const auto require = [&](const Release& first, const std::string& what) {
      if (first <= *platform_.runtime) return;
      violations_.Add(place, Message(what, " needs runtime ", first, ", not ", *platform_.runtime));
    };
    if (const std::optional<Release> first = FirstRelease(spec, version)) {
      require(*first, Cat(name, " version ", version));
    } else {
      violations_.Add(
          place, Message("it is not known which runtime ", name, " version ", version, " needs"));
    }
    if (const OldFault* fault = LastOldFault(spec, use)) {
      require(fault->mended_in, fault->when->Describe(name));
    }
  }

  // The options that may get round what the runtime rejects.
  List<Message> Remedies() const {
    if (!has_rejections_) return {};
    List<Message> remedies;
    const fb::SubGraph& main = *model_.subgraphs()->Get(0);
    const OperatorUses uses(model_, main, read_);
    for (const auto& [ends, option] :
         {std::pair(main.inputs(), Option::kInputTypes), {main.outputs(), Option::kOutputTypes}}) {
      for (const int64_t index : Numbers(ends)) {
        const fb::Tensor* end = uses.TensorAt(index);
        const std::optional<DType> dtype =
            end != nullptr ? FromTensorType(end->type()) : std::nullopt;
        if (option == Option::kInputTypes && dtype && platform_.target == Target::kGpu &&
            Numbers(end->shape_signature()).Contains(-1)) {
          remedies.push_back(Message(Quote(Text(end->name())),
                                     " has a free size, so try to fix it with ", Option::kShapes));
        }
        if (!dtype || IsQuantized(*end) || !Contains(runtime_.avoided_types, *dtype)) continue;
        remedies.push_back(Message(Quote(Text(end->name())), " is ",
                                   fb::EnumNameTensorType(end->type()), ", so try ",
                                   Setting{option, Text(end->name()) + "=int32"}));
      }
    }
    if (platform_.target == Target::kGpu) {
      remedies.push_back(
          Message(Option::kCpuTail, " keeps such ops, and those after them, on the CPU"));
    }
    return remedies;
  }

  List<Diagnostic> Notes() const {
    List<Diagnostic> notes;
    if (tail_operators_ > 0) {
      notes.push_back(Diagnostic::Of({Code::kLeftOnCpu, tail_operators_, " of ", operators_,
                                      " ops are a tail that needs the CPU, since the GPU takes no ",
                                      JoinMessages(tail_starts_.Finish(), "; no "),
                                      Advice("let the app use both accelerators")}));
    }
    for (const Message& line : unsafe_on_gpu_.Finish()) {
      notes.push_back(Diagnostic::Of(
          {Code::kUnsafeOnGpu, "the GPU would miscompute ", line,
           Advice("for an app that turns it on, convert with ", Setting{Option::kTarget, "gpu"})}));
    }
    for (const Message& line : clamped_infinities_.Finish()) {
      notes.push_back(Diagnostic::Of(
          {Code::kClampedInfinity,
           "without XNNPACK, sums, products and maxima turn infinity into the largest "
           "float, which a comparison with infinity then misses: ",
           line}));
    }
    if (has_variables_) {
      notes.push_back(Diagnostic::Of(
          {Code::kUnsafeOnGpu, "the fused LSTM loads in the interpreter, but not in CompiledModel",
           Advice("leave out ", Option::kRuntime, " for that")}));
    }
    return notes;
  }

  const fb::Model& model_;
  const BufferReader& read_;
  Platform platform_;
  const Runtime& runtime_;
  Lines violations_, tail_starts_, unsafe_on_gpu_, clamped_infinities_;
  // The tensors of the current subgraph that the tail computes.
  std::set<int64_t> on_cpu_;
  int64_t operators_ = 0;
  int64_t tail_operators_ = 0;
  bool is_undelegated_ = false;
  bool has_rejections_ = false;
  bool has_variables_ = false;
};

}  // namespace

List<Message> PlatformViolations(const Bytes& file, const Platform& platform) {
  // Past this size the tables come first, and the buffers are found by offset.
  const auto size =
      static_cast<size_t>(std::min<int64_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(file.data()), size, 64,
                                 UINT32_MAX);
  Require(fb::VerifyModelBuffer(verifier), "this .tflite file is damaged or truncated");
  const fb::Model& model = *fb::GetModel(file.data());
  const auto read = [&](uint32_t index) {
    const auto* data =
        index < Count(model.buffers()) ? model.buffers()->Get(index)->data() : nullptr;
    if (data == nullptr) return std::string();
    return std::string(
        data->begin(),
        data->begin() + std::min<int>(sizeof(double), static_cast<int>(data->size())));
  };
  return CheckTables(model, read, platform).violations;
}

PlatformFindings CheckTables(const fb::Model& model, const BufferReader& read,
                             const Platform& platform) {
  return Checker(model, read, platform).Run();
}

}  // namespace liteconv::tflite
