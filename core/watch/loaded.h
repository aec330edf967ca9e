#pragma once

/* What the dynamic loader has put into this process. */

/* Notes the libraries that come after this one. Nothing else here may be called before it. */
void index_libraries(void);

/* As dlsym(RTLD_NEXT), which before glibc 2.34 would need libdl. It takes no lock and allocates nothing. */
void* find_next(const char* name);

/* Calls `visit` with each library's file, but for this one's and those that it was called with before. */
void visit_new_libraries(void (*visit)(const char* file));

/* Whether the program is written in Go, which makes its system calls without the C library. */
int is_go_program(void);
