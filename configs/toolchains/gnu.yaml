# What the failures of GCC, Clang and their descendants look like.
format: 1
parallel_jobs_variables: [TILINGKEY_PARALLEL_JOB]
retry:
  - name: killed
    kind: killed
    match: ["command: Killed", Killed signal terminated, terminated with signal 9, terminated by signal 9,
            "LLVM ERROR: out of memory", out of memory allocating, virtual memory exhausted]
  - name: missing-header
    kind: missing_header
    match: ["fatal error: '*' file not found", ":*: fatal error: *: No such file or directory"]
  - name: option
    kind: toolchain
    match: [unsupported option, unknown argument, unrecognized command*line option, Unknown command line argument]
  - {name: source, kind: source, match: [":*:*: error: ", ":*:*: fatal error: "], stages: [discover, compile]}
  - {name: link, kind: link, match: [undefined symbol, undefined reference, multiple definition, duplicate symbol]}
  - name: crash
    kind: crash
    match: [internal compiler error, failed due to signal, terminated by signal, PLEASE submit a bug report]
