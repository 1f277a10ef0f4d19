// A long-lived child process that we talk to over its standard input and output.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/child_process.h"

namespace reprokit::frameworks {

// Every call that waits throws Interrupted after Ctrl-C.
class Channel {
 public:
  explicit Channel(const ProcessOptions& process);
  // To a process that another channel's child has forked.
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  // Ends the child's input, gives it a moment to clean up, and kills what is left of it.
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // Ends the child's input early, so that several can clean up side by side.
  void hangUp() const;

  // These fail when the child has gone, or has done nothing for `patience` seconds; 0 means no limit.
  bool write(std::string_view bytes, double patience);
  std::optional<std::string> readLine(double patience);
  std::optional<std::string> read(size_t count, double patience);

  // Whether `text` is among what has not been read yet, or the child has gone. It does not wait.
  bool hasSaidOrEnded(std::string_view text);

  // The sockets that the child has sent along with what has been read.
  std::vector<Descriptor> takeSockets() { return std::exchange(sockets_, {}); }

  // The end of what the child has written to its standard error.
  std::string errors() const;

 private:
  bool waitFor(short events, double patience) const;
  bool receive(double patience);

  Descriptor socket_;
  Descriptor errorFile_;
  std::optional<ChildProcess> child_;
  std::string received_;
  std::vector<Descriptor> sockets_;
};

}  // namespace reprokit::frameworks
