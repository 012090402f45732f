#!/usr/bin/env bash
# Usage: same-output.sh PYTHON SEED CLANG-FLAG...
# Builds one random program with and without the flags in the file `select`, and runs both.
set -euo pipefail
"$1" "$(dirname "$0")/random_program.py" "$2" >program.c
shift 2
clang "$@" program.c -o plain
clang "$@" @select program.c -o selecting
./plain >expected
DEVMAP_LOG=1 ./selecting 2>log | diff expected -
# The comparison means something only if both ways were taken.
grep -q ': host' log
grep -q 'its data is there' log
