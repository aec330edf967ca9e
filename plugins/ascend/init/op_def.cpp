#include "ascend/init/op_def.h"

#include <algorithm>
#include <map>

#include "ascend/init/evaluator.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

/// "FLOAT" for `ge::DT_FLOAT`.
std::string enumerator(const Datum& datum, std::string_view prefix = "") {
  const std::string& name = datum.as<Datum::Symbol>().name;
  if (!boost::starts_with(name, prefix)) throw NotUnderstood{};
  return name.substr(prefix.size());
}

/// Stands for a part of the vendor's OpDef library, and records what it is told in an OpDef.
class Recorder : public Builder {
 public:
  Recorder(const Tokens& source, OpDef& op) : source_(source), op_(op) {}

 protected:
  template <typename Part, typename... Arguments>
  std::shared_ptr<Builder> make(Arguments... arguments) const {
    return std::make_shared<Part>(source_, op_, std::move(arguments)...);
  }

  std::string not_followed(const MethodCall& method) const {
    return source_.location(method.name).str() + ": could not follow " + quote(method.text);
  }

  void not_carried_over(const MethodCall& method) const {
    add_once(op_.doubts, {Doubt::Topic::setting, source_.location(method.name).str() +
                                                     ": kiln.yaml has no key for " + quote(method.text)});
  }

  const Tokens& source_;
  OpDef& op_;
};

/// A part that shapes no device binary.
class IgnoredPart final : public Recorder {
 public:
  using Recorder::Recorder;
  std::shared_ptr<Builder> call(const MethodCall& /*method*/) override { return shared_from_this(); }
};

class AttributePart final : public Recorder {
 public:
  AttributePart(const Tokens& source, OpDef& op, const std::string& name) : Recorder(source, op) {
    while (index_ != op.attributes.size() && op.attributes[index_].name != name) ++index_;
    if (index_ == op.attributes.size()) op.attributes.push_back({name});
  }

  std::shared_ptr<Builder> call(const MethodCall& method) override {
    static const std::map<std::string_view, std::string> types = {{"Bool", "bool"},
                                                                  {"Int", "int"},
                                                                  {"Float", "float"},
                                                                  {"String", "str"},
                                                                  {"ListBool", "list_bool"},
                                                                  {"ListInt", "list_int"},
                                                                  {"ListFloat", "list_float"},
                                                                  {"ListListInt", "list_list_int"}};
    if (const auto type = types.find(method.name.text); type != types.end()) {
      op_.attributes[index_].type = type->second;
    } else if (!method.name.is_any({"AttrType", "Version", "Comment"})) {
      not_carried_over(method);
    }
    return shared_from_this();
  }

 private:
  std::size_t index_ = 0;
};

class OperandPart final : public Recorder {
 public:
  OperandPart(const Tokens& source, OpDef& op, std::shared_ptr<CoreConfig> config, const MethodCall& method)
      : Recorder(source, op), config_(std::move(config)) {
    const OperandDef wanted{method[0].as<std::string>(), method.name.is("Output")};
    std::vector<OperandDef>& all = config_->operands;
    while (index_ != all.size() &&
           (all[index_].name != wanted.name || all[index_].is_output != wanted.is_output))
      ++index_;
    if (index_ == all.size()) all.push_back(wanted);
  }

  std::shared_ptr<Builder> call(const MethodCall& method) override {
    OperandDef& operand = config_->operands[index_];
    if (method.name.is_any({"DataType", "DataTypeList"})) {
      operand.dtypes = choices(method, "DT_");
    } else if (method.name.is_any({"Format", "FormatList"})) {
      operand.formats = choices(method, "FORMAT_");
    } else {
      try {
        describe(operand, method);
      } catch (const NotUnderstood&) {
        add_once(op_.doubts, {Doubt::Topic::definition, not_followed(method)});
      }
    }
    return shared_from_this();
  }

 private:
  Choices choices(const MethodCall& method, std::string_view prefix) const {
    try {
      Choices result{{}, boost::ends_with(method.name.text, "List")};
      for (const Datum& item : *method[0].as<Datum::List>()) result.names.push_back(enumerator(item, prefix));
      return result;
    } catch (const NotUnderstood&) {
      return {{}, false, {}, not_followed(method)};
    }
  }

  void describe(OperandDef& operand, const MethodCall& method) const {
    const Token& name = method.name;
    if (name.is("ParamType")) {
      const std::string param = boost::to_lower_copy(enumerator(method[0]));
      if (param != "required" && param != "optional" && param != "dynamic") return not_carried_over(method);
      operand.param = param;
    } else if (name.is("To")) {
      operand.dtypes = method[0].is<std::string>() ? Choices{{}, false, method[0].as<std::string>()}
                                                   : Choices{{enumerator(method[0], "DT_")}};
    } else if (name.is("Follow")) {
      const std::string what = method.arguments.size() > 1 ? enumerator(method[1]) : "ALL";
      if (what == "ALL" || what == "DTYPE") operand.dtypes.follows = method[0].as<std::string>();
      if (what == "ALL" || what == "FORMAT") operand.formats.follows = method[0].as<std::string>();
    } else if (name.is("InitValue") && operand.is_output) {
      operand.init_values = init_values(method[0]);
    } else if (!name.is_any({"AutoContiguous", "IgnoreContiguous", "Scalar", "ScalarList",
                             "UnknownShapeFormat", "ValueDepend", "Version", "Comment"})) {
      not_carried_over(method);  // Those are for the host's side alone.
    }
  }

  /// A number, `{ScalarType::FLOAT32, 0}`, or a list of such pairs.
  static std::vector<InitValueDef> init_values(const Datum& argument) {
    if (argument.is<Datum::Number>()) return {{"", argument.as<Datum::Number>().decimal}};
    const std::vector<Datum>& items = *argument.as<Datum::List>();
    std::vector<InitValueDef> values;
    for (const Datum& item : !items.empty() && items[0].is<Datum::List>() ? items : std::vector{argument}) {
      const std::vector<Datum>& pair = *item.as<Datum::List>();
      if (pair.size() != 2) throw NotUnderstood{};
      values.push_back({enumerator(pair[0]), pair[1].as<Datum::Number>().decimal});
    }
    return values;
  }

  std::shared_ptr<CoreConfig> config_;
  std::size_t index_ = 0;
};

class ConfigPart final : public Recorder {
 public:
  ConfigPart(const Tokens& source, OpDef& op, CoreConfig config = {})
      : Recorder(source, op), config_(std::make_shared<CoreConfig>(std::move(config))) {}

  const CoreConfig& config() const { return *config_; }
  std::shared_ptr<Builder> copy() override { return make<ConfigPart>(*config_); }

  std::shared_ptr<Builder> call(const MethodCall& method) override {
    if (method.name.is_any({"Input", "Output"})) return make<OperandPart>(config_, method);
    if (method.name.is("ExtendCfgInfo")) {
      extend(method);
    } else if (!boost::ends_with(method.name.text, "Flag")) {
      not_carried_over(method);
    }
    return shared_from_this();
  }

 private:
  void extend(const MethodCall& method) {
    constexpr std::string_view kForTheHost[] = {"aclnnSupport.value", "coreType.value",
                                                "jitCompile.flag",    "multiKernelSupportDynamicGraph.value",
                                                "op.pattern",         "prebuildPattern.value",
                                                "softsync.flag"};
    const std::string& key = method[0].as<std::string>();
    if (key == "opFile.value") {
      config_->op_file = method[1].as<std::string>();
    } else if (key == "opInterface.value") {
      config_->entry = method[1].as<std::string>();
    } else if (key == "kernelSrc.value") {
      config_->source = method[1].as<std::string>();
    } else if (std::count(std::begin(kForTheHost), std::end(kForTheHost), key) == 0) {
      not_carried_over(method);
    }
  }

  std::shared_ptr<CoreConfig> config_;
};

/// What AICore() and MC2() give.
class DevicePart final : public Recorder {
 public:
  using Recorder::Recorder;

  std::shared_ptr<Builder> call(const MethodCall& method) override {
    if (method.name.is("AddConfig")) {
      op_.socs.emplace_back(method[0].as<std::string>(),
                            method.arguments.size() > 1 ? config_in(method[1]) : CoreConfig{});
    } else if (method.name.is("HcclGroup")) {
      op_.hccl_groups.clear();
      for (const Datum& group : method[0].is<Datum::List>() ? *method[0].as<Datum::List>() : method.arguments)
        op_.hccl_groups.push_back(group.as<std::string>());
    } else if (!boost::starts_with(method.name.text, "Set") &&
               !method.name.is_any({"HcclServerType", "LaunchWithZeroEleOutputTensors"})) {
      not_carried_over(method);
    }
    return shared_from_this();
  }

 private:
  static CoreConfig config_in(const Datum& datum) {
    const auto* part = dynamic_cast<const ConfigPart*>(datum.as<std::shared_ptr<Builder>>().get());
    if (part == nullptr) throw NotUnderstood{};
    return part->config();
  }
};

class OperatorPart final : public Recorder {
 public:
  using Recorder::Recorder;

  const CoreConfig& common() const { return *common_; }

  std::shared_ptr<Builder> call(const MethodCall& method) override {
    const Token& name = method.name;
    if (name.is_any({"Input", "Output"})) return make<OperandPart>(common_, method);
    if (name.is("Attr")) return make<AttributePart>(method[0].as<std::string>());
    if (name.is_any({"AICore", "MC2"})) return make<DevicePart>();
    if (name.is_any({"AICPU", "HostCPU"})) return make<IgnoredPart>();
    if (name.is("FormatMatchMode")) {
      not_carried_over(method);
    } else if (!boost::starts_with(name.text, "SetInfer") && !name.is_any({"Comment", "EnableFallBack"})) {
      throw NotUnderstood{};  // Such as a helper from another file.
    }
    return shared_from_this();
  }

 private:
  std::shared_ptr<CoreConfig> common_ = std::make_shared<CoreConfig>();
};

/// Whether `class NAME : public OpDef` starts at `at`.
bool starts_op_def(const Token* at, const Token* end) {
  if (!at->is_any({"class", "struct"}) || !at[1].is_identifier()) return false;
  const Token* colon = at + (at[2].is("final") ? 3 : 2);
  if (!colon->is(":")) return false;
  return end_of_name({colon + (colon[1].is("public") ? 2 : 1), end})[-1].is("OpDef");
}

/// Where the body of `NAME(...) : OpDef(name)` opens; null if there is none.
const Token* find_constructor(const Tokens& source, const Token& name) {
  for (const Token* at = &name; at != source.end(); ++at) {
    if (!at->is(name.text) || !at[1].is("(")) continue;
    at = after_brackets(at + 1, source.end());
    while (at->is_any({":", ","})) at = after_brackets(end_of_name({at + 1, source.end()}), source.end());
    if (at->is("{")) return at;
    if (at == source.end()) break;
  }
  return nullptr;
}

OpDef read_op_def(const Tokens& source, const Declarations& globals, const Token& name) {
  OpDef op{std::string(name.text), source.location(name)};
  const Token* body = find_constructor(source, name);
  if (body == nullptr) {
    op.doubts.push_back({Doubt::Topic::definition, op.where.str() + ": the constructor is not in this file"});
    return op;
  }
  const Token* members = std::find_if(&name, source.end(), [](const Token& token) { return token.is("{"); });
  const auto self = std::make_shared<OperatorPart>(source, op);
  const auto construct = [&](TokenRange type) {
    return mentions(type, {"OpAICoreConfig"}) ? std::make_shared<ConfigPart>(source, op) : nullptr;
  };
  const auto skipped = [&](TokenRange statement) {
    add_once(op.doubts, {Doubt::Topic::definition,
                         source.location(*statement.first).str() + ": could not follow " + quote(statement)});
  };
  run_member_function({index_declarations(inside(members, source.end())), globals, self, construct, skipped},
                      inside(body, source.end()));
  op.common = self->common();
  return op;
}

}  // namespace

std::vector<OpDef> read_op_defs(const Tokens& source) {
  const Declarations globals = index_declarations(source.all());
  std::vector<OpDef> ops;
  for (const Token& token : source) {
    if (starts_op_def(&token, source.end())) ops.push_back(read_op_def(source, globals, (&token)[1]));
  }
  return ops;
}

}  // namespace kiln::cann
