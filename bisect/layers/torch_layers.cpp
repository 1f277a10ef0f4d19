// The ablation that PyTorch's maintainers ask for: eager, Dynamo alone, AOTAutograd, Inductor, CUDA graphs.
#include <algorithm>

#include "bisect/layers/ablation.h"
#include "bisect/layers/flex_functions.h"
#include "bisect/layers/inductor_kernels.h"
#include "bisect/layers/kernels.h"
#include "frameworks/switches.h"
#include "support/regex.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

const std::vector<std::string> kDynamoSettings = {
    "torch._dynamo.config.capture_scalar_outputs = True",
    "torch._dynamo.config.capture_dynamic_output_shape_ops = True",
    "torch._dynamo.config.automatic_dynamic_shapes = False",
};
const std::vector<std::string> kAotSettings = {
    "torch._functorch.config.donated_buffer = False",
    "torch._functorch.config.view_replay_for_aliased_outputs = False",
    "torch._dynamo.config.automatic_dynamic_shapes = False",
};
// Beside frameworks::inductorSwitches. These concern the whole call, or how it rounds.
const std::vector<std::string> kInductorSettings = {
    "torch._inductor.config.emulate_precision_casts = True",
    "torch._inductor.config.eager_numerics.division_rounding = True",
    "torch._inductor.config.triton.mix_order_reduction = False",
    "torch._dynamo.config.automatic_dynamic_shapes = False",
};
const std::vector<std::string> kRecompileSettings = {
    "torch._dynamo.config.allow_unspec_int_on_nn_module = True",
    "torch._dynamo.config.force_parameter_static_shapes = False",
    "torch._dynamo.config.force_nn_module_property_static_shapes = False",
};

Change passing(const std::string& keyword, const Json& value, std::string_view function = "torch.compile") {
  const std::string python =
      value.is(Json::Kind::Bool) ? (value.asBool() ? "True" : "False") : value.dump(false);
  return editing(fmt::format("Pass {}={} to {}", keyword, python, function), "options",
                 Json::object({{keyword, value}}));
}

Change uncompiled() {
  Change change = editing("Do not compile this function", "uncompiled", true);
  change.edit.set("on_cpu_only", true);
  return change;
}

class TorchAblation {
 public:
  explicit TorchAblation(Ablation& ablation) : ablation_(ablation), verdict_(ablation.verdict()) {}

  void run() {
    if (blameUnsoundKernel(ablation_) || failsUncompiled() || blameCustomOp()) return;
    const std::string& by = how("by").asString();
    if (by == "export") return blameExport();
    if (by == "package") return blamePackage();
    if ((by == "lazy" || how("backend") == "openxla") && blameLazyTensors()) return;
    if (by == "compile") blameCompiler();
  }

  void mendRecompiles() {
    if (trySettings(kRecompileSettings) || ablation_.tryCure(passing("dynamic", true))) return;
    tryDisablingFunctions();
  }

 private:
  const Json& how(std::string_view key) const { return ablation_.site().how.at(key); }
  bool isAboutValues() const { return ablation_.failure().kind == FailureKind::Accuracy; }

  bool failsUncompiled() {
    const char* what = "Without compiling";
    // It is the reference.
    if (isAboutValues()) verdict_.tried.push_back({what, "passes"});
    const Outcome outcome = isAboutValues() ? Outcome() : ablation_.attempt(what, uncompiled());
    // A compiler's internal error is its own, even on a program that is wrong as well.
    const Json* raised = ablation_.failure().hints.find("error");
    const bool isInternal =
        raised != nullptr && job::RaisedError::from(*raised).qualifiedType.starts_with("torch._inductor.");
    if (verdict_.replayed) verdict_.replayed->failsUncompiled = !outcome.passes();
    if (outcome.passes() || (isInternal && !outcome.shows(ablation_.failure()))) return false;
    const Json* described = outcome.failure.hints.find("error");
    const job::RaisedError error =
        described != nullptr ? job::RaisedError::from(*described) : job::RaisedError();
    // With fake tensors, Dynamo wraps and rewords an op's own complaint.
    const bool isSameMistake = !error.usersFrames.empty() && error.usersFrames.back() == verdict_.where &&
                               !isOutOfMemory(error) &&
                               (ablation_.failure().message.starts_with(error.type) ||
                                contains(ablation_.failure().message, "TorchRuntimeError") ||
                                contains(ablation_.failure().message, "Observed exception"));
    if (outcome.status != Outcome::Status::Fails) {
      ablation_.blame(Layer::Unknown, "The call could not be replayed without compiling.");
    } else if (!isSameMistake && !outcome.shows(ablation_.failure())) {
      ablation_.blame(
          Layer::Unknown,
          "The call also fails without compiling, but in another way, so the two cannot be compared.");
    } else if (described == nullptr || contains(error.message, "INTERNAL ASSERT") ||
               contains(error.message, "CUDA error") || contains(error.raisedIn, "/triton/")) {
      ablation_.blame(Layer::Unknown,
                      "The call fails in the same way without torch.compile, inside a kernel or a library.");
    } else {
      verdict_.message = outcome.failure.message;
      verdict_.mend = "Mend that line. Running without torch.compile gives a plainer traceback.";
      ablation_.blame(Layer::User, "The call fails at the same line without compiling.");
    }
    return true;
  }

  bool blameCustomOp() {
    const Json reply = ablation_.ask("custom_ops");
    const Json* found = reply.find("found");
    if (found == nullptr || found->isNull()) return false;
    // An op without a fake explains only an error that names it.
    const std::string& op = found->at("op").asString();
    const Json* error = ablation_.failure().hints.find("error");
    if (found->find("only_raises") != nullptr &&
        (error == nullptr || !contains(error->at("message").asString(), op.substr(op.rfind(':') + 1))))
      return false;
    verdict_.message = fmt::format("{} {}", op, found->at("fault").asString());
    verdict_.mend = found->at("mend").asString();
    verdict_.where = job::SourceLine::from(found->find("where"));
    ablation_.blame(Layer::User,
                    "A custom op does not do what it declares, and the compiler goes by the declaration.");
    return true;
  }

  void blameExport() {
    ablation_.blame(Layer::Dynamo, "The module runs, and torch.export cannot trace it as it is.");
    for (const bool strict : {false, true})
      if (ablation_.tryCure(passing("strict", strict, "torch.export.export"))) return;
    if (contains(ablation_.failure().message, "data-dependent"))
      verdict_.mend =
          "A branch on a tensor's value cannot be exported. Write it with torch.cond or torch.where.";
  }

  void blamePackage() {
    const Change exported = editing("Run the exported program without AOTInductor", "only_exported", true);
    if (ablation_.failsWith("Exported, without AOTInductor", exported)) return blameExport();
    if (isAboutValues() && ablation_.tryCure(editing("Make the inputs contiguous", "contiguous", true))) {
      verdict_.mend = "Call .contiguous() on the inputs, or export with an example that has their strides.";
      return ablation_.blame(Layer::User,
                             "A package takes its inputs to have the strides of the example that it was "
                             "exported with, and these do not.");
    }
    ablation_.blame(Layer::Inductor, "The exported program is right, and its package is not.");
    if (!tryInductorSettings()) ablation_.tryCure(exported);
  }

  bool blameLazyTensors() {
    if (how("by") != "lazy" &&
        ablation_.attempt("On torch_xla, without compiling", editing("", "uncompiled", true)).passes())
      return false;
    ablation_.blame(Layer::TorchXla, "The call is right on the CPU, and not on torch_xla's device.");
    const Json reply = ablation_.ask("lazy_op");
    const Json* stage = reply.find("stage");
    const bool crashedInOp = reply.find("signal") != nullptr && stage->asString().starts_with('{');
    const Json op = crashedInOp           ? Json::parse(stage->asString(), {})
                    : reply.find("found") ? reply.at("found")
                                          : Json();
    if (op.isNull()) return true;
    if (auto line = job::SourceLine::from(op.find("where"))) verdict_.where = std::move(line);
    const std::string& name = op.at("op").asString();
    Change onCpu = editing(fmt::format("Run {} on the CPU: move its inputs there, and its result back{}",
                                       name, how("by") == "lazy" ? "" : ", without torch.compile"),
                           "on_cpu", name);
    if (!op.at("built_in").asBool()) onCpu.publicText = "Run one op on the CPU";
    onCpu.edit.set("uncompiled", true);
    ablation_.tryCure(onCpu);
    return true;
  }

  // The first of the lower backends that shows the same failure, or else "". Nothing if one cannot be tried.
  std::optional<std::string> lowestFailingBackend() {
    for (const char* backend : {"eager", "aot_eager"}) {
      if (how("backend") == backend) return backend;
      const Outcome outcome =
          ablation_.attempt(fmt::format(R"(backend="{}")", backend), passing("backend", backend));
      if (outcome.shows(ablation_.failure())) return backend;
      if (!outcome.passes() && outcome.status != Outcome::Status::Fails) return std::nullopt;
    }
    return "";
  }

  // The user's code may take another way when it sees that it is being compiled.
  bool blameOwnBranch() {
    Change change = uncompiled();
    change.edit.set("seems_compiled", true);
    const Outcome outcome = ablation_.outcomeWith(change);
    auto asker = job::SourceLine::from(outcome.failure.hints.find("asks_if_compiled"));
    if (!asker || !outcome.shows(ablation_.failure())) return false;
    verdict_.tried.push_back({"Without compiling, but with is_compiling() true", "fails"});
    verdict_.where = std::move(asker);
    verdict_.mend = "Have the branch for is_compiling() compute what the other one does.";
    ablation_.blame(Layer::User,
                    "The call fails without compiling too, once it is told that it is being compiled.");
    return true;
  }

  void blameCompiler() {
    const std::optional<std::string> backend = lowestFailingBackend();
    if (!backend) {
      ablation_.blame(Layer::Unknown,
                      "The call is right without compiling, and could not be tried with a lower backend.");
    } else if (backend == "eager") {
      if (blameOwnBranch()) return;
      ablation_.blame(Layer::Dynamo, "The call is right without compiling, and fails with Dynamo alone.");
      if (!trySettings(kDynamoSettings) && !tryAllowingGraphBreaks() && tryDisablingFunctions() &&
          isAboutValues())
        verdict_.where = verdict_.workaround->line;
    } else if (backend == "aot_eager") {
      ablation_.blame(
          Layer::Aot,
          "The failure does not show with Dynamo alone, and does once AOTAutograd traces the call.");
      findLine();
      if (!trySettings(kAotSettings) && !tryDisablingFunctions())
        ablation_.tryCure(passing("backend", "eager"));
    } else {
      blameBackend();
      if (!tryDisablingFunctions()) ablation_.tryCure(passing("backend", "aot_eager"));
    }
    ablation_.tryCure(uncompiled());
  }

  void blameBackend() {
    if (how("backend") == "openxla")
      return ablation_.blame(Layer::TorchXla, "The failure shows only with the openxla backend.");
    const char* plainMode = how("mode") == "max-autotune" ? "max-autotune-no-cudagraphs" : "default";
    if (how("cudagraphs").asBool() &&
        ablation_.tryCure(how("backend") == "cudagraphs" ? passing("backend", "aot_eager")
                                                         : passing("mode", plainMode)))
      return ablation_.blame(Layer::CudaGraphs, "The call is right when it is compiled without CUDA graphs.");
    if (how("backend") != "inductor")
      return ablation_.blame(Layer::Unknown,
                             "The call does not fail in this way with Dynamo and AOTAutograd, which leaves "
                             "the job's own backend.");
    const bool isTritons = contains(ablation_.failure().message, "PassManager::run failed") ||
                           contains(ablation_.failure().message, "PTXAS");
    if (!blameInductorsKernel(ablation_))
      ablation_.blame(
          isTritons ? Layer::Triton : Layer::Inductor,
          "The failure does not show with Dynamo and AOTAutograd, and does once Inductor compiles the call.");
    ablation_.ask("run", editing("", "record_graphs", true));
    verdict_.graphs = job::rankedGraphs(ablation_.replayer().folder());
    if (rewriteFlexFunctions(ablation_)) return;
    findLine();
    if (!tryInductorSettings() && verdict_.layer == Layer::Triton) tryTritonSwitches(ablation_);
    if (how("mode") != "default") ablation_.tryCure(passing("mode", "default"));
  }

  // An error that Dynamo raises has its line already.
  void findLine() {
    const Json* error = ablation_.failure().hints.find("error");
    if (error == nullptr || error->at("frames").items().empty()) ablation_.findLine();
  }

  bool trySettings(const std::vector<std::string>& assignments, std::vector<Change> changes = {}) {
    for (const std::string& assignment : assignments)
      changes.push_back(setting(
          fmt::format("import {}; {}", assignment.substr(0, assignment.find(".config.")), assignment)));
    if (changes.empty()) return false;
    // Releases differ in the settings that they have.
    Json statements = Json::array();
    for (const Change& change : changes) statements.push(change.python);
    const Json reply = ablation_.ask("known_settings", editing("", "statements", statements));
    const Json* known = reply.find("known");
    std::erase_if(changes, [&](const Change& change) {
      return known == nullptr || std::ranges::count(known->items(), Json(change.python)) == 0;
    });
    return ablation_.findCure("Settings", changes);
  }

  bool tryInductorSettings() {
    // These often break Triton's code. In a group, each would cost a search for the one that did.
    static const Regex kFragile("constant_and_index_propagation|use_post_grad_passes");
    const bool usesTriton = ablation_.site().onGpu || verdict_.graphsCall("triton_kernel_wrapper");
    std::vector<Change> changes;
    std::vector<Change> fragile;
    for (const frameworks::Switch& each :
         frameworks::inductorSwitches(ablation_.site().onGpu ? "cuda" : "cpu"))
      (usesTriton && RE2::PartialMatch(each.python, kFragile) ? fragile : changes)
          .push_back(setting(each.python));
    return trySettings(kInductorSettings, std::move(changes)) || trySettings({}, std::move(fragile));
  }

  bool tryAllowingGraphBreaks() {
    return how("fullgraph").asBool() && ablation_.tryCure(passing("fullgraph", false));
  }

  bool tryDisablingFunctions() {
    if (verdict_.workaround) return true;
    const Json reply = ablation_.ask("functions");
    std::vector<Change> changes;
    for (const Json& function :
         reply.find("functions") != nullptr ? reply.at("functions").items() : std::vector<Json>()) {
      Change& change = changes.emplace_back(
          editing(fmt::format("Put @torch.compiler.disable on {}", function.at("name").asString()), "disable",
                  function.at("key")));
      change.publicText = "Put @torch.compiler.disable on one function";
      change.line = job::SourceLine::from(function.find("where"));
    }
    // The function that holds the line is the likeliest.
    const auto distance = [&](const Change& change) {
      const bool isAbove = verdict_.where && change.line->file == verdict_.where->file &&
                           change.line->line <= verdict_.where->line;
      return isAbove ? verdict_.where->line - change.line->line : INT64_MAX;
    };
    if (const auto nearest = std::ranges::min_element(changes, {}, distance);
        nearest != changes.end() && verdict_.where != ablation_.site().captured.back().caller)
      std::rotate(changes.begin(), nearest, nearest + 1);
    return ablation_.findCure("Not compiling one function", changes,
                              how("fullgraph").asBool() ? passing("fullgraph", false) : Change());
  }

  Ablation& ablation_;
  JobVerdict& verdict_;
};

}  // namespace

void ablateTorchCall(Ablation& ablation) { TorchAblation(ablation).run(); }

void mendRecompiles(Ablation& ablation) { TorchAblation(ablation).mendRecompiles(); }

}  // namespace reprokit::bisect
