#include "support/file_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "support/files.h"

namespace reprokit {

FileBytes FileBytes::read(const std::string& path) {
  constexpr size_t kSmallestMapped = size_t{8} << 20;
  std::error_code error;
  const size_t size = path == "-" ? 0 : std::filesystem::file_size(path, error);
  // A file that fills its last page has no zero behind it.
  if (error || size < kSmallestMapped || size % getpagesize() == 0) return readFile(path);
  return map(path);
}

FileBytes FileBytes::map(const std::string& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  const int descriptor = error ? -1 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return readFile(path);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (start == MAP_FAILED) return readFile(path);
  FileBytes bytes("");
  bytes.mapping_.reset(static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); });
  bytes.mappedBytes_ = size;
  return bytes;
}

void FileBytes::pageOut(size_t bytes) const {
  if (mapping_) madvise(mapping_.get(), std::min(bytes, mappedBytes_), MADV_DONTNEED);
}

}  // namespace reprokit
