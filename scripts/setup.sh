#!/usr/bin/env bash
# Make .venv and install gridrun in it, with the extras given, unless that is already done.
set -euo pipefail
cd "$(dirname "$0")/.."

supported='import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))'
if [[ ! -x .venv/bin/pip ]]; then
  for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 ""; do
    [[ -n $python ]] || { echo "gridrun needs Python 3.11 to 3.13: set PYTHON to one." >&2; exit 1; }
    "$python" -c "$supported" 2>/dev/null && break
  done
  "$python" -m venv .venv
fi

stamp=".venv/installed-${1:-plain}"
if ! cmp -s pyproject.toml "$stamp"; then
  echo "Installing gridrun and what it needs in .venv" >&2
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".${1:+[$1]}"
  cp pyproject.toml "$stamp"
fi
