#include "triton/launch.h"

#include <algorithm>
#include <cstring>

#include "formats/kernels/kernel_code.h"
#include "formats/limits.h"
#include "formats/paste/clean.h"
#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"
#include "support/text.h"
#include "text/text_stream.h"

namespace reprokit::triton {
namespace {

constexpr int kLaunchVersion = 1;
constexpr Triple kLargestGrid{(int64_t{1} << 31) - 1, 65535, 65535};
constexpr int64_t kLargestStorage = int64_t{1} << 40;
constexpr int64_t kLargestGivenStorage = int64_t{16} << 30;

// From the tensor's first byte to past its last; nothing if that is out of all proportion.
std::optional<int64_t> bytesSpanned(const LaunchArgument& tensor) {
  if (tensor.strides.size() != tensor.type.shape.size()) return std::nullopt;
  if (std::ranges::any_of(tensor.type.shape, [](int64_t size) { return size < 0; })) return std::nullopt;
  if (std::ranges::count(tensor.type.shape, 0) > 0) return 0;
  double last = 0;
  for (size_t axis = 0; axis < tensor.strides.size(); ++axis) {
    if (tensor.strides[axis] < 0) return std::nullopt;
    last += static_cast<double>(tensor.type.shape[axis] - 1) * static_cast<double>(tensor.strides[axis]);
  }
  const double bytes = (last + 1) * byteWidth(tensor.type.dtype);
  return bytes <= kLargestStorage ? std::optional(static_cast<int64_t>(bytes)) : std::nullopt;
}

Triple checkedGrid(const Dims& sizes, const Location& location) {
  Triple grid{1, 1, 1};
  if (sizes.empty() || sizes.size() > grid.size())
    throw InputError(location, "a grid has one to three sizes, not {}", sizes.size());
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] < 1 || sizes[axis] > kLargestGrid[axis])
      throw InputError(location, "axis {} of a grid takes from 1 to {} programs, not {}", axis,
                       kLargestGrid[axis], sizes[axis]);
    grid[axis] = sizes[axis];
  }
  return grid;
}

bool readsProgramId(const ttir::Region& region, size_t axis) {
  for (const ttir::Block& block : region)
    for (const ttir::Op& op : block.ops)
      if ((op.name == "tt.get_program_id" && trim(op.text).starts_with("xyz"[axis])) ||
          std::ranges::any_of(op.regions, [&](const auto& inner) { return readsProgramId(inner, axis); }))
        return true;
  return false;
}

Triple parseGrid(std::string_view text, const ttir::Module& module) {
  Dims sizes;
  for (const std::string_view size : split(text, ',')) {
    if (!parseInt(trim(size))) throw InputError({}, "--grid takes sizes such as 64,2, not '{}'", text);
    sizes.push_back(*parseInt(trim(size)));
  }
  const Triple grid = checkedGrid(sizes, {});
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    const bool isRead = std::ranges::any_of(
        module.functions, [&](const ttir::Function& each) { return readsProgramId(each.body, axis); });
    if (isRead && axis >= sizes.size())
      throw InputError(module.functions[0].location,
                       "this kernel reads program_id({}), but --grid has only {}", axis,
                       countOf(std::ssize(sizes), "size"));
    if (!isRead && grid[axis] > 1)
      throw InputError(module.functions[0].location,
                       "this kernel never reads program_id({}), but --grid has {} programs on that axis",
                       axis, grid[axis]);
  }
  return grid;
}

Dims integersIn(const Json& list) {
  Dims integers;
  for (const Json& item : list.items()) integers.push_back(item.asInt());
  return integers;
}

LaunchArgument argumentFrom(const Json& json, const std::vector<Storage>& storages) {
  LaunchArgument argument{.name = json.at("name").asString()};
  if (const Json* value = json.find("value")) {
    if (!value->is(Json::Kind::Double))
      argument.integer = value->is(Json::Kind::Bool) ? int64_t{value->asBool()} : value->asInt();
    argument.real = value->is(Json::Kind::Double) ? value->asDouble() : static_cast<double>(argument.integer);
    return argument;
  }
  const std::optional<DType> dtype = findDType(&DTypeInfo::torchName, json.at("dtype").asString());
  if (!dtype) throw UnsupportedError(json.location(), "dtype {} is not known", json.at("dtype").asString());
  argument.type = {*dtype, integersIn(json.at("shape"))};
  argument.strides = integersIn(json.at("strides"));
  argument.byteOffset = json.at("byte_offset").asInt();
  const int64_t storage = json.at("storage").asInt();
  const std::optional<int64_t> span = bytesSpanned(argument);
  if (span == 0) argument.byteOffset = 0;
  if (storage < 0 || storage >= std::ssize(storages) || !span || argument.byteOffset < 0 ||
      argument.byteOffset > storages[storage].bytes - *span)
    throw InputError(json.location(), "this tensor does not lie within a storage");
  argument.storage = static_cast<int>(storage);
  return argument;
}

std::optional<FileBytes> contentsAt(const std::string& path, int64_t bytes) {
  if (!isRegularFile(path)) return std::nullopt;
  FileBytes contents = FileBytes::map(path);
  if (std::ssize(contents.view()) != bytes)
    throw InputError(Location::inFile(path), "it has {} bytes, and should have {}", contents.view().size(),
                     bytes);
  return contents;
}

std::shared_ptr<const ttir::Module> readRecordedModule(const std::string& path) {
  return parsePrintedModule(text::toUtf8(FileBytes::read(path), Location::inFile(path)), path);
}

FileBytes scattered(const Tensor& values, const LaunchArgument& tensor, int64_t bytes) {
  if (tensor.strides == contiguousStrides(tensor.type.shape)) return std::string(values.bytes());
  if (bytes > kLargestGivenStorage)
    throw InputError({}, "with values, {} may span at most {}", tensor.name,
                     formatBytes(kLargestGivenStorage));
  std::string storage(bytes, '\0');
  const int width = byteWidth(values.dtype());
  const Dims offsets = tensor.byteOffsets();
  for (size_t i = 0; i < offsets.size(); ++i)
    std::memcpy(&storage[offsets[i]], values.data() + i * width, width);
  return storage;
}

void addTensor(Launch& launch, LaunchArgument& argument, const Type& type, const Tensor& values) {
  argument.type = type.isTensor() ? type.tensor : values.type();
  if (values.defined() && values.type() != argument.type)
    throw InputError({}, "{} is {} in --inputs, and {} in --input-shapes", argument.name, values.type().str(),
                     argument.type.str());
  argument.strides = type.details().strides.value_or(contiguousStrides(argument.type.shape));
  const std::optional<int64_t> bytes = bytesSpanned(argument);
  if (!bytes)
    throw InputError({}, "{} needs a number for each size, and may span at most {}", argument.name,
                     formatBytes(kLargestStorage));
  argument.storage = static_cast<int>(launch.storages.size());
  launch.storages.push_back({*bytes});
  if (values.defined()) launch.storages.back().before = scattered(values, argument, *bytes);
}

}  // namespace

Dims LaunchArgument::byteOffsets() const {
  Dims offsets = stridedOffsets(type.shape, strides);
  for (int64_t& offset : offsets) offset = byteOffset + offset * byteWidth(type.dtype);
  return offsets;
}

Dims stridedOffsets(std::span<const int64_t> shape, std::span<const int64_t> strides) {
  Dims offsets{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Dims finer;
    for (const int64_t offset : offsets)
      for (int64_t i = 0; i < shape[axis]; ++i) finer.push_back(offset + i * strides[axis]);
    offsets = std::move(finer);
  }
  return offsets;
}

bool Launch::hasAllValues() const {
  return std::ranges::all_of(storages, [](const Storage& storage) { return storage.before.has_value(); });
}

void checkArguments(const Launch& launch) {
  const ttir::Function& kernel = launch.module->functions[0];
  const std::vector<std::string>& declarations = kernel.body[0].declarations;
  if (declarations.size() != launch.arguments.size())
    throw InputError(kernel.location, "this kernel has {}, and the launch gives {}",
                     countOf(std::ssize(declarations), "parameter"), launch.arguments.size());
  for (size_t i = 0; i < declarations.size(); ++i) {
    const std::optional<ttir::ValueType> type = ttir::parseType(declarations[i]);
    const LaunchArgument& argument = launch.arguments[i];
    if (!type)
      throw UnsupportedError(kernel.location, "parameter {} has a type that is not supported", argument.name);
    if (type->isPointer != argument.isTensor())
      throw InputError(kernel.location, "parameter {} ({}) takes a {}", i, argument.name,
                       type->isPointer ? "tensor" : "number");
    if (argument.isTensor() && byteWidth(type->dtype) != byteWidth(argument.type.dtype))
      throw InputError(kernel.location, "parameter {} ({}) points to {}, not {}", i, argument.name,
                       nameOf(type->dtype), nameOf(argument.type.dtype));
  }
}

bool isRecordedLaunch(const std::string& path) { return isRegularFile(path + "/launch.json"); }

Launch readRecordedLaunch(const std::string& folder) {
  const std::string path = folder + "/launch.json";
  const Json json = Json::parse(readFile(path), Location::inFile(path, 1, 1));
  if (json.at("version").asInt() != kLaunchVersion)
    throw InputError(json.location(), "this launch is of version {}, and this reprokit reads version {}",
                     json.at("version").asInt(), kLaunchVersion);
  Launch launch{.module = readRecordedModule(folder + "/kernel.ttir"),
                .grid = checkedGrid(integersIn(json.at("grid")), json.at("grid").location()),
                .warps = std::clamp<int64_t>(json.at("warps").asInt(), 1, 64)};
  const bool hasResults = json.at("state").asString() == "done";
  for (const Json& size : json.at("storages").items()) {
    if (size.asInt() < 0 || size.asInt() > kLargestStorage)
      throw InputError(size.location(), "a storage has at most {}", formatBytes(kLargestStorage));
    const std::string stem = fmt::format("{}/{}", folder, launch.storages.size());
    Storage& storage = launch.storages.emplace_back(size.asInt(), contentsAt(stem + ".before", size.asInt()));
    // The recorder leaves out what has not changed.
    if (hasResults && storage.before)
      storage.after = contentsAt(stem + ".after", storage.bytes).value_or(*storage.before);
  }
  for (const Json& argument : json.at("arguments").items())
    if (argument.find("constant") == nullptr)
      launch.arguments.push_back(argumentFrom(argument, launch.storages));
  checkArguments(launch);
  return launch;
}

Launch describeLaunch(std::shared_ptr<const ttir::Module> module, std::string_view grid,
                      const std::vector<Type>& types, const std::vector<Tensor>& values) {
  Launch launch{.module = std::move(module)};
  const ttir::Function& kernel = launch.module->functions[0];
  const ttir::Block& entry = kernel.body[0];
  launch.grid = parseGrid(grid, *launch.module);
  if (const size_t given = std::max(types.size(), values.size()); given != entry.arguments.size())
    throw InputError(kernel.location, "this kernel has {}, and --input-shapes and --inputs give {}: {}",
                     countOf(std::ssize(entry.arguments), "parameter"), given,
                     join(entry.arguments, ", ", [&](ttir::ValueId id) { return kernel.valueNames[id]; }));
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    LaunchArgument& argument = launch.arguments.emplace_back(kernel.valueNames[entry.arguments[i]]);
    const Type type = i < types.size() ? types[i] : Type();
    const Tensor given = i < values.size() ? values[i] : Tensor();
    const ttir::ValueType declared = ttir::parseType(entry.declarations[i]).value_or(ttir::ValueType());
    if (const std::optional<double> value = type.details().value) {
      argument.real = *value;
      if (!isFloat(declared.dtype) && (type.kind == Type::Kind::Float || std::abs(*value) > 0x1p53))
        throw InputError(kernel.location, "parameter {} ({}) cannot be {}", i, argument.name, *value);
      if (!isFloat(declared.dtype)) argument.integer = static_cast<int64_t>(*value);
      if (!declared.isPointer && !isFloat(declared.dtype) &&
          wrapTo(declared.dtype, argument.integer) != argument.integer)
        throw InputError(kernel.location, "parameter {} ({}) is an {}, which cannot hold {}", i,
                         argument.name, nameOf(declared.dtype), argument.integer);
    } else if (given.defined() && given.elements() == 1 && !declared.isPointer) {
      argument.real = given.real(0);
      if (!isFloat(given.dtype())) argument.integer = given.integer(0);
    } else if (type.isTensor() || given.defined()) {
      addTensor(launch, argument, type, given);
    } else {
      throw InputError(kernel.location, "parameter {} ({}) is given neither a type nor a value", i,
                       argument.name);
    }
  }
  checkArguments(launch);
  return launch;
}

std::shared_ptr<const ttir::Module> parsePrintedModule(FileBytes ir, const std::string& fileName) {
  const SourceText source(std::move(ir), fileName);
  const std::optional<size_t> offset = findTritonFunction(source.text(), 0);
  if (!offset) throw InputError(Location::inFile(fileName), "found no Triton kernel here");
  return std::make_shared<ttir::Module>(ttir::parseModule(source, *offset));
}

std::shared_ptr<const ttir::Module> readModuleAt(const Location& start) {
  const std::string path = start.file.str();
  FileBytes content = FileBytes::read(path);
  const int64_t limit = std::min(kMaxTextBytes, expansionLimit(content.view().size()));
  content = text::toUtf8(text::decompress(std::move(content), limit, start), start);
  const paste::CleanText cleaned = paste::clean(std::move(content), path);
  const std::string_view text = cleaned.source.text();
  for (size_t from = 0; const std::optional<size_t> offset = findTritonFunction(text, from);) {
    if (start.line == 0 || cleaned.source.locate(*offset).line == start.line)
      return std::make_shared<ttir::Module>(ttir::parseModule(cleaned.source, *offset));
    from = std::min(text.find('\n', *offset), text.size());
  }
  throw InputError(start, "found no Triton kernel here");
}

}  // namespace reprokit::triton
