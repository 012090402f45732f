#!/usr/bin/env bash
# Runs a command that must exit with 1 and print one line, and passes that line on.
output=$("$@" 2>&1)
status=$?
echo "$output"
[[ $status == 1 && $(wc -l <<<"$output") == 1 ]]
