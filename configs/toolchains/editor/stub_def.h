// Hides the device's keywords from an editor, where the toolkit has no CPU debug mode with a header of this
// name.
#pragma once

#define __global__
#define __aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
