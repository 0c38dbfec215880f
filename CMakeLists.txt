# Everything under src/ is one static library, used by the program and by each unit test.
cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

project(samovar VERSION 0.1.0 LANGUAGES C CXX)

option(SAMOVAR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SAMOVAR_FUZZ "Build the fuzz targets, with the same sanitizers; needs clang" OFF)
option(SAMOVAR_TSAN "Build with ThreadSanitizer" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF) # spells the standard out, for clang-tidy
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE SAMOVAR_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -g -ffunction-sections -fdata-sections -fstack-protector-strong
  -ffp-contract=off # the same floating-point results with and without FMA instructions
  -Wall -Wextra -Wshadow -Wundef -Wformat-security -Werror
  -Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-truncation
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
# Old-style DT_RPATH, because the sanitizer's dlopen does not consult the program's DT_RUNPATH.
add_link_options(LINKER:--as-needed,--gc-sections,--disable-new-dtags)

set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
if(SAMOVAR_FUZZ)
  add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer ${sanitizers}
                      -fsanitize=fuzzer-no-link
                      -fno-sanitize=pointer-overflow # unlike gcc, it refuses NULL + 0
                      -w) # warnings are for gcc and clang-tidy
  add_compile_definitions(__SANITIZE_ADDRESS__)
  add_link_options(${sanitizers})
elseif(SAMOVAR_TSAN)
  add_compile_options(-O1 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(SAMOVAR_SANITIZE)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer ${sanitizers})
  # Only when linked statically do both runtimes honour log_path; the tests read those logs.
  # ASan must find __cxa_throw at start-up, before a C++ library is loaded with dlopen.
  add_link_options(${sanitizers} -static-libasan -static-libubsan
                   LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
else()
  add_compile_options(-O2)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.c)
add_library(samovar_core STATIC ${sources})
target_include_directories(samovar_core PUBLIC src)
include(cmake/dependencies.cmake)

# Files that are built into the program (base/embed.h).
file(GLOB script_runtime CONFIGURE_DEPENDS src/steps/script/runtime/*.js)
set_source_files_properties(src/steps/script/engine.c PROPERTIES
  OBJECT_DEPENDS "${script_runtime}" COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}/src")
file(GLOB java_runtime CONFIGURE_DEPENDS src/steps/java/runtime/*.java)
set_source_files_properties(src/steps/java/jvm.c PROPERTIES
  OBJECT_DEPENDS "${java_runtime}" COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}/src")
file(GLOB_RECURSE starter CONFIGURE_DEPENDS packaging/starter/*)
set_source_files_properties(src/cli/init.c PROPERTIES
  OBJECT_DEPENDS "${starter}" COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}/packaging")
set_source_files_properties(src/cluster/spark.c PROPERTIES
  OBJECT_DEPENDS "${PROJECT_SOURCE_DIR}/spark/driver.py" COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}/spark")

set(CMAKE_BUILD_RPATH ${DUCKDB_DIR} ${PROJECT_BINARY_DIR}/tls)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/samovar")

# The designer.
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS web/src/* web/public/*)
file(GLOB web_settings CONFIGURE_DEPENDS web/*.html web/*.json web/*.ts)
add_custom_command(OUTPUT web_assets.c DEPENDS ${web_sources} ${web_settings} COMMENT "Building the designer"
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/build_web.sh web_assets.c web_notices.txt)
target_sources(samovar_core PRIVATE web_assets.c)

add_executable(samovar src/cli/main.c)
target_link_libraries(samovar PRIVATE samovar_core)
foreach(script pan.sh kitchen.sh)
  file(CREATE_LINK samovar ${PROJECT_BINARY_DIR}/${script} SYMBOLIC)
endforeach()

# For the server's TLS: see the source.
foreach(name ssl crypto)
  add_library(openssl_${name} MODULE cmake/openssl_names.c)
  set_target_properties(openssl_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY tls COMPILE_OPTIONS "" LINK_OPTIONS "")
  target_link_libraries(openssl_${name} PRIVATE -l:libssl.so.3)
  add_dependencies(samovar openssl_${name})
endforeach()

if(NOT SAMOVAR_SANITIZE)
  include(packaging/install.cmake)
endif()

# tests/unit/NAME.c becomes the program unit/NAME, through the target unit_NAME.
add_custom_target(unit)
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c)
foreach(source IN LISTS unit_sources)
  cmake_path(GET source STEM name)
  file(GLOB companion tests/unit/${name}.cpp) # for a C++ library that the test compares with
  add_executable(unit_${name} EXCLUDE_FROM_ALL ${source} ${companion})
  target_link_libraries(unit_${name} PRIVATE samovar_core cmocka)
  set_target_properties(unit_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY unit)
  add_dependencies(unit unit_${name})
endforeach()

if(SAMOVAR_FUZZ)
  include(cmake/fuzz.cmake)
endif()
