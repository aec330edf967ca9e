#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "kiln/cancellation.h"
#include "support/file.h"
#include "support/fork.h"

namespace kiln {

/// Output folders for builds whose result is read once. Equal requests get the same path, one after the
/// other, so even a result that embeds its folder, as under -g, is found in the cache. Thread-safe.
class Scratch {
  struct State {
    std::mutex mutex;
    std::condition_variable released;
    std::optional<TemporaryFolder> root;
    std::set<std::string> in_use;
  };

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
    State& state_;
    std::string path_;
  };

  /// `environment` outlives this.
  explicit Scratch(const Environment& environment) : environment_(environment) {}

 private:
  const Environment& environment_;
  PerProcess<State> state_;
};

}  // namespace kiln
