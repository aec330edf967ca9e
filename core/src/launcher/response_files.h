#pragma once

#include "kiln/job.h"

namespace kiln {

/// `words`, with the words of each readable @FILE in its place, split as GCC and Clang do.
/// That goes for -Wl,@FILE too.
/// Throws NotUnderstood for files that name each other without end, or that are not plain text.
Args expand_response_files(const Args& words);

/// Whether a compiler that is given the `expanded` words does what it would with the files.
bool can_replace_response_files(const Args& expanded);

}  // namespace kiln
