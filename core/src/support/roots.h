#pragma once

#include <array>
#include <string>
#include <string_view>

#include "kiln/job.h"

namespace kiln {

/// The folders that the roots stand for while a job runs.
class Roots {
 public:
  static constexpr std::array<Root, 4> kMovable = {Root::project, Root::toolkit, Root::work, Root::checkout};

  /// `folder` is absolute, or empty to leave the root unbound.
  void bind(Root root, std::string folder);
  const std::string& operator[](Root root) const { return folders_[static_cast<std::size_t>(root)]; }

  std::string absolute(const Path& path) const;
  /// As a tool that runs in the project folder is given it.
  std::string spell(const Path& path) const;

  /// The Path that a tool means by `spelled`. An absolute path never becomes a project path,
  /// because it would not follow the project when that moves.
  Path parse(std::string_view spelled) const;
  /// The Path of a file that the user named. One inside the project is made relative.
  Path locate(std::string_view name) const;

  /// `text` with a placeholder for each root's folder, and the reverse.
  std::string abstract(std::string_view text) const;
  std::string concrete(std::string_view text) const;

 private:
  /// The innermost root whose folder starts `text`, and does not end in the middle of a name.
  Root innermost(std::string_view text, bool with_project) const;
  Path below(Root root, std::string_view absolute) const;

  std::array<std::string, kMovable.size() + 1> folders_;
};

/// The whole word that a tool receives.
std::string spell(const Arg& arg, const Roots& roots);

}  // namespace kiln
