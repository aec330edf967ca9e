#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "kiln/cancellation.h"
#include "support/file.h"

namespace kiln {

/// Output folders for builds whose result is read once. Equal requests get the same path, one after the
/// other, so even a result that embeds its folder, as under -g, is found in the cache. Thread-safe.
class Scratch {
 public:
  /// The sole use of a folder, which is removed afterwards.
  class Folder {
   public:
    Folder(Scratch& scratch, std::string_view request, const Cancellation& cancellation);
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    const std::string& path() const { return path_; }

   private:
    Scratch& scratch_;
    std::string path_;
  };

  explicit Scratch(std::string parent) : parent_(std::move(parent)) {}

 private:
  const std::string parent_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::optional<TemporaryFolder> root_;
  std::set<std::string> in_use_;
};

}  // namespace kiln
