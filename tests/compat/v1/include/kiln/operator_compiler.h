#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kiln/session.h"

namespace kiln {

struct Tensor {
  std::string dtype;                ///< Empty for an optional operand that is left out.
  std::vector<std::int64_t> shape;  ///< -1 is a size that is not known yet, and {-2} an unknown rank.
  void* data = nullptr;             ///< Needed only to execute.
  std::string format = "ND";
  bool on_host = false;  ///< `data` is `size` bytes of host memory, which kiln copies to and from the device.
  std::size_t size = 0;
};

/// Which cores may run an operator.
enum class OperatorEngine { any, core, vector };

struct Operator {
  std::string type;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::map<std::string, Value> attributes;
  std::string name;  ///< Of this instance, for options that single one out.
  std::string path;  ///< A project to look in, in place of the registered ones.
  OperatorEngine engine = OperatorEngine::any;
  bool generalize = false;      ///< Compile one binary for all shapes.
  bool refresh_shapes = false;  ///< `execute` waits, and sets each output's shape to what the kernel says.

  std::optional<std::uint64_t> tiling_key;  ///< By default the first that the project lists, else 0.
  /// By default the shapes and attributes, laid out as docs/operator-compiler.md says.
  std::string tiling_data;
  std::uint32_t blocks = 1;
  void* workspace = nullptr;
  Cancellation cancellation;
};

struct CompiledOperator {
  std::string binary;  ///< Its bytes.
  std::string entry;
  std::string prebuilt;       ///< The file that it came from; empty if it was compiled.
  bool static_shape = false;  ///< The tiling data are constants in it.
};

enum class PlanFormat { json, dot };

/// Compiles and runs single operators for one SoC. Thread-safe. Every failure is an Error.
class KILN_API OperatorCompiler {
 public:
  OperatorCompiler(const Session& session, const std::string& soc);

  /// Registers each kernel under its `op_type`, or else its name. Later projects are searched first.
  void add_project(const Project& project) const;
  /// Registers the output folder of a build. Later ones are searched first, and all before installed ones.
  void add_prebuilt(const std::string& folder) const;

  /// Options belong to this object and its copies. An empty value restores the default.
  void set_option(const std::string& name, const std::string& value) const;
  std::string option(const std::string& name) const;

  /// Nothing if every output is empty.
  std::optional<CompiledOperator> compile(const Operator& op) const;
  /// Compiles `op` unless this object has before, and queues it on `stream`.
  void execute(Operator& op, void* stream = nullptr) const;
  /// The steps that compiling it from source takes. Empty if every output is empty.
  std::string dump_plan(const Operator& op, PlanFormat format) const;
  /// Makes `execute` look at the sources again, and unloads every kernel, so none may be executing.
  void refresh() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kiln
