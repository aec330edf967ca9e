#include "cann/generate/host_tiling.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <set>

#include "cann/generate/host_source.h"
#include "cann/generate/text.h"
#include "kiln/value.h"

namespace kiln::cann {
namespace {

using Registration = HostSource::Registration;

constexpr std::size_t kMaxFiles = 64;
constexpr std::size_t kMaxTextBytes = 4 << 20;
constexpr std::size_t kMaxStructNesting = 64;

void check_files(const std::vector<HostTilingFile>& files) {
  std::size_t bytes = 0;
  for (const HostTilingFile& file : files) {
    bytes += file.text.size();
    if (file.text.find('\0') != std::string::npos) {
      throw Error(ErrorKind::source, Location{std::make_shared<std::string>(file.name)},
                  "this tiling header has NUL bytes; save it as UTF-8, not UTF-16");
    }
  }
  if (files.size() > kMaxFiles || bytes > kMaxTextBytes) {
    throw Error(ErrorKind::configuration, "tiling_header may name at most " + std::to_string(kMaxFiles) +
                                              " files, of " + std::to_string(kMaxTextBytes >> 20) +
                                              " MiB in all");
  }
}

/// For "Add_12", "Add" and 12.
std::optional<std::pair<std::string, std::uint64_t>> split_key(const std::string& name) {
  const std::size_t underscore = name.rfind('_');
  if (underscore == std::string::npos) return std::nullopt;
  std::uint64_t key = 0;
  const char* end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + underscore + 1, end, key);
  if (error != std::errc() || stop != end) return std::nullopt;
  return std::pair(name.substr(0, underscore), key);
}

bool same_fields(const HostTilingStruct& a, const HostTilingStruct& b) {
  return std::equal(a.fields.begin(), a.fields.end(), b.fields.begin(), b.fields.end(),
                    [](const HostTilingField& x, const HostTilingField& y) {
                      return x.type == y.type && x.name == y.name && x.length == y.length;
                    });
}

class Reader {
 public:
  explicit Reader(const std::vector<HostTilingFile>& files) {
    check_files(files);
    for (const HostTilingFile& file : files) {
      file_names_.push_back(file.name);
      texts_.push_back(HostSource::prepare(file));
    }
    for (std::size_t index = 0; index < files.size(); ++index) {
      HostSource& source = sources_.emplace_back(texts_, index);
      for (const auto& definition : source.definitions()) {
        definitions_[definition.name].emplace_back(&source, &definition);
      }
      for (const Registration& registration : source.registrations()) add(registration);
    }
  }

  HostTiling read(const std::string& op_type, const std::vector<std::uint64_t>& keys) {
    const Registration& main = registration_for(op_type);
    result_.default_struct = main.struct_name;
    declare(main);
    std::set<std::string> measured{main.struct_name};
    const std::set<std::uint64_t> built(keys.begin(), keys.end());
    // The branches of keys that are not built still have to compile, so their structs are declared too.
    for (const auto& [name, registration] : registrations_) {
      const auto keyed = split_key(name);
      if (!keyed || keyed->first != main.name) continue;
      const bool is_built = built.count(keyed->second) != 0;
      if (is_built || definitions_.count(registration->struct_name) != 0) declare(*registration);
      if (!is_built) continue;
      result_.key_structs[keyed->second] = registration->struct_name;
      measured.insert(registration->struct_name);
    }
    for (HostTilingStruct& definition : result_.structs)
      definition.measured = measured.count(definition.name) != 0;
    return std::move(result_);
  }

 private:
  void add(const Registration& registration) {
    const Registration& first = *registrations_.emplace(registration.name, &registration).first->second;
    if (first.struct_name != registration.struct_name) {
      throw Error(ErrorKind::source, registration.where,
                  "'" + first.name + "' already has the struct '" + first.struct_name + "' from " +
                      first.where.str() + "; register one struct for each operator or key");
    }
  }

  const Registration& registration_for(const std::string& op_type) const {
    if (const auto exact = registrations_.find(op_type); exact != registrations_.end()) return *exact->second;
    std::vector<std::string_view> operators;
    for (const auto& [name, registration] : registrations_) {
      if (!split_key(name) && name != registration->struct_name + "Op") operators.push_back(name);
    }
    if (operators.size() == 1) return *registrations_.at(std::string(operators[0]));
    throw Error(ErrorKind::configuration,
                "no REGISTER_TILING_DATA_CLASS(" + op_type + ", ...) in " + boost::join(file_names_, ", ") +
                    (operators.empty() ? "; add the file that has it to tiling_header"
                                       : suggest(op_type, operators)));
  }

  void declare(const Registration& registration) {
    if (definitions_.count(registration.struct_name) == 0) {
      throw Error(ErrorKind::source, registration.where,
                  "no BEGIN_TILING_DATA_DEF(" + registration.struct_name + ") in " +
                      boost::join(file_names_, ", ") + "; add the file that has it to tiling_header");
    }
    declare(registration.struct_name);
  }

  /// Adds the struct to the result, after those nested in it.
  void declare(const std::string& name) {
    if (field_counts_.count(name) != 0) return;
    HostTilingStruct definition = parse(name);
    enclosing_.insert(name);
    for (const HostTilingField& field : definition.fields) {
      if (!field.is_struct || definitions_.count(field.type) == 0) continue;
      const auto refuse = [&](const std::string& why) {
        throw Error(ErrorKind::source, field.where, "the struct '" + field.type + "' " + why);
      };
      if (enclosing_.count(field.type) != 0) refuse("contains itself");
      if (enclosing_.size() >= kMaxStructNesting) {
        refuse("is nested more than " + std::to_string(kMaxStructNesting) + " deep");
      }
      declare(field.type);
      // The host gives it no bytes, which C++ cannot.
      if (field_counts_.at(field.type) == 0) refuse("has no fields, so it cannot be nested");
    }
    enclosing_.erase(name);
    field_counts_[name] = definition.fields.size();
    result_.structs.push_back(std::move(definition));
  }

  HostTilingStruct parse(const std::string& name) {
    std::optional<HostTilingStruct> first;
    for (const auto& [source, definition] : definitions_.at(name)) {
      HostTilingStruct parsed = source->parse(*definition);
      if (!first) {
        first = std::move(parsed);
      } else if (!same_fields(*first, parsed)) {
        throw Error(
            ErrorKind::source, parsed.where,
            "the struct '" + name + "' has other fields at " + first->where.str() + "; keep one of the two");
      }
    }
    return std::move(*first);
  }

  std::vector<std::string> file_names_;
  std::vector<ActiveText> texts_;
  std::deque<HostSource> sources_;
  std::map<std::string, std::vector<std::pair<HostSource*, const HostSource::Definition*>>> definitions_;
  std::map<std::string, const Registration*> registrations_;
  std::set<std::string> enclosing_;
  std::map<std::string, std::size_t> field_counts_;  ///< Of the structs declared so far.
  HostTiling result_;
};

}  // namespace

const std::string& HostTiling::struct_for(std::uint64_t key) const {
  const auto own = key_structs.find(key);
  return own == key_structs.end() ? default_struct : own->second;
}

HostTiling read_host_tiling(const std::vector<HostTilingFile>& files, const std::string& op_type,
                            const std::vector<std::uint64_t>& keys) {
  return Reader(files).read(op_type, keys);
}

}  // namespace kiln::cann
