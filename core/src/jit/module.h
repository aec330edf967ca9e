#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "jit/records.h"
#include "kiln/jit.h"
#include "run/priority.h"
#include "support/fork.h"
#include "support/shared_library.h"

namespace kiln {

/// What a request was compiled to.
struct JitBinary {
  std::string bytes;
  std::optional<JitRecord> record;  ///< Nothing if it is not in the cache.
  std::string why_not_cached;       ///< Empty if the fault lies with the cache.
  std::vector<std::vector<std::string>> commands;
  bool cached = true;
};

struct Module::Data {
  /// Where `path` has written it. A cleaner may remove one, and its name must stay valid.
  struct Copies {
    std::mutex mutex;
    std::list<TemporaryFolder> folders;
    std::list<std::string> files;
  };

  JitBinary binary;
  std::optional<std::vector<std::string>> exports;  ///< Nothing if the binary is no shared library.
  std::shared_ptr<SharedLibrary> library;           ///< Null if it was only compiled.
  void* entry = nullptr;                            ///< Null if the request's entry is not exported.
  std::string temporary_root;
  PerProcess<Copies> copies;

  /// Null unless it is loaded and exports `name`.
  void* address_of(const std::string& name) const;
  /// Throws a link Error, which says what to do, unless `name` is exported.
  void require(const std::string& name) const;
};

using SharedModule = std::shared_ptr<const Module::Data>;

struct FoundModule {
  SharedModule module;
  bool cached = true;
};

/// Threads share an Error by copying it, since a thrown one is not theirs to keep.
using ModuleOutcome = std::variant<FoundModule, Error>;

/// One caller's wish for a module.
struct Demand {
  Cancellation cancellation;
  std::shared_ptr<Priority> priority = std::make_shared<Priority>();
};

}  // namespace kiln
