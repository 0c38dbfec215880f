# One libFuzzer program holds every target of tests/fuzz. The wrapped calls are in sandbox.c.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
add_executable(fuzz ${fuzz_sources} tests/unit/json_shred.cpp)
target_include_directories(fuzz PRIVATE tests)
target_compile_definitions(fuzz PRIVATE FUZZ_PROJECT_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz PRIVATE samovar_core)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer
  LINKER:--wrap=fork,--wrap=posix_spawn,--wrap=posix_spawnp,--wrap=dynlib_load)
set_source_files_properties(src/base/arena.c PROPERTIES
  COMPILE_DEFINITIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
