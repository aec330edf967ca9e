# kiln_add_fuzzer(NAME LIBRARY) builds NAME.cpp as fuzz_NAME. Its first inputs are in seeds/NAME.
function(kiln_add_fuzzer name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

kiln_add_fuzzer(constants kiln_cann_scan)
kiln_add_fuzzer(discovery kiln_cann_scan)
kiln_add_fuzzer(host_tiling kiln_cann_generate)
kiln_add_fuzzer(op_host kiln_cann_host)
