#pragma once

#include "kiln/job.h"

namespace kiln {

/// `words`, with the words of each readable @FILE in its place, split as GCC and Clang do.
/// Throws NotUnderstood for files that name each other without end, or that are not plain text.
Args expand_response_files(const Args& words);

}  // namespace kiln
