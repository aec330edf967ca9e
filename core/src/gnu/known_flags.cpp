#include "gnu/known_flags.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {
namespace {

// Patterns, each ended by '|'.

/// These would pass for members of a family below.
constexpr std::string_view kExceptions =
    "-Wl,*|-Wa,*|-Wp,*|-mllvm*|-module*|-fno-integrated-as|-fsanitize-*list*|";

constexpr std::string_view kFamilies =
    "-D*|-U*|-W*|-O*|-m*|-fno-*|-std=*|--std=*|-stdlib=*|-w|-ansi|-pedantic*|-pipe|-pthread|-pg|-nostdinc*|"
    "-nostdlibinc|-nobuiltininc|-undef|-trigraphs|-Qunused-arguments|--param *|--param=*|-target "
    "*|--target=*|"
    "--sysroot *|--sysroot=*|-isysroot *|--gcc-toolchain=*|-no-canonical-prefixes|-pie|-no-pie|-rdynamic|"
    // Debug information, but for the forms that record the command line or the object's name.
    "-g|-g0|-g1|-g2|-g3|-ggdb*|-gdwarf*|-gline-tables-only|-gcolumn-info|-gstrict-dwarf|-gz|-gz=*|-gno-*|"
    "-fdebug-prefix-map=*|-ffile-prefix-map=*|-fmacro-prefix-map=*|-fdebug-types-section|-fstandalone-debug|"
    "-flimit-debug-info|-fvar-tracking*|"
    // The language.
    "-fexceptions|-fcxx-exceptions|-fnon-call-exceptions|-frtti|-fpermissive|-fcoroutines*|-fconcepts*|"
    "-fchar8_t|-fsigned-*|-funsigned-*|-fshort-*|-fms-extensions|-fdeclspec|-fgnu*|-ffreestanding|-fhosted|"
    "-fbuiltin*|-fcommon|-fopenmp|-fopenmp-simd|-fopenmp=*|-ftemplate-*|-fconstexpr-*|-fbracket-depth=*|"
    "-fsized-deallocation|-faligned-*|-fthreadsafe-statics|-fabi-version=*|-f*-charset=*|-fpack-struct*|"
    "-flax-vector-conversions*|-fuse-cxa-atexit|"
    // Code generation.
    "-fPIC|-fpic|-fPIE|-fpie|-fplt|-fvisibility*|-fsemantic-interposition|-ftls-model=*|-ffunction-sections|"
    "-fdata-sections|-f*omit-frame-pointer|-f*unwind-tables|-fstack-protector*|-fstack-clash-protection|"
    "-fstack-check*|-fcf-protection*|-ftrivial-auto-var-init=*|-fzero-*|-fsanitize=*|-fsanitize-recover*|"
    "-fsanitize-trap*|-fsanitize-address-*|-fstrict-*|-fwrapv|-ftrapv|-f*-math|-f*-math-*|-fmath-errno|"
    "-ffp-*|-fexcess-precision=*|-ffloat-store|-funroll-*|-finline*|-ftree-*|-fipa-*|-floop-*|-f*vectorize|"
    "-falign-*|-fmerge-*|-fconserve-stack|-fpatchable-function-entry=*|-frandom-seed=*|-flto|-flto=*|"
    "-ffat-lto-objects|-fintegrated-as|"
    // Diagnostics.
    "-fdiagnostics-color*|-fdiagnostics-show-*|-fcolor-diagnostics|-fansi-escape-codes|-fmessage-length=*|"
    "-ferror-limit=*|-fmax-errors=*|-f*-backtrace-limit=*|-ftrack-macro-expansion*|";

/// What may be handed on to the preprocessor, the assembler and the back end.
constexpr std::string_view kHandedOn =
    "-Wp,-D*|-Wp,-U*|-Wa,--noexecstack|-Wa,-m*|-mllvm -disable-*|-mllvm -inline-threshold=*|"
    "-mllvm -unroll-*|-mllvm -instcombine-*|";

bool is_in(std::string_view patterns, std::string_view word) {
  while (!patterns.empty()) {
    const std::size_t end = patterns.find('|');
    if (matches(patterns.substr(0, end), word)) return true;
    patterns.remove_prefix(end + 1);
  }
  return false;
}

}  // namespace

bool is_known_flag(std::string_view flag) {
  // A second comma would start another flag.
  if (is_in(kExceptions, flag))
    return is_in(kHandedOn, flag) && std::count(flag.begin(), flag.end(), ',') < 2;
  return is_in(kFamilies, flag);
}

bool is_known_language(std::string_view language) {
  return is_in("c|c++|", language);
}

bool is_known_extension(std::string_view extension) {
  return is_in(".c|.cc|.cpp|.cxx|.c++|.C|", extension);
}

}  // namespace kiln
