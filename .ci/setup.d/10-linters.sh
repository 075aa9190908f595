# shellcheck shell=bash disable=SC2154
apt_install shellcheck
conda_install golangci-lint=2.12.2 ruff=0.16.9 mypy=2.3.0
mkdir -p "$tools/lint"
cp .ci/lint/package.json "$tools/lint/"
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools/lint"
