#include "frameworks/channel.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/interrupt.h"
#include "support/stopwatch.h"

namespace reprokit::frameworks {
namespace {

constexpr int kPollMilliseconds = 50;
constexpr double kExitGraceSeconds = 2;
constexpr off_t kErrorTailBytes = 4000;

}  // namespace

Channel::Channel(const ProcessOptions& process) : errorFile_(memfd_create("worker-errors", MFD_CLOEXEC)) {
  // A socket rather than pipes, since writing to it cannot raise SIGPIPE.
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  child_.emplace(process, ChildProcess::Streams{theirs.number(), theirs.number(), errorFile_.number()});
}

Channel::~Channel() {
  // The socket's end counts, not the child's: a launcher outlives its shell while it gives its node back.
  const auto endsWithin = [&](double seconds) {
    std::array<char, 1 << 12> unread;
    pollfd stream{socket_.number(), POLLIN, 0};
    for (const Stopwatch clock; clock.seconds() < seconds;)
      if (poll(&stream, 1, kPollMilliseconds) > 0 && recv(stream.fd, unread.data(), unread.size(), 0) <= 0)
        return true;
    return false;
  };
  hangUp();
  const bool hasEnded = endsWithin(kExitGraceSeconds / 4);
  if (!child_ || (hasEnded && child_->endsWithin(kExitGraceSeconds / 4))) return;
  child_->send(SIGTERM);
  endsWithin(kExitGraceSeconds);
}

void Channel::hangUp() const { shutdown(socket_.number(), SHUT_WR); }

bool Channel::waitFor(short events, double patience) const {
  for (const Stopwatch clock; patience == 0 || clock.seconds() < patience;) {
    InterruptGuard::throwIfInterrupted();
    pollfd stream{socket_.number(), events, 0};
    if (poll(&stream, 1, kPollMilliseconds) > 0) return true;
  }
  return false;
}

bool Channel::write(std::string_view bytes, double patience) {
  while (!bytes.empty()) {
    if (!waitFor(POLLOUT, patience)) return false;
    const ssize_t count = send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

bool Channel::receive(double patience) {
  if (!waitFor(POLLIN, patience)) return false;
  std::array<char, 1 << 16> chunk;
  iovec bytes{chunk.data(), chunk.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control;
  msghdr message{
      .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t count = recvmsg(socket_.number(), &message, MSG_CMSG_CLOEXEC);
  if (count > 0) received_.append(chunk.data(), count);
  if (const cmsghdr* sent = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
      sent != nullptr && sent->cmsg_type == SCM_RIGHTS && sent->cmsg_len >= CMSG_LEN(sizeof(int))) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(sent), sizeof number);
    sockets_.emplace_back(number);
  }
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<std::string> Channel::readLine(double patience) {
  while (received_.find('\n') == std::string::npos)
    if (!receive(patience)) return std::nullopt;
  std::optional<std::string> line = read(received_.find('\n') + 1, patience);
  line->pop_back();
  return line;
}

std::optional<std::string> Channel::read(size_t count, double patience) {
  while (received_.size() < count)
    if (!receive(patience)) return std::nullopt;
  std::string bytes = received_.substr(0, count);
  received_.erase(0, count);
  return bytes;
}

bool Channel::hasSaidOrEnded(std::string_view text) {
  for (pollfd stream{socket_.number(), POLLIN, 0}; received_.find(text) == std::string::npos;) {
    if (poll(&stream, 1, 0) <= 0) return false;
    if (!receive(0)) break;
  }
  return true;
}

std::string Channel::errors() const {
  struct stat status{};
  fstat(errorFile_.number(), &status);
  std::string text(std::min(status.st_size, kErrorTailBytes), '\0');
  const off_t start = status.st_size - static_cast<off_t>(text.size());
  text.resize(std::max<ssize_t>(pread(errorFile_.number(), text.data(), text.size(), start), 0));
  return text;
}

}  // namespace reprokit::frameworks
