#!/usr/bin/env bash
# Set everything up, then run the tests on up to four cores. Arguments go to pytest.
# `-m slurm` runs instead the tests that start a real SLURM, which need its programs and root.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh test
exec .venv/bin/python -m pytest -n auto --maxprocesses 4 --dist loadfile "$@"
