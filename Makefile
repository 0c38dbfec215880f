# The everyday commands. Each does its own set-up; CMakeLists.txt describes the build.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD = cmake --build $(1) --parallel $(JOBS)

.PHONY: all unit asan tsan fuzzers fuzz demo test test-all lint format bench install deb tarball clean setup setup-test
.NOTPARALLEL:

all: build/build.ninja
	@$(call BUILD,build)

unit: setup-test build/build.ninja
	@$(call BUILD,build) --target unit

asan: setup-test build/asan/build.ninja
	@$(call BUILD,build/asan) --target all unit

tsan: setup-test build/tsan/build.ninja
	@$(call BUILD,build/tsan)

fuzzers: setup-test build/fuzz/build.ninja
	@$(call BUILD,build/fuzz) --target fuzz

fuzz: all fuzzers
	@PYTHONPATH=tests /usr/bin/python3 -m fuzz.campaign $(ARGS)

demo: all
	@examples/cricket/demo.sh "$(DATA)"

# ThreadSanitizer holds a signal back from a thread that waits for a lock, which these tests need.
RACES = TEST_SETTINGS=hostile SAMOVAR=build/tsan/samovar scripts/test.sh --numprocesses $(JOBS) \
	-k 'not stop_while_waiting and not runaway and not interrupt_stops'

test: lint all asan tsan fuzzers
	@SAMOVAR=build/asan/samovar scripts/test.sh --numprocesses $(JOBS)
	@$(RACES) tests/engine tests/relational/*.test tests/server/test_guards.py tests/server/test_runs.py

test-all: test
	@TEST_SETTINGS=all scripts/test.sh --numprocesses $(JOBS) -k hostile
	@$(RACES) $(addprefix --ignore=tests/,unit fuzz crash limits java/rhino.test)
	@TEST_EVERY_FILE=1 scripts/test.sh --numprocesses $(JOBS) tests/messy
	@TEST_EVERY_LIMIT=1 scripts/test.sh --numprocesses $(JOBS) tests/limits
	@TEST_EVERY_CALL=1 scripts/test.sh --numprocesses $(JOBS) --timeout 3600 tests/crash
	@scripts/setup.sh mysql
	@TEST_MYSQL_KIND=mysql SAMOVAR=build/asan/samovar scripts/test.sh --numprocesses $(JOBS) -k mysql
	@scripts/setup.sh files
	@TEST_FILE_SERVERS=1 SAMOVAR=build/asan/samovar scripts/test.sh tests/remote/test_servers.py tests/remote/test_ssh.py
	@scripts/setup.sh mongodb
	@TEST_MONGODB=1 SAMOVAR=build/asan/samovar scripts/test.sh --numprocesses $(JOBS) tests/mongo
	@scripts/setup.sh spark
	@TEST_SPARK=1 scripts/test.sh tests/spark/test_cluster.py
	@tests/packages/prove.sh

lint: setup-test build/build.ninja
	@scripts/lint.sh

format: setup-test
	@git ls-files -z --cached --others --exclude-standard '*.c' '*.h' '*.cpp' | xargs -0r clang-format -i
	@web/node_modules/.bin/prettier --write --log-level warn web

bench: all
	@scripts/setup.sh bench
	@/usr/bin/python3 -m bench $(ARGS)

install: all
	@cmake --install build --prefix "$$(realpath -ms "$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~/,$(HOME)/,$(PREFIX)),$(PREFIX))")" --strip

deb tarball: all
	@scripts/setup.sh package
	@packaging/$@.sh

clean:
	rm -rf build

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh test

build/build.ninja: | setup
	@cmake -S . -B build -G Ninja --log-level=WARNING

build/asan/build.ninja: | setup
	@cmake -S . -B build/asan -G Ninja --log-level=WARNING -DSAMOVAR_SANITIZE=ON

build/tsan/build.ninja: | setup
	@cmake -S . -B build/tsan -G Ninja --log-level=WARNING -DSAMOVAR_TSAN=ON

build/fuzz/build.ninja: | setup
	@CC=clang CXX=clang++ cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DSAMOVAR_FUZZ=ON
