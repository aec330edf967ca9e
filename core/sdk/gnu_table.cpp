#include "sdk/gnu_table.h"

#include <algorithm>
#include <array>

#include "sdk/made_once.h"

namespace kiln::gnu {
namespace {

enum class Form {
  flag,      ///< One word, which the pattern matches whole.
  separate,  ///< "NAME VALUE" or "NAME=VALUE".
  either,    ///< "NAME VALUE" or "NAMEVALUE".
  joined,    ///< "NAMEVALUE".
};

/// The first row that matches a word decides, so an exception stands before its family.
struct Row {
  Form form;
  Traits traits;
  std::string_view patterns;  ///< With spaces between them.
  Tool forwards_to = Tool::driver;
};

constexpr Traits kBoth = kCompile | kLink;
constexpr Traits kCodeGeneration = kCompile | kLtoLink;
constexpr Traits kPlain = kKnownToLauncher;
constexpr Traits kDebugInformation = kCodeGeneration | kHidesPaths;
constexpr Traits kSideOutput = kWritesFile | kUsesOutputName;
constexpr Traits kUntracked = kUnknown | kReadsFile | kSideOutput;
/// GCC and the GNU linker take a long option's abbreviations too.
constexpr std::string_view kLongOutput = "--o --ou --out --outp --outpu --output";

constexpr Row kDriver[] = {
    {Form::either, kCompile | kMacro | kPlain, "-D -U"},
    {Form::separate, kCompile | kMacro, "--define-macro --undefine-macro"},

    // Where files are looked for.
    {Form::flag, kCompile | kReadsFile, "-I-"},
    {Form::separate, kCompile | kReadsFile,
     "-include-pch -isystem-after --include --imacros --include-directory --include-directory-after"},
    {Form::either, kCompile | kSearchFolder, "-I -isystem -iquote -idirafter"},
    {Form::either, kCompile | kIncludedFile, "-include"},
    {Form::either, kCompile | kIncludedFile | kUnsafeWithPch, "-imacros"},
    {Form::either, kCompile | kReadsFile,
     "-ivfsoverlay -iprefix -iwithprefixbefore -iwithprefix -iwithsysroot -imultilib -cxx-isystem -F"},
    {Form::either, kCompile | kPlain, "-isysroot"},
    {Form::separate, kBoth | kPlain, "--sysroot -target --target --gcc-toolchain"},
    {Form::separate, kBoth, "-gcc-toolchain -resource-dir -arch"},

    // What is made.
    {Form::flag, kCompile, "-c -objc* -object*"},
    {Form::flag, kCompile | kMakesNoObject, "-E -S -M -MM -fsyntax-only"},
    {Form::either, kBoth | kNamesOutput, "-o"},
    {Form::separate, kBoth | kNamesOutput, kLongOutput},
    {Form::either, kCompile, "-x"},
    {Form::separate, kCompile, "--language --assert -A"},
    {Form::flag, kCompile | kWritesDepfile, "-MD -MMD --write-dependencies --write-user-dependencies"},
    {Form::either, kCompile | kWritesDepfile, "-MF"},
    {Form::either, kCompile | kShapesDepfile, "-MT -MQ"},
    {Form::flag, kCompile | kShapesDepfile, "-MP"},

    // Options for the tools behind the driver.
    {Form::joined, kLink, "-Wl,", Tool::linker},
    {Form::separate, kLink, "-Xlinker --for-linker", Tool::linker},
    {Form::joined, kCompile, "-Wa,", Tool::assembler},
    {Form::separate, kCompile, "-Xassembler --for-assembler", Tool::assembler},
    {Form::joined, kCompile | kUnsafeWithPch, "-Wp,", Tool::preprocessor},
    {Form::separate, kCompile | kUnsafeWithPch, "-Xpreprocessor", Tool::preprocessor},
    {Form::separate, kCompile, "-Xclang -Xanalyzer -Xcompiler -Xarch_* -Xcuda-* -Xopenmp-target",
     Tool::front_end},
    {Form::separate, kCompile, "-mllvm", Tool::back_end},

    // Hidden inputs.
    {Form::flag, kBoth | kReadsFile | kReadsOptions, "@*"},
    {Form::separate, kBoth | kReadsFile | kReadsOptions, "--config"},
    {Form::separate, kBoth | kReadsFile, "-specs --specs -wrapper --prefix"},
    {Form::either, kBoth | kReadsFile, "-B"},
    {Form::flag, kBoth | kReadsFile | kUsesOutputName,
     "-fprofile-*use* -fauto-profile* -fbranch-probabilities"},
    {Form::flag, kBoth | kReadsFile | kUsesModules, "-fmodule* -fprebuilt-module* -fcxx-modules"},
    {Form::flag, kBoth | kReadsFile,
     "--config* --include* -fplugin* -fpass-plugin* -fprofile-list* -fprofile-remapping* -f*list=* "
     "-fsanitize-*list* -fxray-* -fthinlto-index* "
     "-frandomize-layout* -mlink-*"},
    {Form::flag, kBoth | kVolatile,
     "-m*=native* -*-arch=native -v --verbose -### -time* -ftime-report* -fmem-report* -fproc-stat-report*"},
    {Form::flag, kBoth | kVolatile | kSideOutput, "-ftime-*"},

    // Side outputs.
    {Form::either, kCompile | kSideOutput, "-MJ"},
    {Form::separate, kCompile | kSideOutput,
     "-aux-info -dumpbase -dumpbase-ext -dumpdir -serialize-diagnostics --serialize-diagnostics"},
    {Form::flag, kBoth | kSideOutput,
     "-*save-temps* -*save-stats* -*coverage -fprofile-arcs -fprofile-note* -fstack-usage -fcallgraph-info* "
     "-fdump-* -fopt-info* -fsave-optimization-record* -foptimization-record-* "
     "-fdiagnostics-format=*-file -fdiagnostics-*-output=* -fdeps-* -dump*"},
    {Form::flag, kDebugInformation | kSideOutput, "-gsplit-dwarf*"},
    {Form::flag, kBoth | kUsesOutputName,
     "-fprofile-generate* -frecord-command-line -frecord-gcc-switches -grecord-command-line"},

    // The link alone.
    {Form::flag, kLink | kPlain, "-pie -no-pie -rdynamic"},
    {Form::flag, kLink,
     "-s -r -shared* -static* -symbolic -nostdlib -nostdlib++ -nostartfiles -nodefaultlibs -nolibc "
     "-fuse-ld=* --ld-path=* -*rtlib=* -*unwindlib=*"},
    {Form::flag, kCompile | kPlain, "-undef"},
    {Form::either, kLink | kSearchFolder, "-L"},
    {Form::either, kLink | kReadsFile, "-l -T"},
    {Form::either, kLink, "-u -z"},
    {Form::separate, kLink, "-e --entry --force-link --library-directory -rpath"},

    // Debug information and instrumentation.
    {Form::flag, kCodeGeneration | kPlain, "-g0"},
    {Form::flag, kDebugInformation | kUnsafeWithPch | kPlain, "-g3 -ggdb3"},
    {Form::flag, kDebugInformation | kLink | kPlain, "-gz -gz=*"},
    {Form::flag, kDebugInformation | kPlain,
     "-g -g1 -g2 -ggdb* -gdwarf* -gline-tables-only -gcolumn-info -gstrict-dwarf -gno-*"},
    {Form::flag, kDebugInformation | kUsesModules, "-gmodules"},
    {Form::flag, kDebugInformation, "-g*"},
    {Form::flag, kBoth | kHidesPaths | kUnsafeWithPch | kPlain, "-flto -flto=*"},
    {Form::flag, kBoth | kHidesPaths | kUnsafeWithPch, "-flto* -fcoverage-mapping"},
    {Form::flag, kCompile | kHidesPaths | kUnsafeWithPch, "-emit-llvm"},
    {Form::flag, kBoth | kUnsafeWithPch | kPlain,
     "-fsanitize=* -fsanitize-recover* -fsanitize-trap* -fsanitize-address-*"},
    {Form::flag, kBoth | kUnsafeWithPch, "-fsanitize* -fprofile* -fcoverage*"},

    // What changes nothing but the object and the diagnostics.
    {Form::flag, kCompile | kUnsafeWithPch | kPlain, "-trigraphs"},
    {Form::flag, kCompile | kPlain, "-std=* --std=* -ansi -pedantic* -nostdinc* -nostdlibinc -nobuiltininc"},
    {Form::flag, kCompile, "-H -P -C -CC -dD -dM -R* -traditional*"},
    {Form::flag, kCodeGeneration | kPlain, "-W* -w"},
    {Form::separate, kCodeGeneration | kPlain, "--param"},
    {Form::flag, kBoth, "-module* -fno-integrated-as"},
    {Form::flag, kBoth | kPlain,
     "-O* -m* -fno-* -stdlib=* -pipe -pthread -pg -Qunused-arguments -no-canonical-prefixes "
     "-fdebug-prefix-map=* -ffile-prefix-map=* -fmacro-prefix-map=* -fdebug-types-section -fstandalone-debug "
     "-flimit-debug-info -fvar-tracking* "
     // The language.
     "-fexceptions -fcxx-exceptions -fnon-call-exceptions -frtti -fpermissive -fcoroutines* -fconcepts* "
     "-fchar8_t -fsigned-* -funsigned-* -fshort-* -fms-extensions -fdeclspec -fgnu* -ffreestanding -fhosted "
     "-fbuiltin* -fcommon -fopenmp -fopenmp-simd -fopenmp=* -ftemplate-* -fconstexpr-* -fbracket-depth=* "
     "-fsized-deallocation -faligned-* -fthreadsafe-statics -fabi-version=* -f*-charset=* -fpack-struct* "
     "-flax-vector-conversions* -fuse-cxa-atexit -fdollars-in-identifiers -fextended-identifiers -fasm "
     "-fblocks "
     "-fms-compatibility* -fdelayed-template-parsing -fnew-alignment=* -fmax-type-align=* -fcheck-new "
     "-felide-constructors -fsingle-precision-constant "
     // Code generation.
     "-fPIC -fpic -fPIE -fpie -fplt -fvisibility* -fsemantic-interposition -ftls-model=* -ffunction-sections "
     "-fdata-sections -f*omit-frame-pointer -f*unwind-tables -fstack-protector* -fstack-clash-protection "
     "-fstack-check* -fcf-protection* -ftrivial-auto-var-init=* -fzero-* -fstrict-* -fwrapv -ftrapv -f*-math "
     "-f*-math-* -fmath-errno -ffp-* -fexcess-precision=* -ffloat-store -funroll-* -finline* -ftree-* "
     "-fipa-* -floop-* -f*vectorize -falign-* -fmerge-* -fconserve-stack -fpatchable-function-entry=* "
     "-frandom-seed=* -ffat-lto-objects -fintegrated-as -faddrsig -fident -fsplit-stack -ffixed-* -fcx-* "
     "-fsignaling-nans -fkeep-inline-functions -fkeep-static-* -fjump-tables -foptimize-sibling-calls "
     "-fdelete-null-pointer-checks -fdevirtualize* -fexpensive-optimizations -fgcse* -fgraphite* -fivopts "
     "-fprefetch-loop-arrays -frename-registers -freorder-* -fschedule-* -fsched-pressure -fstack-reuse=* "
     "-funswitch-loops -fvect-cost-model=* "
     // Diagnostics.
     "-fdiagnostics-color* -fdiagnostics-show-* -fcolor-diagnostics -fansi-escape-codes -fmessage-length=* "
     "-ferror-limit=* -fmax-errors=* -f*-backtrace-limit=* -ftrack-macro-expansion* -ftabstop=* "
     "-fdiagnostics-urls*"},
    {Form::flag, kBoth, "-f*"},
    {Form::flag, kBoth | kUnknown, "-*"},
};

constexpr Row kPreprocessor[] = {
    {Form::either, kPlain, "-D -U"},
    {Form::separate, kWritesDepfile | kSideOutput, "-MD -MMD"},
    {Form::either, kWritesDepfile | kSideOutput, "-MF"},
    {Form::flag, 0, "-undef -nostdinc* -W* -w -std=* -fopenmp"},
};

/// What Clang's own stages take beyond this is read as the driver would read it.
constexpr Row kFrontEnd[] = {
    {Form::separate, kWritesDepfile | kSideOutput, "-dependency-file"},
    {Form::flag, kReadsFile, "-load -include* -I* */* *file=* *list=* *output=*"},
};

/// Its own flags often start with -o.
constexpr Row kBackEnd[] = {
    {Form::separate, kNamesOutput, "-o --o --output"},
    {Form::flag, kReadsFile | kReadsOptions, "@*"},
    {Form::flag, kReadsFile | kWritesFile, "-load* */* *file=* *list=* *output=*"},
    {Form::flag, kVolatile, "-*time-passes* -*stats"},
    {Form::flag, kPlain, "-disable-* -inline-threshold=* -unroll-* -instcombine-*"},
    {Form::flag, 0, "*"},
};

constexpr Row kAssembler[] = {
    {Form::flag, kPlain, "--noexecstack -m*"},
    {Form::flag, kHidesPaths, "-g* --gdwarf* --gen-debug"},
    {Form::separate, 0, "--defsym -defsym"},
    {Form::separate, kWritesDepfile | kSideOutput, "--MD -MD"},
    {Form::flag, 0,
     "--execstack --32 --64 --x32 -O* -W --warn --no-warn --fatal-warnings -L --keep-locals "
     "--*compress-debug-sections* --size-check=* -EB -EL"},
};

constexpr Row kLinker[] = {
    {Form::separate, 0, "-mllvm", Tool::back_end},
    {Form::separate, kWritesDepfile | kSideOutput, "--dependency-file"},
    {Form::separate, kSideOutput, "-Map --Map --out-implib"},
    {Form::flag, kVolatile, "--build-id=uuid --stats --time-trace*"},
    {Form::separate, 0,
     "-rpath --rpath -rpath-link --rpath-link -soname --soname -h "
     "--exclude-libs --defsym --wrap -wrap --undefined -u -e --entry -init -fini -m "
     "--hash-style --unresolved-symbols --export-dynamic-symbol --sort-section --compress-debug-sections"},
    {Form::separate, kReadsFile,
     "--version-script -version-script -T --script --dynamic-list --retain-symbols-file"},
    {Form::either, kReadsFile, "-l"},
    {Form::either, 0, "-z"},
    {Form::flag, 0,
     "-O* -s -S -x -X -E -( -) -Bstatic -Bdynamic -Bsymbolic* -*static -shared -*pie --strip-* --discard-* "
     "--*as-needed --*whole-archive --*gc-sections --start-group --end-group --push-state --pop-state "
     "--*undefined --*allow-multiple-definition --*undefined-version --*export-dynamic --build-id* "
     "--*new-dtags --*fatal-warnings --warn-* --no-warn-* --icf=* --*relax --sort-common* --eh-frame-hdr "
     "--*copy-dt-needed-entries --emit-relocs --*threads*"},
};

/// For any tool whose own rows do not say otherwise.
constexpr Row kAnyTool[] = {
    {Form::flag, kReadsFile | kReadsOptions, "@* --config --config=*"},
    {Form::either, kNamesOutput, "-o"},
    {Form::separate, kNamesOutput, kLongOutput},
    {Form::flag, kUntracked, "*"},
};

struct Pattern {
  std::string_view text;
  const Row* row;
};

template <typename Visit>
void for_each_word(std::string_view words, Visit visit) {
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = words.find(' ', start);
    visit(words.substr(start, end - start));
  }
}

template <typename... Tables>
std::vector<Pattern> patterns_of(const Tables&... tables) {
  std::vector<Pattern> patterns;
  const auto add = [&](const auto& rows) {
    for (const Row& row : rows)
      for_each_word(row.patterns, [&](std::string_view text) { patterns.push_back({text, &row}); });
  };
  (add(tables), ...);
  return patterns;
}

const std::vector<Pattern>& patterns_for(Tool tool) {
  static MadeOnce<std::vector<Pattern>> driver;
  if (tool == Tool::driver) return driver.get([] { return patterns_of(kDriver); });
  using Others = std::array<std::vector<Pattern>, 5>;
  static MadeOnce<Others> others;
  const auto make = [] {
    return Others{patterns_of(kPreprocessor, kAnyTool), patterns_of(kFrontEnd, kDriver),
                  patterns_of(kBackEnd), patterns_of(kAssembler, kAnyTool), patterns_of(kLinker, kAnyTool)};
  };
  return others.get(make).at(static_cast<std::size_t>(tool) - 1);
}

bool is_listed(std::string_view patterns, std::string_view word) {
  bool listed = false;
  for_each_word(patterns, [&](std::string_view pattern) { listed = listed || matches(pattern, word); });
  return listed;
}

}  // namespace

Meaning look_up(Tool tool, std::string_view word) {
  const std::string_view before_equals = word.substr(0, word.find('='));
  for (const auto& [pattern, row] : patterns_for(tool)) {
    const auto meaning = [row = row](std::size_t name_size, bool value_follows) {
      return Meaning{row->traits, name_size, value_follows, row->forwards_to};
    };
    if (row->form == Form::flag) {
      if (matches(pattern, word)) return meaning(word.size(), false);
    } else if (row->form == Form::separate) {
      if (matches(pattern, before_equals))
        return meaning(std::min(word.size(), before_equals.size() + 1), before_equals.size() == word.size());
    } else if (word.substr(0, pattern.size()) == pattern) {
      return meaning(pattern.size(), row->form == Form::either && word.size() == pattern.size());
    }
  }
  return {kInput};
}

bool is_source_file(std::string_view name) {
  return is_listed("*.c *.cc *.cpp *.cxx *.c++ *.C", name);
}

bool is_source_of_any_language(std::string_view name) {
  return is_source_file(name) || is_listed("*.cp *.CPP *.i *.ii *.S *.sx *.m *.mm *.cu *.h *.hh *.hpp", name);
}

bool is_linker_file(std::string_view name) {
  return is_listed("*.o *.a *.so *.so.* *.ld *.lds", name);
}

bool matches(std::string_view pattern, std::string_view text) {
  // Most of the table's patterns differ from a word in their second character.
  std::size_t same = 0;
  while (same < pattern.size() && pattern[same] != '*') {
    if (same == text.size() || text[same] != pattern[same]) return false;
    ++same;
  }
  if (same == pattern.size()) return same == text.size();
  text.remove_prefix(same);
  pattern.remove_prefix(same + 1);
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.size() >= pattern.size() && text.substr(text.size() - pattern.size()) == pattern;
}

}  // namespace kiln::gnu
