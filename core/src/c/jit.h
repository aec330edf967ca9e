#pragma once

#include "c/bridge.h"
#include "kiln/jit.h"

struct kiln_jit {
  kiln::Jit jit;
};

struct kiln_prepared_request {
  kiln::PreparedRequest request;
};
