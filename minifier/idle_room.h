// How many checks this machine can run at once without taking from other work.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace reprokit::minifier {

struct IdleRoom {
  int cores = 1;
  int64_t memoryBytes = 0;
};

// Watches the cores that this process may use for a moment.
IdleRoom measureIdleRoom();

// How many of `cores` were idle between two readings of /proc/stat.
int idleCoresBetween(std::string_view before, std::string_view after, const std::vector<int>& cores);

// At least 1.
int jobsThatFit(const IdleRoom& room, int64_t inputBytes);

}  // namespace reprokit::minifier
