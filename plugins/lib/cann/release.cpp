#include "cann/release.h"

#include <algorithm>

#include "util/text.h"

namespace kiln::cann {
namespace {

Version version_of(const std::string& name, const Value& place) {
  if (const std::optional<Version> version = read_version(name)) return *version;
  place.fail("'" + name + "' is no release of CANN; write one such as 8.5");
}

Version version_of(const Value* release) {
  return version_of(release->key(), *release);
}

}  // namespace

Release::Release(const Value& profile_values, const Toolkit& toolkit) {
  for (const Value& release : profile_values.at("releases").fields()) known_.push_back(&release);
  if (known_.empty()) profile_values["releases"].fail("'releases' must not be empty");
  std::sort(known_.begin(), known_.end(), [](auto a, auto b) { return version_of(a) < version_of(b); });

  const std::optional<Version> version = read_version(toolkit.version());
  for (std::size_t position = 0; position < known_.size(); ++position) {
    if (version == version_of(known_[position])) {
      position_ = position;
      return;
    }
    // An unknown release may already have the folders of the next. With no version, it is the newest that has
    // them.
    const Value& own_folder = (*known_[position])["new_folder"];
    const bool has_folder = own_folder && toolkit.has_host_folder(own_folder.text());
    const bool follows =
        version ? *version > version_of(known_[position]) : !own_folder && position_ + 1 == position;
    if (has_folder || follows) position_ = position;
  }
  note_ = version > version_of(known_.back())
              ? "it is newer than any release that kiln knows, so it is treated as CANN " + name()
              : "kiln does not know this release, so it is treated as CANN " + name();
}

std::vector<std::string> Release::names_so_far() const {
  std::vector<std::string> names;
  for (std::size_t position = 0; position <= position_; ++position) names.push_back(known_[position]->key());
  return names;
}

const Value& Release::value_in(std::size_t position, std::string_view key) const {
  while (position > 0 && !(*known_[position])[key]) --position;
  return (*known_[position])[key];
}

std::optional<std::string> Release::missing(const Value& first) const {
  if (!first) return std::nullopt;
  const auto has_it = [&](std::size_t position) {
    return boost::contains(first.text(), ".")
               ? version_of(known_[position]) >= version_of(first.text(), first)
               : value_in(position, "generation").number() >= first.number();
  };
  if (has_it(position_)) return std::nullopt;
  std::vector<std::string> names;
  for (std::size_t position = known_.size() - 1; has_it(position); --position)
    names.push_back(known_[position]->key());
  if (names.size() < 2) return "CANN " + (names.empty() ? first.text() : names[0]);
  const std::string oldest = names.back();
  names.pop_back();
  return "CANN " + boost::join(names, ", ") + " or " + oldest;
}

}  // namespace kiln::cann
