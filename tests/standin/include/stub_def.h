// Stands in for the header by which CPU debug mode hides the device's keywords.
#pragma once

#define __global__
#define __aicore__
#define __gm__
#define __ubuf__
