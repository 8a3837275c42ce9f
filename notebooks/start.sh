#!/usr/bin/env bash
# Installs everything, then opens the starter notebook. Arguments go to JupyterLab.
set -euo pipefail
cd "$(dirname "$0")/.."

bash .ci/install
export PATH="$PWD/.venv/bin:$PATH"
[ "$(id -u)" = 0 ] && set -- --allow-root "$@"
exec jupyter lab notebooks/starter.ipynb "$@"
