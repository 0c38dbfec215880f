#!/usr/bin/env bash
# Lints the files given, or the whole tree. Every linter runs, even when an earlier one fails.
set -uo pipefail

files=()
[ $# = 0 ] || mapfile -t files < <(realpath --relative-to="$(dirname "$0")/.." "$@")
cd "$(dirname "$0")/.." || exit
[ $# != 0 ] || mapfile -t files < <(git ls-files --cached --others --exclude-standard |
    grep -vxFf <(git ls-files --deleted))

status=0

# lint PATTERN COMMAND...: gives the command the files whose paths match, if there are any.
lint() {
    local pattern=$1 file chosen=()
    shift
    for file in "${files[@]}"; do
        [[ $file =~ $pattern ]] && chosen+=("$file")
    done
    [ ${#chosen[@]} = 0 ] || "$@" "${chosen[@]}" || status=1
}

# shellcheck disable=SC2317 # called through lint
tidy() {
    make --silent build/build.ninja && ninja -C build --quiet build.ninja >/dev/null &&
        printf '%s\0' "$@" | xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build
}

# shellcheck disable=SC2317 # called through lint
types() {
    web/node_modules/.bin/tsc --project web
}

lint '\.(c|h|cpp)$' clang-format --dry-run --Werror
lint '^src/' /usr/bin/python3 scripts/check_source.py
lint '\.sh$|^\.ci/run$|^packaging/debian/p' shellcheck --external-sources
lint '\.py$' /usr/bin/python3 -m flake8
lint '^(bench|examples|scripts|spark)/.*\.py$' /usr/bin/python3 -m mypy --no-error-summary
lint '^web/.*\.tsx?$' types
lint '^web/.*\.(tsx?|css|js)$' web/node_modules/.bin/prettier --check --log-level warn
lint '\.tsx?$|^src/steps/script/runtime/.*\.js$' web/node_modules/.bin/eslint --config web/eslint.config.js --max-warnings 0
lint '^(src|tests/unit)/.*\.(c|cpp)$' tidy

[ $status != 0 ] || echo "lint: ${#files[@]} files, no findings"
exit $status
