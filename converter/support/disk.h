// What DiskFiles needs of a system. Paths are UTF-8. A refusal of a read gives the cause, and
// leaves naming the file to the caller.
#pragma once

#include <optional>

#include "converter/support/files.h"

namespace liteconv::disk {

struct Status {
  // Equal for all the names of one file.
  std::string identity;
  // Changes when the file is written to.
  std::string version;
  // A terminal or /dev/null holds nothing that could be lost.
  bool is_device = false;
};

// Absent if the file cannot be examined.
std::optional<Status> StatusOf(const std::string& path);
Files::Kind KindOf(const std::string& path);
std::vector<std::string> NamesIn(const std::string& folder);
std::string Resolve(const std::string& path);
// The name that the file has or will have, without links, "." or "..". Writing there lets a
// symbolic link go on pointing at the result.
std::string DestinationOf(const std::string& path);
bool IsStandardOutput(const std::string& path);

// Where the system maps files, a weight is read once: when it is written out.
Bytes Read(const std::string& path);
// A file that takes the place of `path`, or for a pipe or a device, one that is copied there.
// Neither a refusal nor a kill leaves anything behind, and an older file stays until Commit().
std::unique_ptr<Output> Create(const std::string& path);
// Where there is a disk, a draft is a file too, since it may be larger than memory.
Bytes Draft(const std::function<void(Output&)>& write);

}  // namespace liteconv::disk
