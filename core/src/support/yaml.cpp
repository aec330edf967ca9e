#include "support/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "support/file.h"
#include "support/fork.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::size_t kMaxFileSize = 4 << 20;
constexpr std::size_t kMaxValues = 500'000;
constexpr std::size_t kMaxExpandedText = 32 << 20;
constexpr std::size_t kMaxDepth = 64;
constexpr std::size_t kMaxKeys = 4096;

const Value* find_exactly(const Value& map, const std::string& key) {
  for (const Value& field : map.fields()) {
    if (field.key() == key) return &field;
  }
  return nullptr;
}

/// Builds a Value from the parser's events, and so can stop at a limit before memory is spent.
class Builder : public YAML::EventHandler {
 public:
  Builder(const std::string& file, std::string_view text)
      : file_(std::make_shared<const std::string>(file)), text_(text) {}

  Value take() { return document_ ? std::move(*document_) : Value::empty(Value::Type::null, {file_, 1, 1}); }
  Location locate(const YAML::Mark& mark) const { return {file_, mark.line + 1, mark.column + 1}; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // In a file about C++, NULL is the macro and not YAML's nothing.
    const std::string_view here = text_.substr(std::min(static_cast<std::size_t>(mark.pos), text_.size()), 5);
    const bool is_macro = starts_with(here, "NULL") && (here.size() == 4 || !is_identifier_char(here[4]));
    if (is_macro) return OnScalar(mark, {}, anchor, "NULL");
    finish({Value::empty(Value::Type::null, locate(mark)), Size{1, 0, 0}}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    if (text.find('\0') != std::string::npos) fail(locate(mark), "a value holds a NUL character");
    finish({Value(text, locate(mark)), Size{1, text.size(), 0}}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(locate(mark), "an alias refers to the value that holds it");
    spend(found->second.size, locate(mark));
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Type::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Type::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Size {
    std::size_t values = 0;
    std::size_t text = 0;
    std::size_t depth = 0;
  };
  struct Node {
    Value value;
    Size size;
  };
  struct Open {
    Node node;
    YAML::anchor_t anchor = 0;
    std::optional<Value> key;
    Value merges;  ///< What "<<" named.
  };

  [[noreturn]] static void fail(const Location& where, const std::string& message) {
    throw Error(ErrorKind::configuration, where, message);
  }

  void spend(const Size& size, const Location& where) {
    spent_.values += size.values;
    spent_.text += size.text;
    if (spent_.values > kMaxValues || spent_.text > kMaxExpandedText) {
      fail(where, "with its aliases expanded, the file is past the limit of " + std::to_string(kMaxValues) +
                      " values or " + format_size(kMaxExpandedText) + " of text");
    }
    if (open_.size() + size.depth > kMaxDepth) {
      fail(where, "nesting is past the limit of " + std::to_string(kMaxDepth) + " levels");
    }
  }

  void open(Value::Type type, const YAML::Mark& mark, YAML::anchor_t anchor) {
    const Size size{1, 0, 1};
    spend(size, locate(mark));
    open_.push_back({{Value::empty(type, locate(mark)), size}, anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    for (const Value& map : closed.merges.items()) {
      for (const Value& field : map.fields()) {
        if (find_exactly(closed.node.value, field.key()) == nullptr)
          add_field(closed.node.value, field.key(), field, {});
      }
    }
    remember(closed.node, closed.anchor);
    attach(std::move(closed.node));
  }

  void finish(Node leaf, YAML::anchor_t anchor) {
    spend(leaf.size, leaf.value.where());
    remember(leaf, anchor);
    attach(std::move(leaf));
  }

  void remember(const Node& node, YAML::anchor_t anchor) {
    if (anchor == YAML::NullAnchor) return;
    spend(node.size, node.value.where());
    anchors_[anchor] = node;
  }

  void attach(Node node) {
    if (open_.empty()) {
      if (node.value && document_)
        fail(node.value.where(), "a second YAML document; remove the '---' before it");
      if (node.value) document_ = std::move(node.value);
      return;
    }
    Open& parent = open_.back();
    Size& size = parent.node.size;
    size = {size.values + node.size.values, size.text + node.size.text,
            std::max(size.depth, node.size.depth + 1)};
    if (parent.node.value.type() == Value::Type::list)
      return parent.node.value.push_back(std::move(node.value));
    if (!parent.key) {
      parent.key = std::move(node.value);
      return;
    }
    const Value key = *std::exchange(parent.key, std::nullopt);
    if (key.text() == "<<") {
      for (const Value& map : node.value.items()) parent.merges.push_back(map);
    } else if (const Value* first = find_exactly(parent.node.value, key.text())) {
      fail(key.where(), "duplicate key '" + key.text() + "'; it is first given on line " +
                            std::to_string(first->key_location().line));
    } else {
      // The parser places a missing value at the next token, often on another line.
      if (!node.value) node.value = Value::empty(Value::Type::null, key.where());
      add_field(parent.node.value, key.text(), std::move(node.value), key.where());
    }
  }

  static void add_field(Value& map, const std::string& key, Value value, const Location& where) {
    if (map.fields().size() == kMaxKeys) {
      fail(value.where(), "a map is past the limit of " + std::to_string(kMaxKeys) + " keys");
    }
    map.set(key, std::move(value), where);
  }

  std::shared_ptr<const std::string> file_;
  std::string_view text_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::optional<Value> document_;
  Size spent_;
};

/// The parser's messages do not name these causes, and an editor does not show the first two.
std::string likely_cause(std::string_view text) {
  if (contains(text, "\xC2\xA0")) return "; the file has a no-break space where YAML wants a plain one";
  if (contains(text, "\n\t") || contains(text, " \t")) return "; indent with spaces, not tabs";
  if (contains(text, ", ${") || contains(text, "[${"))
    return "; between brackets, quote a word that has a ${variable}";
  return contains(text, "```") ? "; remove the ``` lines" : "";
}

}  // namespace

std::string read_yaml_text(const std::string& file) {
  if (!is_file(file)) {
    throw Error(
        ErrorKind::configuration,
        "cannot read " + file + ": " + (exists(file) ? "it is not a file" : "No such file or directory"));
  }
  if (size_of_file(file) > kMaxFileSize) {
    throw Error(ErrorKind::configuration, Location{std::make_shared<const std::string>(file)},
                "the file is past the limit of " + format_size(kMaxFileSize));
  }
  std::string text = read_file(file);
  // The parser knows LF and CRLF, but YAML allows a lone CR too.
  if (!contains(text, "\n")) std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

Value load_yaml(const std::string& file) {
  return parse_yaml(file, read_yaml_text(file));
}

Value parse_yaml(const std::string& file, const std::string& text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // The parser's positions leave it out.
  Builder builder(
      file, std::string_view(text).substr(starts_with(text, kByteOrderMark) ? kByteOrderMark.size() : 0));
  std::istringstream stream(text);
  try {
    const ForkGuard guard;  // The parser makes its tables on first use, under a lock.
    YAML::Parser parser(stream);
    // On some stray tokens the parser reports empty documents without end.
    constexpr int kMostDocuments = 8;
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMostDocuments) builder.take().fail("bad YAML: stray text after the document");
    }
  } catch (const YAML::Exception& error) {
    throw Error(ErrorKind::configuration, builder.locate(error.mark),
                "bad YAML: " + error.msg + likely_cause(text));
  }
  return builder.take();
}

void check_format(const Value& document, std::uint64_t newest) {
  const Value& format = document["format"];
  if (format && (format.number() == 0 || format.number() > newest)) {
    format.fail("this kiln reads formats up to " + std::to_string(newest) + ", not " + format.text() +
                "; a newer release may");
  }
}

Value merged(Value base, const Value& over) {
  if (base.type() != Value::Type::map || over.type() != Value::Type::map) return over;
  for (const Value& field : over.fields()) {
    const Value* old = find_exactly(base, field.key());
    base.set(field.key(), old == nullptr ? field : merged(*old, field));
  }
  return base;
}

}  // namespace kiln
