#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cann/generate/conditionals.h"
#include "cann/generate/host_tiling.h"
#include "cann/scan/constants.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {

/// The tiling macros in one file of the host's source. A struct is parsed only when asked for, so one that
/// another operator owns cannot fail the build.
class HostSource {
 public:
  struct Definition {
    std::string name;
    TokenRange body;
    Location where;
  };

  struct Registration {
    std::string name;  ///< `<operator>`, `<operator>_<key>` or `<struct>Op`.
    std::string struct_name;
    Location where;
  };

  /// Makes `file` ready to be one of the constructor's `files`.
  static ActiveText prepare(const HostTilingFile& file);

  /// Reads `files[index]`, whose constants may come from any of `files`. They must outlive this.
  HostSource(const std::vector<ActiveText>& files, std::size_t index);

  const std::vector<Definition>& definitions() const { return definitions_; }
  const std::vector<Registration>& registrations() const { return registrations_; }

  HostTilingStruct parse(const Definition& definition);

 private:
  struct Call {
    std::vector<TokenRange> arguments;
    const Token* end;
  };

  Call read_call(const Token* macro, const Token* last, std::string_view usage) const;
  std::string read_name(TokenRange argument, std::string_view what) const;
  const Token* index_definition(const Token* macro);
  const Token* index_registration(const Token* macro);
  const Token* read_field(const Token* macro, const Token* last, HostTilingStruct& owner);
  std::string read_scalar_type(TokenRange argument) const;
  std::uint64_t read_length(TokenRange argument);
  void refuse_if_skipped(std::string_view name) const;

  const std::vector<ActiveText>& files_;
  const ActiveText& own_;
  const std::string text_;
  const Tokens tokens_;
  Constants constants_;
  std::vector<Definition> definitions_;
  std::vector<Registration> registrations_;
};

}  // namespace kiln::cann
