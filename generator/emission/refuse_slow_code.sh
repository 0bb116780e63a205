#!/bin/sh
# Usage: refuse_slow_code.sh COMMAND...
# Runs a compile command, and fails it if ptxas spills registers, puts an array in local memory or
# serialises wgmma. ptxas reports the last as an info line, which no flag turns into an error.
messages=$("$@" 2>&1)
status=$?
[ -z "$messages" ] || printf '%s\n' "$messages"
case $messages in
*"Registers are spilled"* | *"Local memory used"* | *"Potential Performance Loss"*)
  echo "error: this kernel would be slow. Choose another tile, or move it from" \
    "generator/manifest.py to a --manifest of your own, where this is only a warning."
  exit 1
  ;;
esac
exit $status
