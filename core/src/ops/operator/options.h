#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/platform.h"
#include "kiln/operator_compiler.h"

namespace kiln {

/// The values of the options that a table in configs/operators declares.
class CompileOptions {
 public:
  /// What the operator compiler itself does with an option. The table gives each to one of them.
  enum class Role {
    jit,
    deterministic,
    mode,
    mode_types,
    mode_file,
    keep_files,
    keep_folder,
    cache_mode,
    cache_folder,
  };

  explicit CompileOptions(const Platform& platform);

  void set(const std::string& name, const std::string& value);
  /// What was set, else the default.
  std::string get(const std::string& name) const { return value_of(declaration(name)); }
  std::string get(Role role) const { return value_of(declaration(role)); }
  bool is_set(Role role) const { return chosen_.count(declaration(role).key()) != 0; }
  /// Whether its value is one that the table lists under `on`.
  bool is_on(Role role) const;

  /// The number of the implementation mode that the options give `op`.
  std::uint64_t mode_number(const Operator& op) const;
  /// `kernel` with the keys that the options add to it.
  Value apply(Value kernel, const Operator& op, const std::string& toolchain) const;

 private:
  const Value& declaration(const std::string& name) const;
  const Value& declaration(Role role) const;
  std::string value_of(const Value& option) const;
  const Value& mode_of(const Operator& op) const;
  void read_mode_file(const std::string& file);

  const Platform* platform_;
  std::shared_ptr<const Value> table_;
  std::map<std::string, std::string> chosen_;
  std::map<std::string, std::string> mode_by_type_;
  std::map<std::string, std::string> mode_by_name_;
};

}  // namespace kiln
