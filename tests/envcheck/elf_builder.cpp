#include "tests/envcheck/elf_builder.h"

#include <map>

#include "host/cuda/driver.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

// What `compile` binds before it makes a context.
constexpr std::string_view kRuntimeEntryPoints =
    "cuStreamCreate cuStreamSynchronize cuMemcpyDtoDAsync_v2 cuMemsetD32Async cuFuncSetAttribute "
    "cuModuleUnload cuEventCreate "
    "cuEventDestroy_v2 cuEventRecordWithFlags cuEventElapsedTime cuStreamBeginCapture_v2 cuStreamEndCapture "
    "cuGraphInstantiateWithFlags cuGraphLaunch cuGraphDestroy cuGraphExecDestroy";

// Equal texts share a file, so equal builds have equal commands.
std::string fileWith(const std::string& content, std::string_view suffix) {
  static const TemporaryDirectory folder;
  static std::map<std::string, std::string> files;
  const auto [entry, isNew] = files.emplace(content, folder / fmt::format("{}{}", files.size(), suffix));
  if (isNew) writeFileAtomically(entry->second, content);
  return entry->second;
}

std::string compile(const std::string& source, const std::string& soname,
                    const std::vector<std::string>& flags) {
  static std::map<std::string, std::string> built;
  std::vector<std::string> command{REPROKIT_C_COMPILER,   "-shared", "-fPIC", "-w", "-Wl,--no-as-needed",
                                   fileWith(source, ".c")};
  if (!soname.empty()) command.push_back("-Wl,-soname," + soname);
  command.insert(command.end(), flags.begin(), flags.end());
  const std::string key = join(command, " ");
  std::string& output = built[key];
  if (!output.empty()) return output;
  output = fileWith(key, ".so");
  command.insert(command.end(), {"-o", output});
  const ProcessResult result = runProcess({.command = command});
  REQUIRE_MESSAGE(result.succeeded(), result.errors);
  return output;
}

}  // namespace

std::string build(const Library& library) {
  std::string source = fmt::format("const char text[] = \"\\0\" \"{}\";\n", library.text);
  for (const std::string& name : library.defines) source += fmt::format("void {}(void) {{}}\n", name);
  for (const std::string& name : library.uses)
    source += fmt::format("void {0}(void); void* use{0} = {0};\n", name);
  std::vector<std::string> flags{"-nostdlib"};
  for (const Library& needed : library.needs) flags.push_back(build(needed));
  if (!library.rpath.empty()) flags.push_back("-Wl,--disable-new-dtags,-rpath," + library.rpath);
  if (!library.runpath.empty()) flags.push_back("-Wl,--enable-new-dtags,-rpath," + library.runpath);
  if (!library.version.empty())
    flags.push_back("-Wl,--version-script," + fileWith(library.version + " { global: *; };", ".map"));
  return compile(source, library.soname, flags);
}

std::string buildMockDriver(const std::string& soname, const std::string& macro) {
  std::string source = readFile("tests/envcheck/mock_driver.c");
  // Every other entry point that reprokit binds just succeeds.
  static const std::vector<std::string> kEntryPoints =
      cuda::bindDriver(*SharedLibrary::open("libc.so.6")).missingEntryPoints;
  for (const std::string& name : kEntryPoints)
    if (!contains(source, " " + name + "(")) source += fmt::format("int {}() {{ return 0; }}\n", name);
  for (const std::string_view name : split(kRuntimeEntryPoints, ' '))
    source += fmt::format("int {}() {{ return 0; }}\n", name);
  return compile(source, soname, {"-D" + macro});
}

}  // namespace reprokit::testing
