#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cann/toolkit.h"
#include "kiln/value.h"

namespace kiln::cann {

/// The one of a profile's `releases` that a toolkit is treated as. configs/socs/ascend-releases.yaml has
/// them.
class Release {
 public:
  /// `profile_values` must outlive this.
  Release(const Value& profile_values, const Toolkit& toolkit);

  /// Such as "8.5".
  const std::string& name() const { return known_[position_]->key(); }
  /// The names of the releases up to this one.
  std::vector<std::string> names_so_far() const;
  /// Why the toolkit's version is not the release's; empty if it is.
  const std::string& note() const { return note_; }

  /// What this release says of `key`, or else the last one before it that says anything.
  const Value& operator[](std::string_view key) const { return value_in(position_, key); }
  bool has(std::string_view key) const { return (*this)[key] && (*this)[key].boolean(); }

  /// If this release comes before `first`, those that do not, as in "CANN 9.1 or 9.0". A bare 8 or 9 is a
  /// generation.
  std::optional<std::string> missing(const Value& first) const;

 private:
  const Value& value_in(std::size_t position, std::string_view key) const;

  std::vector<const Value*> known_;  ///< The oldest first.
  std::size_t position_ = 0;
  std::string note_;
};

}  // namespace kiln::cann
