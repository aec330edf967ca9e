#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/file_table.h"
#include "kiln/environment.h"
#include "support/roots.h"

namespace kiln {

/// All that a tool read from the disk, and all that it may have looked for there.
struct Footprint {
  struct File {
    Path path;  ///< With no root and no slash, a program on PATH.
    Digest digest;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.path, self.digest);
    }
  };

  struct Subfolder {
    std::string name;
    Digest listing;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.name, self.listing);
    }
  };

  /// The look-ups in one folder. The order of folders is left out, so a new file counts even if shadowed.
  struct Search {
    Path folder;
    bool on_search_path = false;     ///< `searched_names` were looked for here.
    std::vector<std::string> names;  ///< And so were these.
    std::vector<std::string> found;
    /// While these listings stand, so does `found`; that spares a check of each name.
    std::vector<Subfolder> consulted;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.folder, self.on_search_path, self.names, self.found, self.consulted);
    }
  };

  std::vector<File> files;
  std::vector<std::string> searched_names;
  std::vector<Search> searches;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.files, self.searched_names, self.searches);
  }
};

/// The disk as one job sees it.
struct Disk {
  FileTable& files;
  const Roots& roots;
  const Environment& environment;

  FileState look(const Path& path, FileTable::Age age = FileTable::Age::this_run) const;
};

/// Fills in `search.found` and `search.consulted`. A precompiled form of a name is found too.
void perform(Footprint::Search& search, const std::vector<std::string>& searched_names, const Disk& disk,
             FileTable::Age age);

/// The first way in which the disk differs from `footprint`, in words; nothing if it does not.
std::optional<std::string> first_change(const Footprint& footprint, const Disk& disk,
                                        FileTable::Age listings = FileTable::Age::this_run);

}  // namespace kiln
