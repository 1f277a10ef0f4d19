#include "bisect/layers/verdict.h"

#include <algorithm>
#include <array>

#include "support/files.h"
#include "support/text.h"

namespace reprokit::bisect {

std::string_view nameOf(Trouble kind) {
  constexpr std::array kNames{"none", "error", "crash", "hang", "accuracy", "nan", "recompile"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view nameOf(Layer layer) {
  constexpr std::array kNames{"none",     "unknown", "user",       "machine", "dynamo", "aot",
                              "inductor", "triton",  "cudagraphs", "trace",   "xla",    "torch_xla"};
  return kNames.at(static_cast<size_t>(layer));
}

bool JobVerdict::callsForGraphRepro() const {
  if (kind == Trouble::Recompile || (replayed && replayed->site->framework == "triton")) return false;
  // These run the user's own functions, which only a program can hold under other names.
  if (replayed && layer != Layer::Unknown &&
      (graphsCall("flex_attention") || graphsCall("triton_kernel_wrapper")))
    return false;
  // What AOTAutograd gets wrong is already in the graphs that it makes, and their eager run shows it too.
  if (layer == Layer::Aot) return kind == Trouble::Error;
  return layer == Layer::Unknown || layer == Layer::Inductor || layer == Layer::Triton || layer == Layer::Xla;
}

bool JobVerdict::graphsCall(std::string_view op) const {
  return std::ranges::any_of(graphs, [&](const job::RecordedGraph& graph) {
    return contains(readFileIfPresent(graph.path).value_or(""), fmt::format("higher_order.{}", op));
  });
}

Json JobVerdict::toJson() const {
  const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json way;
  if (workaround) way = Json::object({{"text", workaround->text}});
  if (workaround && !workaround->python.empty()) way.set("python", workaround->python);
  if (workaround && !workaround->xlaFlags.empty())
    way.set("env", Json::object({{"XLA_FLAGS", trim(xlaFlags + " " + workaround->xlaFlags)}}));
  Json attempts = Json::array();
  for (const Attempt& attempt : tried)
    attempts.push(Json::object({{"what", attempt.what}, {"outcome", attempt.outcome}}));
  return Json::object(
      {{"kind", nameOf(kind)},
       {"layer", nameOf(layer)},
       {"reason", reason},
       {"message", orNull(message)},
       {"where", where ? Json::object({{"file", where->file}, {"line", where->line}}) : Json()},
       {"call", orNull(call)},
       {"mend", orNull(mend)},
       {"details", orNull(details)},
       {"workaround", way},
       {"tried", attempts},
       {"caveats", Json::arrayOf(caveats)}});
}

}  // namespace reprokit::bisect
