#include "job/captured_launches.h"

#include <algorithm>

#include "support/files.h"
#include "support/paths.h"
#include "support/regex.h"

namespace reprokit::job {

CapturedLaunch readLaunch(const std::string& folder) {
  using enum CapturedLaunch::State;
  const std::string path = folder + "/launch.json";
  const Json json = Json::parse(readFile(path), Location::inFile(path));
  const std::string& state = json.at("state").asString();
  const Json& grid = json.at("grid");
  CapturedLaunch launch{.folder = absolutePath(folder),
                        .kernel = json.at("name").asString(),
                        .number = json.at("number").asInt(),
                        .warps = json.at("warps").asInt(),
                        .target = json.at("target"),
                        .state = state == "started"   ? Started
                                 : state == "raised"  ? Raised
                                 : state == "faulted" ? Faulted
                                                      : Ran,
                        .isEmpty = !grid.isNull() && std::ranges::count(grid.items(), Json(0)) > 0,
                        .definition = *SourceLine::from(&json.at("source").at("definitions").items().at(0)),
                        .caller = SourceLine::from(json.find("caller"))};
  for (size_t axis = 0; !grid.isNull() && axis < std::min<size_t>(grid.items().size(), 3); ++axis)
    launch.grid.push_back(grid.items()[axis].asInt());
  const std::string& text = json.at("source").at("definitions").items().at(0).at("text").asString();
  for (const Json& argument : json.at("arguments").items()) {
    const std::string& name = argument.at("name").asString();
    const Json* value = argument.find("value");
    if (value != nullptr && value->is(Json::Kind::Int) &&
        RE2::PartialMatch(text, RE2(R"(\b)" + RE2::QuoteMeta(name) + R"(\s*:[^,)]*constexpr)")))
      launch.constants.emplace_back(name, value->asInt());
  }
  if (const Json* error = json.find("error")) launch.error = RaisedError::from(*error);
  return launch;
}

std::vector<CapturedLaunch> readLaunches(const JobProcess& process) {
  std::vector<CapturedLaunch> launches;
  for (const std::string& path : matchPaths(process.records, "launches/*/launch.json")) {
    try {
      launches.push_back(readLaunch(parentOf(path)));
    } catch (const InputError&) {
      continue;
    }
  }
  return launches;
}

}  // namespace reprokit::job
