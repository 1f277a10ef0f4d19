// The content of a file. A large one is mapped, so that what has been parsed need not stay in memory.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace reprokit {

class FileBytes {
 public:
  FileBytes(std::string bytes) : copy_(std::move(bytes)) {}
  FileBytes(const char* bytes) : copy_(bytes) {}
  // As readFile. A mapped file must not be truncated while this lives; replacing it is fine.
  static FileBytes read(const std::string& path);
  // For what is no text: the file is mapped whatever its size.
  static FileBytes map(const std::string& path);

  // A zero follows the last byte, unless it comes from `map`.
  std::string_view view() const { return mapping_ ? std::string_view(mapping_.get(), mappedBytes_) : copy_; }
  // Gives the memory of the first bytes back, if they can be read again from the file when they are needed.
  void pageOut(size_t bytes) const;

 private:
  std::string copy_;
  std::shared_ptr<char> mapping_;
  size_t mappedBytes_ = 0;
};

}  // namespace reprokit
