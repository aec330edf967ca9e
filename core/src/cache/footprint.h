#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/file_table.h"
#include "kiln/environment.h"
#include "support/roots.h"

namespace kiln {

/// All that a tool learnt of the disk. Each path is as the tool spelt it, and each list is sorted by folder.
struct Footprint {
  struct File {
    Path path;
    Digest digest;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.path, self.digest);
    }
  };

  /// A path of which only the kind counts.
  struct Probe {
    Path path;
    FileKind kind = FileKind::absent;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.path, self.kind);
    }
  };

  /// A path, and what `Disk::link_text` or `Disk::resolution` says of it.
  struct Link {
    Path path;
    std::string answer;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.path, self.answer);
    }
  };

  struct Listing {
    Path path;
    std::vector<std::string> own_names;  ///< Entries that the job itself makes, and that are left out.
    Digest digest;
    Digest modules;  ///< If set, only what Python could import from it counts.
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.path, self.own_names, self.digest, self.modules);
    }
  };

  /// A name that was looked for in the folders of PATH, which may be others next time.
  struct Program {
    std::string name;
    Digest matches;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.name, self.matches);
    }
  };

  std::vector<File> files;
  std::vector<Probe> probes;
  std::vector<Link> links;
  std::vector<Link> real_paths;
  std::vector<Listing> listings;
  std::vector<Program> programs;
  /// Headers with "#pragma once" that have the same text as another.
  std::vector<Path> twins;
  Digest aliases;  ///< See `Disk::aliases`.

  /// Roots, with their real folders, that the tool may have reached by a path which would not follow a move.
  std::vector<Path> fixed_places;
  /// Roots, with their folders, whose paths a compiler saw. Whether they got into the code is still to be
  /// shown.
  std::vector<Path> seen_places;
  std::string program_folder;  ///< As it was spelt, if that shows in the result.
  std::string program_home;    ///< That folder without links, unless the program is known not to look there.
  std::string gap;             ///< Why the rest may not be all; empty if it is.

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.files, self.probes, self.links, self.real_paths, self.listings, self.programs, self.twins,
       self.aliases, self.fixed_places, self.seen_places, self.program_folder, self.program_home, self.gap);
  }
};

/// The disk as one job sees it. Its answers are the same wherever the roots lie.
class Disk {
 public:
  Disk(FileTable& files, const Roots& roots, const Environment& environment,
       FileTable::Age age = FileTable::Age::this_run)
      : files(files), roots(roots), environment(environment), age(age) {}

  FileState look(const Path& path, FileTable::Depth depth = FileTable::Depth::contents) const;
  /// The roots without links.
  const Roots& real_roots() const;

  /// Empty for what is no link.
  std::string link_text(const Path& path) const;
  /// A real path in a form that follows the roots. It is empty if no link lies between `path` and its root.
  std::string resolution(const Path& path, const std::string& real) const;
  Digest listing(const Path& folder, const std::vector<std::string>& own_names) const;
  /// The folder that holds a program or the link to it, without links and in a form that follows the roots.
  std::string home_of(const std::string& program) const;
  Digest modules_in(const Path& folder) const;
  /// Of the real paths of all the programs of that name on PATH.
  Digest matches_on_path(const std::string& name) const;
  /// Of which of a footprint's paths are one file, and which of its twins GCC would take for one.
  Digest aliases(const Footprint& footprint) const;

  FileTable& files;
  const Roots& roots;
  const Environment& environment;
  const FileTable::Age age;

 private:
  mutable std::optional<Roots> real_roots_;
};

/// Whether Python could import a folder's entry.
bool is_python_module(const std::string& path);

/// Nothing if the blob is missing or damaged.
std::optional<Footprint> read_footprint(const Store& store, const Digest& blob);

/// The entries of PATH. An empty one is the working folder.
std::vector<std::string> path_folders(const Environment& environment);

/// The first way in which the disk differs from `footprint`, in words; nothing if it does not.
std::optional<std::string> first_change(const Footprint& footprint, const Disk& disk);

}  // namespace kiln
