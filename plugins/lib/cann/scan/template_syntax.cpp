#include "cann/scan/template_syntax.h"

#include <algorithm>
#include <unordered_set>

#include "kiln/toolchain.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

using Kind = TemplateParameter::Kind;
using Values = std::vector<std::uint64_t>;

constexpr std::string_view kPrefix = "ASCENDC_TPL_";
constexpr std::uint64_t kInputBias = 100'000'000;
constexpr std::uint64_t kOutputBias = 900'000'000;
enum UintMode : std::uint64_t { kRanges, kList, kRangesThenList };

struct Form {
  std::string_view word;
  Kind kind;
  int width;  ///< 0 if the declaration gives it.
};

constexpr Form kForms[] = {{"BOOL", Kind::boolean, 1},      {"DTYPE", Kind::dtype, 8},
                           {"DATATYPE", Kind::datatype, 8}, {"FORMAT", Kind::format, 8},
                           {"UINT", Kind::uint, 0},         {"SHARED_KERNEL_TYPE", Kind::kernel_type, 8}};

/// `@@ASCENDC_TPL_title@@ = {body}`, or `@@{body}` with an empty title.
struct Marker {
  const Token* start;
  std::string title;
  TokenRange body;
};

bool starts_marker(const Token* at) {
  return at->is("@") && at[1].is("@");
}

/// The form of a title such as "UINT_DECL_N", and its parameter's name.
std::pair<const Form*, std::string> split_title(const std::string& title, std::string_view use) {
  for (const Form& form : kForms) {
    std::string_view name = title;
    if (remove_prefix(name, form.word) && remove_prefix(name, use)) return {&form, std::string(name)};
  }
  return {nullptr, ""};
}

class TemplateReader {
 public:
  TemplateReader(Pass& pass, const ScanOptions& options) : pass_(pass), options_(options) {}

  std::optional<TemplateDeclaration> read(bool entry_is_template) {
    std::optional<Marker> declaration;
    std::optional<Marker> selections;
    const Token* end = pass_.tokens.end();
    for (const Token* at = pass_.tokens.begin(); at != end; ++at) {
      if (!pass_.is_own(*at) || !starts_marker(at)) continue;
      const Marker marker = read_marker({at, end});
      if (!declaration && boost::starts_with(marker.title, "ARGS_DECL_")) declaration = marker;
      if (!selections && marker.title == "LISTS") selections = marker;
      at = marker.body.last;
    }
    if (declaration && selections) return read(*declaration, *selections);
    if (entry_is_template && declaration)
      fail(*declaration, "the source has no ASCENDC_TPL_SEL to go with it");
    if (entry_is_template && selections)
      fail(*selections, "the source has no ASCENDC_TPL_ARGS_DECL to go with it");
    return std::nullopt;
  }

 private:
  /// The preprocessor puts a whole macro call on one line, so the message also says which part is meant.
  [[noreturn]] void fail(const Marker& marker, const std::string& problem) const {
    const std::string macro = marker.title.empty()      ? "ARGS_SEL"
                              : marker.title == "LISTS" ? "SEL"
                                                        : marker.title;
    std::string subject = std::string(kPrefix) + macro;
    for (const std::string_view use : {"_DECL_", "_SEL_"}) {
      const std::size_t found = subject.find(use);
      if (found == std::string::npos) continue;
      subject = subject.replace(found + use.size() - 1, 1, "(") + ")";
      break;
    }
    if (selection_number_ != 0) subject += " in selection " + std::to_string(selection_number_);
    pass_.tokens.fail(*marker.start, subject + ": " + problem);
  }

  Marker read_marker(TokenRange range) const {
    const Token* start = range.first;
    if (!starts_marker(start)) {
      pass_.tokens.fail(*start, "expected an ASCENDC_TPL_ macro that this toolkit defines, but found " +
                                    quote({start, start + 1}));
    }
    Marker marker{start};
    const Token* brace = start + 2;
    if (!brace->is("{")) {
      const Token* close = std::find_if(brace, range.last, [](const Token& token) { return token.is("@"); });
      const std::string title = spell({brace, close});
      if (!boost::starts_with(title, kPrefix) || !starts_marker(close) || !close[2].is("=") ||
          !close[3].is("{")) {
        pass_.tokens.fail(*start, "malformed ASCENDC_TPL_ declaration " + quote({brace, close}));
      }
      marker.title = title.substr(kPrefix.size());
      brace = close + 3;
    }
    marker.body = {brace + 1, closing_bracket(brace, range.last)};
    if (marker.body.last == range.last) fail(marker, "its brackets are not closed");
    return marker;
  }

  std::vector<Marker> children(const Marker& parent) const {
    std::vector<Marker> markers;
    for (const Token* at = parent.body.first; at != parent.body.last; ++at) {
      if (at->is(",")) continue;
      markers.push_back(read_marker({at, parent.body.last}));
      at = markers.back().body.last;
    }
    if (markers.empty()) fail(parent, "it is empty");
    return markers;
  }

  /// No header of a kernel defines C_DT_FLOAT or C_FORMAT_ND, so those come from the options.
  Names names_at(const Token& place) const {
    Names names = pass_.constants.names_at(place);
    names.value = [this, constant = names.value](const std::string& name) {
      std::string_view word = std::string_view(name).substr(name.rfind(':') + 1);
      remove_prefix(word, "C_");
      for (const auto* table : {&options_.dtype_numbers, &options_.format_numbers}) {
        if (const auto found = table->find(std::string(word)); found != table->end()) {
          return Integer{found->second, kInt64};
        }
      }
      return constant(name);
    };
    return names;
  }

  Values numbers(const Marker& marker) const {
    const Names names = names_at(*marker.start);
    Values values;
    for (const TokenRange item : split(marker.body)) {
      if (item.empty()) continue;
      try {
        const Integer value = evaluate(item, names);
        if (value.negative()) fail(marker, quote(item) + " is negative");
        values.push_back(value.bits);
      } catch (const NotConstant& failure) {
        fail(marker, "cannot evaluate " + quote(item) + ": " + failure.reason);
      }
    }
    if (values.empty()) fail(marker, "it has no values");
    return values;
  }

  /// Expands a mode followed by its ranges and plain values.
  Values expand_uint(const Marker& marker, const Values& words) const {
    if (words.size() < 2) fail(marker, "it needs a mode and at least one value");
    const std::uint64_t mode = words[0];
    if (mode == kList) return {words.begin() + 1, words.end()};
    if (mode != kRanges && mode != kRangesThenList) {
      fail(marker, "the mode must be ASCENDC_TPL_UI_RANGE, ASCENDC_TPL_UI_LIST or ASCENDC_TPL_UI_MIX");
    }
    const std::uint64_t ranges = words[1];
    if (ranges > (words.size() - 2) / 2 || (mode == kRanges && words.size() != 2 + 2 * ranges)) {
      fail(marker, "it announces " + std::to_string(ranges) + " ranges, but " +
                       std::to_string(words.size() - 2) + " numbers follow");
    }
    Values values;
    auto word = words.begin() + 2;
    for (std::uint64_t range = 0; range != ranges; ++range) {
      const std::uint64_t low = *word++;
      const std::uint64_t high = *word++;
      if (low > high) fail(marker, "the range from " + std::to_string(low) + " runs backwards");
      if (high - low >= kMaxVariants - values.size()) {
        fail(marker, "it has more than " + std::to_string(kMaxVariants) + " values");
      }
      for (std::uint64_t step = 0; step <= high - low; ++step) values.push_back(low + step);
    }
    values.insert(values.end(), word, words.end());
    if (values.empty()) fail(marker, "it has no values");
    return values;
  }

  TemplateParameter read_parameter(const Marker& marker) const {
    const auto [form, name] = split_title(marker.title, "_DECL_");
    if (form == nullptr) fail(marker, "it does not belong in ASCENDC_TPL_ARGS_DECL");
    TemplateParameter parameter{name, form->kind, form->width};
    Values values = numbers(marker);
    if (form->kind == Kind::uint) {
      if (values[0] < 1 || values[0] > 64) fail(marker, "the width must be 1 to 64 bits");
      parameter.width = static_cast<int>(values[0]);
      values = expand_uint(marker, {values.begin() + 1, values.end()});
    }
    for (const std::uint64_t value : values) {
      if (value >= kInputBias && (form->kind == Kind::datatype || form->kind == Kind::format)) {
        if (parameter.operand) fail(marker, "it names more than one operand");
        parameter.operand = {value >= kOutputBias, value - (value >= kOutputBias ? kOutputBias : kInputBias)};
        continue;
      }
      const std::uint64_t code = form->kind == Kind::uint ? parameter.codes.size() : value;
      if (!parameter.codes.emplace(value, code).second)
        fail(marker, "it has " + std::to_string(value) + " twice");
      if (parameter.width < 64 && code >> parameter.width != 0) {
        fail(marker, "its " + std::to_string(parameter.width) + "-bit field has no room for the value " +
                         std::to_string(value));
      }
    }
    return parameter;
  }

  std::size_t position_of(const std::string& name) const {
    const std::vector<TemplateParameter>& all = result_.parameters;
    return std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.name == name; }) -
           all.begin();
  }

  void select_values(const Marker& marker, Selection& selection) const {
    const auto [form, name] = split_title(marker.title, "_SEL_");
    if (form == nullptr) fail(marker, "it does not belong in ASCENDC_TPL_ARGS_SEL");
    const std::size_t position = position_of(name);
    if (position == result_.parameters.size()) fail(marker, "ASCENDC_TPL_ARGS_DECL has no such parameter");
    const TemplateParameter& parameter = result_.parameters[position];
    if (parameter.kind != form->kind) fail(marker, "the parameter is declared as another kind");
    Values& values = selection.values[position];
    if (!values.empty()) fail(marker, "the parameter is selected twice");

    values = form->kind == Kind::uint ? expand_uint(marker, numbers(marker)) : numbers(marker);
    std::unordered_set<std::uint64_t> seen;
    for (const std::uint64_t value : values) {
      if (parameter.codes.count(value) == 0) fail(marker, std::to_string(value) + " is not a declared value");
      if (!seen.insert(value).second) fail(marker, "it has " + std::to_string(value) + " twice");
    }
  }

  std::uint64_t only_number(const Marker& marker) const {
    const Values values = numbers(marker);
    if (values.size() != 1) fail(marker, "it takes one value");
    return values[0];
  }

  Selection read_selection(const Marker& group) const {
    if (!group.title.empty()) fail(group, "it must be inside an ASCENDC_TPL_ARGS_SEL");
    Selection selection;
    selection.values.resize(result_.parameters.size());
    selection.number = selection_number_;
    selection.where = pass_.tokens.location(*group.start);
    for (const Marker& marker : children(group)) {
      std::string_view title = marker.title;
      if (title == "KERNEL_TYPE_SEL") {
        selection.kernel_type = only_number(marker);
      } else if (title == "DETERMINISTIC_SEL") {
        if (only_number(marker) > 1) fail(marker, "it takes true or false");
        selection.deterministic = only_number(marker) == 1;
      } else if (remove_prefix(title, "TILING_STRUCT_SEL_")) {
        // The preprocessor takes a comma between template arguments for the end of the name.
        selection.tiling_struct = std::string(title) + (marker.body.empty() ? "" : ", " + spell(marker.body));
      } else {
        select_values(marker, selection);
      }
    }
    for (std::size_t i = 0; i != selection.values.size(); ++i) {
      const TemplateParameter& parameter = result_.parameters[i];
      if (selection.values[i].empty()) fail(group, "the parameter '" + parameter.name + "' is missing");
      if (parameter.kind == Kind::kernel_type && selection.kernel_type) {
        fail(group, "ASCENDC_TPL_KERNEL_TYPE_SEL cannot be used beside the shared kernel type '" +
                        parameter.name + "'");
      }
    }
    return selection;
  }

  TemplateDeclaration read(const Marker& declaration, const Marker& selections) {
    result_.where = pass_.tokens.location(*declaration.start);
    int width = 0;
    for (const Marker& marker : children(declaration)) {
      TemplateParameter parameter = read_parameter(marker);
      if (position_of(parameter.name) != result_.parameters.size()) fail(marker, "it is declared twice");
      width += parameter.width;
      if (width > 64) fail(marker, "it makes the key " + std::to_string(width) + " bits wide; a key has 64");
      result_.parameters.push_back(std::move(parameter));
    }
    std::size_t value_count = 0;
    for (const Marker& group : children(selections)) {
      ++selection_number_;
      // A macro that expands to nothing switches a selection off.
      if (group.title.empty() && group.body.empty()) continue;
      result_.selections.push_back(read_selection(group));
      for (const Values& values : result_.selections.back().values) value_count += values.size() - 1;
      // Every further value makes at least one further key.
      if (value_count > kMaxVariants)
        fail(group, "more than " + std::to_string(kMaxVariants) + " tiling keys");
    }
    selection_number_ = 0;
    if (result_.selections.empty()) fail(selections, "it is empty");
    return std::move(result_);
  }

  Pass& pass_;
  const ScanOptions& options_;
  TemplateDeclaration result_;
  std::size_t selection_number_ = 0;
};

}  // namespace

std::optional<TemplateDeclaration> read_template_declaration(Pass& pass, const ScanOptions& options,
                                                             bool entry_is_template) {
  return TemplateReader(pass, options).read(entry_is_template);
}

}  // namespace kiln::cann
