// What the generated sources do is tested by running them, in cli/test_wrapper.py and cli/test_tiling.py.
#include <gmock/gmock.h>

#include "cann/generate/host_tiling.h"
#include "cann/generate/tiling_header.h"
#include "cann/generate/wrapper.h"
#include "tensor/constants.h"

namespace kiln::cann {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Role = WrapperParameter::Role;

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string define(const std::string& name, const std::string& fields) {
  return "BEGIN_TILING_DATA_DEF(" + name + ")\n" + fields + "\nEND_TILING_DATA_DEF;\n";
}

std::string register_as(const std::string& name, const std::string& type) {
  return "REGISTER_TILING_DATA_CLASS(" + name + ", " + type + ")\n";
}

std::string add_tiling(const std::string& fields) {
  return define("T", fields) + register_as("Add", "T");
}

HostTiling read(const std::string& text) {
  return read_host_tiling({{"t.h", text}}, "Add", {1});
}

std::string read_error(const std::string& text) {
  return error_of([&] { read(text); });
}

/// Such as "T{int32_t a; float b[2];}".
std::string summary(const HostTiling& tiling) {
  std::string text;
  for (const HostTilingStruct& definition : tiling.structs) {
    text += definition.name + "{";
    for (const HostTilingField& field : definition.fields) {
      text +=
          field.type + " " + field.name + (field.length ? "[" + std::to_string(*field.length) + "];" : ";");
    }
    text += "}";
  }
  return text;
}

constexpr const char* kField = "TILING_DATA_FIELD_DEF(int32_t, a);";
constexpr const char* kArray = "TILING_DATA_FIELD_DEF_ARR(float, N, b)";

TEST(HostTiling, ReadsAFileAsPeopleSaveIt) {
  EXPECT_EQ(summary(read("\xef\xbb\xbf#define N \\\r\n (2 * 3) // six\r\n"
                         "const char* s = \"BEGIN_TILING_DATA_DEF(\";\r\n"
                         "BEGIN_TILING_DATA_DEF( T )\r\n"
                         "  // TILING_DATA_FIELD_DEF(int8_t, gone);\r\n"
                         "  /* TILING_DATA_FIELD_DEF(int8_t, gone); */\r\n\r\n"
                         "  TILING_DATA_FIELD_DEF(unsigned long,\r\n a)\r\n"
                         "  TILING_DATA_FIELD_DEF_ARR(std::uint8_t, N, b);;\r\n"
                         "END_TILING_DATA_DEF\r\nREGISTER_TILING_DATA_CLASS(Add,\r\n T);")),
            "T{uint64_t a;uint8_t b[6];}");
}

TEST(HostTiling, FilesMayComeInAnyOrder) {
  const HostTilingFile constants{"c.h", "\xef\xbb\xbfnamespace optiling { constexpr int M = 2, N = M + 1; }"};
  const HostTilingFile structs{"s.h", "namespace optiling {\n" + define("T", kArray) + "}"};
  const HostTilingFile registration{"r.cpp", register_as("Add", "T")};
  EXPECT_EQ(summary(read_host_tiling({constants, structs, registration}, "Add", {})), "T{float b[3];}");
  EXPECT_EQ(summary(read_host_tiling({registration, structs, constants}, "Add", {})), "T{float b[3];}");
  EXPECT_THAT(error_of([&] {
                read_host_tiling({registration, structs}, "Add", {});
              }),
              AllOf(HasSubstr("s.h:3:"), HasSubstr("'N'")));
}

TEST(HostTiling, ConstantsMayFollowMacrosThatHaveNoSemicolon) {
  EXPECT_EQ(summary(read("BEGIN_TILING_DATA_DEF(U) END_TILING_DATA_DEF namespace a { const int M = 2; }\n" +
                         register_as("UOp", "U") + "enum { N = a::M };\n" + add_tiling(kArray))),
            "T{float b[2];}");
}

TEST(HostTiling, DeclaresEveryKeysStructAndMeasuresThoseBuilt) {
  const HostTiling tiling =
      read(add_tiling(kField) + define("One", "TILING_DATA_FIELD_DEF_STRUCT(optiling::Part, p)") +
           define("Two", kField) + define("Part", kField) + define("Foreign", "broken") +
           register_as("Add_1", "One") + register_as("Add_2", "Two") + register_as("PartOp", "Part") +
           register_as("Sub", "Foreign") + register_as("Add_3", "Elsewhere"));
  std::vector<std::string> names;
  for (const HostTilingStruct& each : tiling.structs) names.push_back(each.name + (each.measured ? "*" : ""));
  EXPECT_THAT(names, ElementsAre("T*", "Part", "One*", "Two"));
  EXPECT_EQ(tiling.struct_for(1), "One");
  EXPECT_EQ(tiling.struct_for(7), "T");
}

TEST(HostTiling, TheOperatorsNameMattersOnlyAmongSeveral) {
  const std::string one = define("T", kField) + register_as("Adder", "T") + register_as("TOp", "T");
  EXPECT_EQ(read(one).default_struct, "T");
  EXPECT_THAT(read_error(one + register_as("Multiplier", "T")), HasSubstr("Adder"));
  EXPECT_THAT(read_error(define("T", kField)), HasSubstr("no REGISTER_TILING_DATA_CLASS(Add, ...) in t.h"));
}

TEST(HostTiling, ObeysConditionsThatTheFileSettles) {
  EXPECT_EQ(summary(read("#ifndef GUARD\n#define GUARD\n#define WIDE 2\n"
                         "#if WIDE == 1\n#define N 1\n#elif defined(WIDE) && WIDE > 1\n#define N 2\n"
                         "#else\n#define N 3\n#endif\n" +
                         add_tiling("#if 0\n#ifdef UNKNOWN\nbroken\n#else\nbroken\n#endif\n#else\n" +
                                    std::string(kArray) + "\n#endif") +
                         "#endif")),
            "T{float b[2];}");
}

TEST(HostTiling, RefusesALayoutThatRestsOnAnUnknownMacro) {
  const auto unsettled = [](const char* place) {
    return AllOf(HasSubstr(place), HasSubstr("does not define"));
  };
  EXPECT_THAT(read_error(add_tiling("#ifdef X\n" + std::string(kField) + "\n#endif")), unsettled("t.h:2:"));
  EXPECT_THAT(read_error("#ifdef X\n#define N 1\n#else\n#define N 2\n#endif\n" + add_tiling(kArray)),
              unsettled("t.h:1:"));
  EXPECT_THAT(read_error("#if X > 1\nconst int M = 1;\n#else\nconst int M = 2;\n#endif\nconst int N = M;\n" +
                         add_tiling(kArray)),
              unsettled("t.h:1:"));
  EXPECT_THAT(read_error("\n#if X\n" + define("T", "") + "#else\n" + add_tiling(kField) + "#endif"),
              unsettled("t.h:2:"));
}

TEST(HostTiling, MistakesAreNamedWithTheirLine) {
  const std::string field = kField;
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {add_tiling("TILING_DATA_FIELD_DEF(int32_t)"), "t.h:2:", "expected TILING_DATA_FIELD_DEF(type, name)"},
      {add_tiling("TILING_DATA_FIELD_DEF(int32_t, a"),
       "t.h:2:", "expected TILING_DATA_FIELD_DEF(type, name)"},
      {add_tiling("TILING_DATA_FIELD_DEF(Part, a)"), "t.h:2:", "TILING_DATA_FIELD_DEF_STRUCT"},
      {add_tiling("TILING_DATA_FIELD_DEF(int, a[2])"), "t.h:2:", "'a[2]' is not a valid field name"},
      {add_tiling("TILING_DATA_FIELD_DEF_AR(int, 2, a)"),
       "t.h:2:", "did you mean 'TILING_DATA_FIELD_DEF_ARR'"},
      {add_tiling("TILING_DATA_FIELD_DEF_ARR(int, -1, a)"), "t.h:2:", "must be from 1 to"},
      {add_tiling("TILING_DATA_FIELD_DEF_ARR(int, 0, a)"), "t.h:2:", "must be from 1 to"},
      {add_tiling("#include \"fields.inc\""), "t.h:2:", "is not a field"},
      {add_tiling(field + "\n" + field), "t.h:3:", "already has a field 'a'"},
      {add_tiling("TILING_DATA_FIELD_DEF_STRUCT(T, t)"), "t.h:2:", "contains itself"},
      {add_tiling("TILING_DATA_FIELD_DEF_STRUCT(E, e)") + define("E", ""), "t.h:2:", "has no fields"},
      {"\nBEGIN_TILING_DATA_DEF(A)\n" + add_tiling(field), "t.h:2:", "'A' has no END_TILING_DATA_DEF"},
      {"\n" + field, "t.h:2:", "has no BEGIN_TILING_DATA_DEF"},
      {add_tiling(field) + define("T", ""), "t.h:5:", "has other fields at t.h:1"},
      {add_tiling(field) + register_as("Add", "U"), "t.h:5:", "already has the struct 'T'"},
      {add_tiling(field) + register_as("Add_1", "U"), "t.h:5:", "no BEGIN_TILING_DATA_DEF(U)"},
      {"\n#if 1\n", "t.h:2:", "no #endif"},
      {"\n#endif\n", "t.h:2:", "no #if"},
      {std::string("\xff\xfe/\0/\0", 6), "t.h:", "UTF-16"},
  };
  for (const auto& [text, place, message] : cases) {
    EXPECT_THAT(read_error(text), AllOf(HasSubstr(place), HasSubstr(message))) << text;
  }
}

TEST(HostTiling, RefusesPastItsLimits) {
  std::string chain = add_tiling("TILING_DATA_FIELD_DEF_STRUCT(S0, s)");
  for (int depth = 0; depth < 100; ++depth) {
    chain += define("S" + std::to_string(depth),
                    "TILING_DATA_FIELD_DEF_STRUCT(S" + std::to_string(depth + 1) + ", s)");
  }
  EXPECT_THAT(read_error(chain), HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(read_error(std::string((4 << 20) + 1, ' ')), HasSubstr("4 MiB"));
}

std::vector<Role> roles(const std::vector<std::string>& names, bool has_tiling_struct) {
  std::vector<EntryParameter> signature;
  signature.reserve(names.size());
  for (const std::string& name : names) signature.push_back({name == "count" ? "int" : "uint8_t*", name});
  std::vector<Role> found;
  for (const auto& parameter : parameters_from_signature(signature, has_tiling_struct))
    found.push_back(parameter.role);
  return found;
}

TEST(Signature, FindsTheWorkspaceAndTheTiling) {
  EXPECT_THAT(roles({"x", "workSpaceGM", "gm_tiling_data"}, false),
              ElementsAre(Role::operand, Role::workspace, Role::tiling));
  EXPECT_THAT(roles({"ws", "config"}, true), ElementsAre(Role::workspace, Role::tiling));
  EXPECT_THAT(roles({"", ""}, true), ElementsAre(Role::workspace, Role::tiling));
  EXPECT_THAT(roles({"z", "tiling"}, true), ElementsAre(Role::operand, Role::tiling));
  EXPECT_THAT(roles({"z", "workspace"}, true), ElementsAre(Role::operand, Role::workspace));
  EXPECT_THAT(roles({"x", "z"}, false), ElementsAre(Role::operand, Role::operand));
  EXPECT_THAT(roles({"x", "count"}, true), ElementsAre(Role::operand, Role::value));
  EXPECT_THAT(roles({}, true), ElementsAre());
}

TEST(Wrapper, RefusesNamesThatWouldChangeItsMeaning) {
  const auto error_for = [](const std::string& source, const std::string& entry) {
    WrapperSpec spec;
    spec.source_name = source;
    spec.entry = entry;
    return error_of([&] { generate_wrapper(spec); });
  };
  EXPECT_EQ(error_for("a b${entry}'.cpp", "add"), "no error");
  for (const char* source : {"a\".cpp", "a\n.cpp", "a\\.cpp", "/a.cpp", ""}) {
    EXPECT_THAT(error_for(source, "add"), HasSubstr("cannot be named in an #include"));
  }
  EXPECT_THAT(error_for("a.cpp", "add-custom"), HasSubstr("the entry 'add-custom' is not a C++ name"));
}

TEST(BakeConstant, ReplacesEveryMarker) {
  EXPECT_EQ(tensor::bake_constant("a=@;b=@;", "@", std::string("\x01\x00\xff", 3)),
            "a={0x01, 0x00, 0xff};b={0x01, 0x00, 0xff};");
  EXPECT_EQ(tensor::bake_constant("0x", "0x", "\x10"), "{0x10}");
  EXPECT_THAT(error_of([] { tensor::bake_constant("a", "@", "x"); }), HasSubstr("no marker '@'"));
  EXPECT_THAT(error_of([] { tensor::bake_constant("@", "@", ""); }), HasSubstr("empty"));
}

}  // namespace
}  // namespace kiln::cann
