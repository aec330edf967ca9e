#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/error.h"

namespace kiln {

/// A piece of configuration (nothing, a scalar, a list or a map) that remembers where it was written.
/// An accessor that meets the wrong thing throws a configuration Error which names that place.
class KILN_API Value {
 public:
  enum class Type { null, scalar, list, map };

  Value() = default;
  Value(std::string text, Location where = {});
  Value(const char* text) : Value(std::string(text)) {}
  static Value empty(Type type, Location where = {});
  static Value list(std::vector<Value> items);
  static Value map(std::initializer_list<std::pair<std::string, Value>> fields);

  Type type() const { return type_; }
  explicit operator bool() const { return type_ != Type::null; }
  const Location& where() const { return where_; }
  /// The name of this value in the map that holds it.
  const std::string& key() const { return key_; }
  const Location& key_location() const { return key_location_; }

  const std::string& text() const;
  /// true, yes, on or 1, and their opposites, in any letter case.
  bool boolean() const;
  /// Decimal, or hexadecimal after 0x. A C++ suffix such as UL may follow.
  std::uint64_t number() const;
  /// The position of the text among `choices`, whatever its letter case.
  std::size_t choice(const std::vector<std::string_view>& choices) const;

  struct Range {
    const Value* first;
    const Value* last;
    const Value* begin() const { return first; }
    const Value* end() const { return last; }
    std::size_t size() const { return static_cast<std::size_t>(last - first); }
    bool empty() const { return first == last; }
    const Value& operator[](std::size_t index) const { return first[index]; }
  };
  /// A list's items. A lone value counts as a list of one, and nothing as an empty list.
  Range items() const;
  std::vector<std::string> texts() const;
  /// A map's values in the order written. Nothing counts as an empty map.
  Range fields() const;

  /// The field of that name, or a null Value. Letter case, and '-' for '_', make no difference.
  const Value& operator[](std::string_view name) const;
  /// A field that must be there.
  const Value& at(std::string_view name) const;
  /// Refuses every other key, and suggests the nearest of these.
  void expect_keys(const std::vector<std::string_view>& names) const;
  [[noreturn]] void fail(const std::string& message) const;

  void push_back(Value item);
  /// Adds a field, or replaces the one with exactly this name.
  void set(std::string name, Value value, Location key_location = {});

 private:
  [[noreturn]] void fail_type(std::string_view expected) const;

  Type type_ = Type::null;
  std::string text_;
  std::vector<Value> children_;
  std::string key_;
  Location where_;
  Location key_location_;
};

/// Whether two keys are the same but for letter case and '-' in place of '_'.
KILN_API bool same_key(std::string_view a, std::string_view b);

/// "; did you mean 'x'?" for the name nearest to `word`, or the list of names when none is near.
KILN_API std::string suggest(std::string_view word, const std::vector<std::string_view>& names);

}  // namespace kiln
