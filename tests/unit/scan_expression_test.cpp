#include <gmock/gmock.h>

#include <random>

#include "cann/scan/constants.h"

namespace kiln::cann {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> result;
  for (const Token& token : Tokens(text, "a.cpp")) result.emplace_back(token.text);
  return result;
}

/// The value of the expression in `KEY(...)`, or the error's message.
std::string key_in(const std::string& source) {
  const Tokens tokens(source, "a.cpp");
  const Token* key =
      std::find_if(tokens.begin(), tokens.end(), [](const Token& token) { return token.is("KEY"); });
  try {
    const Integer value =
        Constants(tokens).evaluate({key + 2, closing_bracket(key + 1, tokens.end())}, "the key");
    return value.negative() ? "-" + std::to_string(-value.bits) : std::to_string(value.bits);
  } catch (const Error& error) {
    return error.what();
  }
}

std::string value_of(const std::string& expression) {
  return key_in("KEY(" + expression + ")");
}

TEST(Lexer, SplitsAsTheCompilerDoes) {
  EXPECT_THAT(words("a::b>>=1'000ULL+.5e-3->x..."),
              ElementsAre("a", "::", "b", ">>=", "1'000ULL", "+", ".5e-3", "->", "x", "..."));
  EXPECT_THAT(words("a /* b */ c // d \\\n e\nf"), ElementsAre("a", "c", "f"));
  EXPECT_THAT(words(R"("a\"//" '"' u8"b" x"c")"), ElementsAre(R"("a\"//")", "'\"'", "u8\"b\"", "x", "\"c\""));
  EXPECT_THAT(words("R\"x(a)\"\n)x\" b"), ElementsAre("R\"x(a)\"\n)x\"", "b"));
  EXPECT_THAT(words("don't stop\nhere"), ElementsAre("don", "'t stop", "here"));
  EXPECT_THAT(words("\xEF\xBB\xBF#define A \\\r\n 1 // c\r\nb # c"),
              ElementsAre("#define A \\\r\n 1", "b", "#", "c"));
}

TEST(Lexer, FollowsLineMarkers) {
  const Tokens tokens("a\r\n/*\n*/b\n# 40 \"d\\303\\251j\\\\a.h\" 1 3\nc\nR\"(\n)\" d\n#line 7\ne", "x.cpp");
  std::vector<std::string> places;
  for (const Token& token : tokens) places.push_back(tokens.location(token).str());
  EXPECT_THAT(places,
              ElementsAre("x.cpp:1", "x.cpp:3", "déj\\a.h:40", "déj\\a.h:41", "déj\\a.h:42", "déj\\a.h:7"));
}

TEST(Lexer, BlanksAndCommentsChangeNoToken) {
  const std::vector<std::string> samples = {"name", "0x1'f", "\"/*\"", "'\\''",
                                            "<<=",  "::",    "@",      "R\"(//)\""};
  const std::vector<std::string> gaps = {" ", "\r\n", "/* \" */", "// '\n", " \\\n", "\n# 3 \"f\"\n"};
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<std::string> expected;
    std::string text;
    for (int i = 0; i < 20; ++i)
      text += expected.emplace_back(samples[random() % samples.size()]) + gaps[random() % gaps.size()];
    ASSERT_EQ(words(text), expected) << text;
  }
}

// The compiler of this test is the oracle.
#define EXPECT_AS_COMPILED(...) EXPECT_EQ(value_of(#__VA_ARGS__), std::to_string(__VA_ARGS__))

TEST(Expression, AgreesWithTheCompiler) {
  EXPECT_AS_COMPILED(0x10 + 010 + 0b11 + 2'000 + 'a');
  EXPECT_AS_COMPILED(18446744073709551615ULL);
  EXPECT_AS_COMPILED(2 + 3 * 4 - 10 / 3 % 2);
  EXPECT_AS_COMPILED(-7 / 2 + -7 % 2 + (-8 >> 1));
  EXPECT_AS_COMPILED(0U - 1);
  EXPECT_AS_COMPILED(0xFFFFFFFF + 1);
  EXPECT_AS_COMPILED(4294967295 + 1);
  EXPECT_AS_COMPILED(~0U + 1L);
  EXPECT_AS_COMPILED(1 << 31);
  EXPECT_AS_COMPILED((uint8_t)300 + static_cast<std::int8_t>(200) + uint64_t{7} + (unsigned short)-1);
  EXPECT_AS_COMPILED(10 * sizeof(long long) + sizeof(bool) + !0 + true);
  EXPECT_AS_COMPILED(false ? 1 : true ? 2 : 3);
  EXPECT_EQ(value_of("-1 < 1U"), "0");
  EXPECT_EQ(value_of("1 ? -1 : 1U"), "4294967295");
  EXPECT_EQ(value_of("1 | 2 ^ 3 & 4 == 4 << 0"), "3");
  EXPECT_EQ(value_of("0 && 1 / 0 || (1 ? 1 : 1 << 99)"), "1");
}

template <typename A, typename B>
void check_random_operands(std::mt19937_64& random, const std::string& type_a, const std::string& type_b) {
  for (int round = 0; round < 50; ++round) {
    const auto a = static_cast<A>(random() >> random() % 64);
    const auto b = static_cast<B>(random() >> random() % 64 | 1);
    const auto check = [&](const std::string& op, auto expected) {
      const std::string text =
          "(" + type_a + ")" + std::to_string(a) + op + "(" + type_b + ")" + std::to_string(b);
      EXPECT_EQ(value_of(text), std::to_string(expected)) << text;
    };
    using Common = decltype(a + b);
    check("/", a / b);
    check("%", a % b);
    check("^", a ^ b);
    check("<=", static_cast<Common>(a) <= static_cast<Common>(b));
    if (Common product{}; std::is_unsigned_v<Common> || !__builtin_mul_overflow(a, b, &product))
      check("*", a * b);
  }
}

TEST(Expression, ConvertsRandomOperandsAsTheCompilerDoes) {
  std::mt19937_64 random(2);
  check_random_operands<std::int8_t, std::uint16_t>(random, "int8_t", "uint16_t");
  check_random_operands<int, unsigned>(random, "int", "unsigned");
  check_random_operands<unsigned, long>(random, "unsigned", "long");
  check_random_operands<std::uint64_t, short>(random, "uint64_t", "short");
}

TEST(Expression, RefusesWhatHasNoValue) {
  EXPECT_EQ(key_in("\nKEY(1 / 0)"), "a.cpp:2: error: cannot evaluate the key '1 / 0': it divides by zero");
  EXPECT_THAT(value_of("2147483647 + 1"), HasSubstr("overflows"));
  EXPECT_THAT(value_of("(-9223372036854775807 - 1) / -1"), HasSubstr("overflows"));
  EXPECT_THAT(value_of("1 << 32"), HasSubstr("shift count"));
  EXPECT_THAT(value_of("18446744073709551616"), HasSubstr("64 bits"));
  EXPECT_THAT(value_of("1.5"), HasSubstr("'1.5' is not an integer"));
  EXPECT_THAT(value_of("09"), HasSubstr("'09' is not an integer"));
  EXPECT_THAT(value_of("1 +"), HasSubstr("incomplete"));
  EXPECT_THAT(value_of("make(1)"), HasSubstr("it calls 'make'"));
  EXPECT_THAT(value_of(std::string(10000, '(') + "1" + std::string(10000, ')')),
              HasSubstr("nested more than 256"));
}

TEST(Constants, ReadsEachFormOfDeclaration) {
  EXPECT_EQ(key_in("constexpr int a = 1, b{a + 1}; static const auto c = 10 * b; KEY(a + b + c)"), "23");
  EXPECT_EQ(key_in("using K = uint8_t; typedef K L; [[maybe_unused]] L const a(257); KEY(a)"), "1");
  EXPECT_EQ(key_in("constexpr uint64_t one = 1; KEY(one << 40)"), "1099511627776");
  EXPECT_EQ(key_in("enum { a, b, c = b + 9, d, }; KEY(d)"), "11");
  EXPECT_EQ(key_in("enum class E : uint64_t { a = 1, b = a << 40 }; constexpr E e = E::b; KEY(uint64_t(e))"),
            "1099511627776");
  EXPECT_EQ(key_in("struct S { public: static constexpr int a = 4; }; KEY(S::a)"), "4");
  EXPECT_EQ(key_in("#define SUM 1 + 2\nconstexpr int a = SUM * 3; KEY(a * SUM)"), "9");
}

TEST(Constants, FollowsScopes) {
  const std::string source = "constexpr int k = 1; namespace a::b { constexpr int k = 2, m = k; } ";
  EXPECT_EQ(key_in(source + "KEY(k + 10 * a::b::m)"), "21");
  EXPECT_EQ(key_in(source + "namespace a { namespace b { void f() { KEY(k + 10 * ::k); } } }"), "12");
  EXPECT_EQ(key_in(source + "void f() { { const int k = 3; } KEY(k); const int k = 4; }"), "1");
  EXPECT_EQ(key_in(source + "void f() { const int k = 3; if (x) { KEY(k); } }"), "3");
  EXPECT_EQ(key_in(source + "void f() { using a::b::k; KEY(k); }"), "2");
  EXPECT_EQ(key_in(source + "namespace c = a::b; using namespace c; KEY(m)"), "2");
  EXPECT_EQ(key_in(source + "inline namespace v1 { namespace { const int n = 5; } } KEY(n)"), "5");
  EXPECT_EQ(key_in(source + "struct S { void f() { KEY(k); } static const int k = 6; };"), "6");
  EXPECT_EQ(key_in("struct B { enum { k = 7 }; }; template <class T> struct S : B {};"
                   "template <class T> void S<T>::f() { KEY(k); }"),
            "7");
}

TEST(Constants, NeverGuesses) {
  const std::string outer = "constexpr int k = 1;\n";
  EXPECT_THAT(key_in("KEY(k)"), HasSubstr("'k' is not a known constant"));
  for (const char* hiding :
       {"template <int k> void f() { KEY(k); }", "void f(int k) { KEY(k); }",
        "void f() { int k = 2; KEY(k); }", "void f() { const int& k = x; KEY(k); }",
        "void f() { for (int k = 0;;) KEY(k); }", "struct S { const int k = 2; void f() { KEY(k); } };"}) {
    EXPECT_THAT(key_in(outer + hiding), HasSubstr("'k', declared at a.cpp:2, is not an integer constant"))
        << hiding;
  }
  EXPECT_THAT(key_in(outer + "struct S { static const int k = 2; }; void S::f() { KEY(k); }"),
              HasSubstr("ambiguous"));
  EXPECT_THAT(key_in("#if A\nconst int k = 1;\n#else\nconst int k = 2;\n#endif\nKEY(k)"),
              HasSubstr("a.cpp:2 and at a.cpp:4"));
  EXPECT_THAT(key_in("#define N 1\n#define N 2\nKEY(N)"), HasSubstr("several definitions"));
  EXPECT_THAT(key_in("enum { a,\n#if A\nb,\n#endif\nc }; KEY(c)"), HasSubstr("not an integer constant"));
  EXPECT_THAT(key_in("constexpr float f = 2; KEY(f)"), HasSubstr("not an integer constant"));
  EXPECT_THAT(key_in("const int k = k + 1; KEY(k)"), HasSubstr("too deeply"));
}

}  // namespace
}  // namespace kiln::cann
