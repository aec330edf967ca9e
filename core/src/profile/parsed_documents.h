#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "cache/store.h"
#include "kiln/value.h"

namespace kiln {

/// Remembers parsed YAML in the cache, by its text. Parsing the profiles would otherwise be the
/// largest part of a build with nothing to do. Thread-safe.
class ParsedDocuments {
 public:
  /// Until this is called, every file is parsed.
  void use(Store* store) { store_ = store; }

  /// As load_yaml.
  Value load(const std::string& file);
  /// Stores what was parsed. It is a separate step so that a bad project writes nothing.
  void save();

 private:
  Store* store_ = nullptr;
  std::mutex mutex_;
  std::vector<std::pair<Digest, std::string>> unsaved_;
};

}  // namespace kiln
