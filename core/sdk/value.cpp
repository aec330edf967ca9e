#include "kiln/value.h"

#include <algorithm>
#include <charconv>

#include "sdk/made_once.h"

namespace kiln {

Value::Value(std::string text, Location where)
    : type_(Type::scalar), text_(std::move(text)), where_(std::move(where)) {}

Value Value::empty(Type type, Location where) {
  Value value;
  value.type_ = type;
  value.where_ = std::move(where);
  return value;
}

Value Value::list(std::vector<Value> items) {
  Value value = empty(Type::list);
  value.children_ = std::move(items);
  return value;
}

Value Value::map(std::initializer_list<std::pair<std::string, Value>> fields) {
  Value value = empty(Type::map);
  for (const auto& [name, field] : fields) value.set(name, field);
  return value;
}

const std::string& Value::text() const {
  if (type_ != Type::scalar) fail_type("a single value");
  return text_;
}

bool Value::boolean() const {
  for (const char* word : {"true", "yes", "on", "1"}) {
    if (same_key(text(), word)) return true;
  }
  for (const char* word : {"false", "no", "off", "0"}) {
    if (same_key(text(), word)) return false;
  }
  fail_type("true or false");
}

std::uint64_t Value::number() const {
  std::string_view digits = text();
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
  const bool hexadecimal = same_key(digits.substr(0, 2), "0x");
  if (hexadecimal) digits.remove_prefix(2);
  std::uint64_t result = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, result, hexadecimal ? 16 : 10);
  if (parsed.ec != std::errc() || parsed.ptr != end) fail_type("a whole number from 0 to 2^64 - 1");
  if (!hexadecimal && digits[0] == '0' && result > 7) {
    fail("'" + text_ + "' could be octal or decimal; write it without the leading zero");
  }
  return result;
}

std::size_t Value::choice(const std::vector<std::string_view>& choices) const {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (same_key(text(), choices[i])) return i;
  }
  fail("unknown " + (key_.empty() ? "value" : key_) + " '" + text_ + "'" + suggest(text_, choices));
}

Value::Range Value::items() const {
  if (type_ == Type::scalar || type_ == Type::map) return {this, this + 1};
  return {children_.data(), children_.data() + children_.size()};
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> result;
  for (const Value& item : items()) result.push_back(item.text());
  return result;
}

Value::Range Value::fields() const {
  if (type_ != Type::map && type_ != Type::null) fail_type("a map of 'name: value' pairs");
  return {children_.data(), children_.data() + children_.size()};
}

const Value& Value::operator[](std::string_view name) const {
  static MadeOnce<Value> absent;
  for (const Value& field : fields()) {
    if (same_key(field.key_, name)) return field;
  }
  return absent.get();
}

const Value& Value::at(std::string_view name) const {
  const Value& field = (*this)[name];
  if (!field) (field.key_.empty() ? *this : field).fail("'" + std::string(name) + "' is required");
  return field;
}

void Value::expect_keys(const std::vector<std::string_view>& names) const {
  for (const Value& field : fields()) {
    const auto is_this = [&](std::string_view name) { return same_key(name, field.key_); };
    if (std::none_of(names.begin(), names.end(), is_this)) {
      throw Error(ErrorKind::configuration, field.key_location_,
                  "unknown key '" + field.key_ + "'" + suggest(field.key_, names));
    }
    if (&(*this)[field.key_] != &field) {
      throw Error(ErrorKind::configuration, field.key_location_, "duplicate key '" + field.key_ + "'");
    }
  }
}

void Value::fail(const std::string& message) const {
  throw Error(ErrorKind::configuration, where_, message);
}

void Value::fail_type(std::string_view expected) const {
  std::string found = "nothing";
  if (type_ == Type::scalar) found = "'" + text_ + "'";
  if (type_ == Type::list) found = "a list";
  if (type_ == Type::map) found = "a map";
  fail("expected " + std::string(expected) + (key_.empty() ? "" : " for '" + key_ + "'") + ", found " +
       found);
}

void Value::push_back(Value item) {
  if (type_ == Type::null) type_ = Type::list;
  if (type_ != Type::list) fail_type("a list");
  children_.push_back(std::move(item));
}

void Value::set(std::string name, Value value, Location key_location) {
  if (type_ == Type::null) type_ = Type::map;
  if (type_ != Type::map) fail_type("a map");
  value.key_ = std::move(name);
  if (key_location.file) value.key_location_ = std::move(key_location);
  const auto old = std::find_if(children_.begin(), children_.end(),
                                [&](const Value& field) { return field.key_ == value.key_; });
  if (old == children_.end()) {
    children_.push_back(std::move(value));
  } else {
    *old = std::move(value);
  }
}

}  // namespace kiln
