#!/bin/sh
# demo.sh ASRUN DIR makes a Go repository in DIR with a bug and its fix, proves
# the fix, and publishes that note beside the starter's.
set -eu
asrun=$1 project=$2 files=$(cd "$(dirname "$0")/testdata" && pwd)

# The demo's commits owe nothing to your git settings.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
commit() { git add -A && git -c user.name=demo -c user.email=demo@example.com commit -qm "$1"; }
show() { printf '\n== asrun %s\n' "$1" && "$asrun" "$@"; }

mkdir -p "$project" && cd "$project"
git init -q && git symbolic-ref HEAD refs/heads/main
show init
cp "$files"/bug/* .
show init --detect
commit "Add tax to a total"
cp "$files"/fix/* .
commit "Round half a cent up"

show run user-id
show prove --note "Totals round half up"
show publish
show verify public
printf '\nOpen file://%s/public/notes/totals-round-half-up.html\n' "$PWD"
