#!/usr/bin/env bash
# Installs the Python package outside the checkout, from its wheel and from a git URL, and uses it.
# The git URL holds only what is committed. Run it under `uv run`.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python packaging/checks/samples.py "$work/samples"
uv build --quiet --out-dir "$work/dist"
uv export --quiet --frozen --no-dev --no-emit-project --no-hashes -o "$work/locked.txt" >/dev/null

for source in "$work"/dist/*.whl "git+file://$PWD@$(git rev-parse HEAD)"; do
    echo "== installed from $source"
    uv venv --quiet --clear --python "$(command -v python)" "$work/venv"
    uv pip install --quiet --python "$work/venv" --constraints "$work/locked.txt" "$source"
    python packaging/checks/smoke.py "$work/samples" "$work/venv/bin/emberwatch"
done
