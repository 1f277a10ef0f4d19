// One launch of a Triton kernel: its IR, its grid, its arguments and the memory behind them.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/kernels/ttir.h"
#include "graph/type.h"
#include "support/file_bytes.h"

namespace reprokit::triton {

// A grid's sizes, or a program's place in it.
using Triple = std::array<int64_t, 3>;

// An allocation. Several tensors may be views of one.
struct Storage {
  int64_t bytes = 0;
  // Without it only the accesses are checked, and of those only the ones that do not depend on values.
  std::optional<FileBytes> before;
  // As the GPU left it.
  std::optional<FileBytes> after;
};

struct LaunchArgument {
  bool isTensor() const { return storage >= 0; }
  // Of its elements within the storage, in row-major order.
  Dims byteOffsets() const;

  std::string name;
  int storage = -1;
  TensorType type;
  // In elements.
  Dims strides;
  int64_t byteOffset = 0;
  // A scalar has both.
  int64_t integer = 0;
  double real = 0;
};

// Of each element, in row-major order.
Dims stridedOffsets(std::span<const int64_t> shape, std::span<const int64_t> strides);

struct Launch {
  bool hasAllValues() const;

  std::shared_ptr<const ttir::Module> module;
  Triple grid{1, 1, 1};
  int64_t warps = 4;
  // One for each parameter in the IR, which has none for a constexpr.
  std::vector<LaunchArgument> arguments;
  std::vector<Storage> storages;
};

// Throws InputError if they do not fit the kernel's parameters.
void checkArguments(const Launch& launch);

// Whether `path` is a folder that the recorder has written for a launch.
bool isRecordedLaunch(const std::string& path);
Launch readRecordedLaunch(const std::string& folder);

// `grid` is "8,2", `types` is as for --input-shapes, and `values` go by
// position. Throws InputError if they do not fit the kernel.
Launch describeLaunch(std::shared_ptr<const ttir::Module> module, std::string_view grid,
                      const std::vector<Type>& types, const std::vector<Tensor>& values);

// As Triton prints it. Unlike a pasted one it needs no cleaning, which takes longer than a small launch does.
std::shared_ptr<const ttir::Module> parsePrintedModule(FileBytes ir, const std::string& fileName);

// The module whose function starts at that line of a file; without a line, the first.
std::shared_ptr<const ttir::Module> readModuleAt(const Location& start);

}  // namespace reprokit::triton
