#!/usr/bin/env bash
# Installs the committed project in each way that the docs offer, and plays the demo with each.
# It needs the package registry and about a minute, which is why it is not among the tests.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Runs a command, which must succeed and report a passing demo.
plays_demo() {
  local way=$1
  shift
  if "$@" >"$work/log" 2>&1 && grep -Eq '^PASS +[1-9][0-9]* passed' "$work/log"; then
    echo "ok: $way"
  else
    cat "$work/log"
    echo "failed: $way" >&2
    exit 1
  fi
}

# Runs a command in a fresh clone, with nothing on PATH but the shell and the programs listed in $1.
fresh_clone() {
  local dir program
  dir=$(mktemp -d "$work/fresh.XXXXXX") && mkdir "$dir/bin" || return
  for program in $(command -v sh env) $1; do ln -s "$program" "$dir/bin/"; done
  git clone --quiet "$checkout" "$dir/clone" && (cd "$dir/clone" && PATH=$dir/bin "${@:2}")
}

# Passes its arguments to `npm install` in an empty project, and runs what that installed.
# A dependency that asks for a later Node than this one fails it.
installed() {
  local dir
  dir=$(mktemp -d "$work/project.XXXXXX") || return
  (cd "$dir" && echo '{}' >package.json && npm install --prefer-offline --engine-strict "$@" &&
    node_modules/.bin/refrain help changelog >/dev/null && node_modules/.bin/refrain demo)
}

# Builds this machine's release file, and unpacks and runs it as a user would.
released() {
  local target
  target=$(node --print 'process.platform + "-" + process.arch')
  (cd "$work/source" && npm run release -- "$target" && cd dist/release && shasum -a 256 --check SHA256SUMS &&
    gunzip "refrain-$target.gz" && chmod +x "refrain-$target" && "./refrain-$target" demo)
}

export NO_COLOR=1
cd "$checkout"
bun=$(node scripts/bun.mjs --print process.execPath)
mkdir "$work/bun" && cp "$bun" "$work/bun/bun"
git clone --quiet "$checkout" "$work/source"
tarball=$work/$(npm pack --silent --pack-destination "$work" "$work/source")

plays_demo "npm start, with only Node and npm" fresh_clone "$(command -v node npm)" npm start
plays_demo "bun run start, with only Bun" fresh_clone "$work/bun/bun" bun run start
plays_demo "npm install of the tarball" installed "$tarball"
plays_demo "npm install of the tarball, with install scripts off" installed --ignore-scripts "$tarball"
plays_demo "npm install of a git URL" installed "git+file://$work/source"
plays_demo "a release file" released
