# The libraries, one a line. Each also needs its Debian package in packages.txt.

find_package(PkgConfig REQUIRED)

# Compiles against a pkg-config module without linking it.
function(use_headers module)
  pkg_check_modules(${module} REQUIRED QUIET ${module})
  target_include_directories(samovar_core SYSTEM PUBLIC ${${module}_INCLUDE_DIRS})
endfunction()

function(use_linked module)
  use_headers(${module})
  target_link_libraries(samovar_core PUBLIC ${${module}_LDFLAGS})
endfunction()

# Linked. Every run pays for loading these, so only light libraries belong here.
target_link_libraries(samovar_core PUBLIC pthread m dl)
target_link_libraries(samovar_core PUBLIC bz2)
use_linked(gmp)
use_linked(libdeflate)
use_linked(libisal)
use_linked(libpcre2-8)
use_linked(libutf8proc)
use_linked(libzstd)
use_linked(simdjson)
use_linked(yaml-0.1)
use_linked(zlib)

# Header-only: define XXH_INLINE_ALL before including it.
use_headers(libxxhash)

# Loaded on first use, through base/dynlib.h.
set(DUCKDB_DIR ${PROJECT_SOURCE_DIR}/.deps/duckdb)
target_include_directories(samovar_core SYSTEM PUBLIC ${DUCKDB_DIR})
use_headers(libarchive)
use_headers(libedit)
use_headers(nettle)
use_headers(libxml-2.0)
use_headers(icu-i18n)
use_headers(libmariadb)
use_headers(libmongoc-1.0)
use_headers(libpq)
use_headers(sqlite3)
use_headers(odbc)
use_headers(javascriptcoregtk-4.1)
use_headers(libcurl)
use_headers(libxslt)
use_headers(tidy)
use_headers(libssh)
