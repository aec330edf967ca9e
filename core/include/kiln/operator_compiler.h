#pragma once

#include <cstdint>
#include <functional>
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

  /// The tensors of a `dynamic` operand. As with `data`, it only points to them.
  static Tensor list(std::vector<Tensor>& tensors) {
    return {"list", {}, tensors.data(), "", false, tensors.size()};
  }
  bool is_list() const { return dtype == "list"; }
  /// A tensor that is no list counts as its own only item.
  std::size_t count() const { return is_list() ? size : 1; }
  Tensor& item(std::size_t index) { return is_list() ? static_cast<Tensor*>(data)[index] : *this; }
  const Tensor& item(std::size_t index) const { return const_cast<Tensor*>(this)->item(index); }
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

  // With a key or data here, no tiling function is called.
  std::optional<std::uint64_t> tiling_key;  ///< By default the first that the project lists, else 0.
  /// By default the shapes and attributes, laid out as docs/operator-compiler.md says.
  std::string tiling_data;
  std::uint32_t blocks = 1;
  void* workspace = nullptr;  ///< If it is null and a tiling function asks for one, kiln allocates it.
  Cancellation cancellation;
};

/// What an operator's host code decides for one call.
struct Tiling {
  std::uint64_t key = 0;
  std::string data;
  std::uint32_t blocks = 1;
  std::size_t workspace_size = 0;
  Value launch_attributes;  ///< A map for the runtime, such as {schedule_mode: 1}.
  std::string binary_key;   ///< Picks the prebuilt binary, if the operator defines such keys itself.
};

/// Gets a copy of the call, with dtypes and formats under their main names and each `dynamic` operand that a
/// project declares as a list. It sets the output shapes that are not known. It may run on several threads
/// at once, and what it throws reaches the caller.
using TilingFunction = std::function<Tiling(Operator& op)>;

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
  /// Registers the tiling function of an operator type. An empty one removes it.
  void add_tiling(const std::string& type, TilingFunction function) const;

  /// Options belong to this object and its copies. An empty value restores the default.
  void set_option(const std::string& name, const std::string& value) const;
  std::string option(const std::string& name) const;

  /// The tiling that `execute` would use. It sets the output shapes that a tiling function gives, so that
  /// the caller can allocate those and the workspace.
  Tiling tile(Operator& op) const;
  /// Nothing if every output is empty.
  std::optional<CompiledOperator> compile(const Operator& op) const;
  /// Compiles `op` unless this object has before, and queues it on `stream`. It sets shapes as `tile` does.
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
