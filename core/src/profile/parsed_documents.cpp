#include "profile/parsed_documents.h"

#include "support/yaml.h"

namespace kiln {
namespace {

/// Raise it when the same text comes to be parsed differently.
constexpr std::string_view kParserVersion = "yaml 1\n";

void write_value(RecordWriter& writer, const Value& value) {
  writer(value.type(), value.where().line, value.where().column);
  if (value.type() == Value::Type::scalar) return writer(value.text());
  const Value::Range children = value.type() == Value::Type::map ? value.fields() : value.items();
  writer(children.size());
  for (const Value& child : children) {
    if (value.type() == Value::Type::map)
      writer(child.key(), child.key_location().line, child.key_location().column);
    write_value(writer, child);
  }
}

Value read_value(RecordReader& reader, const std::shared_ptr<const std::string>& file) {
  Value::Type type{};
  Location where{file};
  std::string text;
  reader(type, where.line, where.column);
  if (type == Value::Type::scalar) {
    reader(text);
    return {std::move(text), std::move(where)};
  }
  Value value = Value::empty(type, where);
  std::size_t count = 0;
  for (reader(count); count > 0; --count) {
    if (type == Value::Type::list) {
      value.push_back(read_value(reader, file));
      continue;
    }
    reader(text, where.line, where.column);
    value.set(text, read_value(reader, file), where);
  }
  return value;
}

}  // namespace

Value ParsedDocuments::load(const std::string& file) {
  const std::string text = read_yaml_text(file);
  if (store_ == nullptr) return parse_yaml(file, text);
  const Digest name = Digest::of(std::string(kParserVersion) + text);
  if (const auto bytes = store_->load<std::string>(Store::Area::identities, name)) {
    RecordReader reader(*bytes);
    return read_value(reader, std::make_shared<const std::string>(file));
  }
  Value document = parse_yaml(file, text);
  RecordWriter writer;
  write_value(writer, document);
  const std::lock_guard lock(mutex_);
  unsaved_.emplace_back(name, std::move(writer.bytes));
  return document;
}

void ParsedDocuments::save() {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, bytes] : unsaved_) store_->save(Store::Area::identities, name, bytes);
  unsaved_.clear();
}

}  // namespace kiln
