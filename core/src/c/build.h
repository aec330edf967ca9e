#pragma once

#include "c/bridge.h"

struct kiln_project {
  kiln::Project project;
};

struct kiln_cancellation {
  kiln::Cancellation cancellation;
};

namespace kiln::c {

BuildRequest request_of(const kiln_build_request* pointer);

}  // namespace kiln::c
