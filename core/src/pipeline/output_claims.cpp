#include "pipeline/output_claims.h"

#include "support/file.h"

namespace kiln {

void OutputClaims::claim(const std::string& file, const std::string& binary, const NamedOutput* named) {
  const std::lock_guard lock(mutex_);
  const auto [first, is_new] = claims_.try_emplace(file, Claim{binary, named});
  const Claim& other = first->second;
  if (is_new || (named == nullptr && other.named == nullptr)) return;
  const std::string name(name_of(file));
  throw Error(ErrorKind::configuration, (named != nullptr ? named : other.named)->where,
              other.binary != binary ? "both " + other.binary + " and " + binary + " would write " + name +
                                           "; put ${name} in the step's 'output'"
                                     : "two steps of " + binary + " would write " + name +
                                           "; choose another 'output', or give none to replace the binary");
}

}  // namespace kiln
