// Both text forms are words separated by spaces: numbers, and strings in quotes. A list starts with its
// length. One function for each struct names its fields, for writing and for reading.

#include <iomanip>
#include <sstream>
#include <type_traits>

#include "cann/scan/discovery.h"

namespace kiln::cann {
namespace {

/// Raise this when the same source and options would give another result, so that cached ones lapse.
constexpr std::string_view kFormat = "kiln-discovery-4";

template <typename T, typename Struct>
using If = std::enable_if_t<std::is_same_v<std::remove_const_t<T>, Struct>>;

template <typename Visitor, typename T>
If<T, DeclaredType> fields(Visitor& visit, T& type) {
  visit(type.name, type.where);
}

template <typename Visitor, typename T>
If<T, TilingKey> fields(Visitor& visit, T& key) {
  visit(key.value, key.where, key.kernel_type, key.tiling_struct, key.deterministic, key.template_arguments,
        key.leader);
}

template <typename Visitor, typename T>
If<T, EntryParameter> fields(Visitor& visit, T& parameter) {
  visit(parameter.type, parameter.name);
}

template <typename Visitor, typename T>
If<T, DumpMarks> fields(Visitor& visit, T& marks) {
  visit(marks.prints, marks.asserts, marks.has_simt_code, marks.printf_bytes, marks.assert_bytes);
}

template <typename Visitor, typename T>
If<T, Discovery> fields(Visitor& visit, T& found) {
  visit(found.keys, found.default_kernel_types, found.default_tiling_struct, found.unassigned_structs,
        found.no_registered_tiling, found.deterministic, found.uses_kfc_server, found.uses_hard_sync,
        found.starts_early, found.dump, found.entry.parameters, found.entry.is_template,
        found.entry.is_extern_c, found.entry.where, found.entry.has_library_name);
}

class Writer {
 public:
  Writer() {
    out_.imbue(std::locale::classic());
    out_ << kFormat;
  }

  template <typename... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

  std::string text() const { return out_.str() + '\n'; }

 private:
  void write(const std::string& text) { out_ << ' ' << std::quoted(text); }
  void write(const Location& where) { (*this)(where.file ? *where.file : std::string(), where.line); }
  void write(const OperandType& operand) { (*this)(operand.dtype, operand.format); }

  template <typename T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }

  template <typename T>
  void write(const std::vector<T>& items) {
    write(items.size());
    for (const T& item : items) write(item);
  }

  template <typename Key, typename T>
  void write(const std::map<Key, T>& items) {
    write(items.size());
    for (const auto& [key, item] : items) (*this)(key, item);
  }

  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      out_ << ' ' << value;
    } else {
      fields(*this, value);
    }
  }

  std::ostringstream out_;
};

class Reader {
 public:
  explicit Reader(std::string_view text) : in_(std::string(text)) {
    in_.imbue(std::locale::classic());
    std::string format;
    in_ >> format;
    if (format != kFormat) in_.setstate(std::ios::failbit);
  }

  template <typename... T>
  void operator()(T&... values) {
    (read(values), ...);
    if (!in_) throw Error(ErrorKind::io, "a stored discovery result is damaged or of another version");
  }

 private:
  template <typename T>
  T next() {
    T value{};
    (*this)(value);
    return value;
  }

  void read(std::string& text) { in_ >> std::quoted(text); }

  void read(Location& where) {
    const auto file = next<std::string>();
    if (!file.empty()) where.file = std::make_shared<const std::string>(file);
    read(where.line);
  }

  template <typename T>
  void read(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }

  template <typename T>
  void read(std::vector<T>& items) {
    for (auto count = next<std::size_t>(); count != 0; --count) items.push_back(next<T>());
  }

  template <typename T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T>) {
      in_ >> value;
    } else {
      fields(*this, value);
    }
  }

  std::istringstream in_;
};

}  // namespace

std::string to_text(const ScanOptions& options) {
  Writer write;
  write(options.entry, options.skipped_paths, options.inputs, options.outputs, options.dtype_numbers,
        options.format_numbers, options.kernel_type_names, options.deterministic, options.declared_keys,
        options.template_values);
  return write.text();
}

std::string to_text(const Discovery& discovery) {
  Writer write;
  write(discovery);
  return write.text();
}

Discovery discovery_from_text(std::string_view text) {
  Discovery discovery;
  Reader read(text);
  read(discovery);
  return discovery;
}

}  // namespace kiln::cann
