#!/usr/bin/env bash
# Set everything up, then compare three selectors on the shipped data. Arguments are overrides.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
"$root/scripts/setup.sh"
exec "$root/.venv/bin/python" -m gridrun -m selector=anova,chi2,relieff "$@"
