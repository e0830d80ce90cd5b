#!/usr/bin/env bash
# The step behind action.yml. Its inputs arrive in the environment and are never read as shell.
set -euo pipefail
trap 'echo "exit-code=$?" >>"$GITHUB_OUTPUT"' EXIT

# The codes are Refrain's own: 2 for wrong input, 3 for something that could not be had.
stop() {
  echo "error: $2" >&2
  exit "$1"
}

release_name() {
  case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) if [ -e /etc/alpine-release ]; then echo refrain-linux-x64-musl; else echo refrain-linux-x64; fi ;;
    Linux-ARM64) echo refrain-linux-arm64 ;;
    macOS-X64) echo refrain-darwin-x64 ;;
    macOS-ARM64) echo refrain-darwin-arm64 ;;
    Windows-X64) echo refrain-windows-x64.exe ;;
    *) stop 2 "no release is built for $RUNNER_OS on $RUNNER_ARCH; give binary instead of version" ;;
  esac
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Downloads the release and sets `binary`.
download() {
  [[ $INPUT_VERSION =~ ^v?[0-9][0-9A-Za-z.+-]*$ ]] || stop 2 "version must look like 0.2.0"
  [[ $INPUT_REPOSITORY =~ ^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$ ]] || stop 2 "repository must look like owner/name"
  local release=$GITHUB_SERVER_URL/$INPUT_REPOSITORY/releases/download/v${INPUT_VERSION#v} name folder file
  name=$(release_name)
  folder=$(mktemp -d "$RUNNER_TEMP/refrain.XXXXXX")
  for file in SHA256SUMS "$name.gz"; do
    curl --fail --silent --show-error --location --retry 3 --output "$folder/$file" "$release/$file" ||
      stop 3 "could not download $release/$file"
  done
  grep -Fxq "$(sha256 <"$folder/$name.gz")  $name.gz" "$folder/SHA256SUMS" ||
    stop 3 "$name.gz does not match the release's SHA256SUMS"
  binary=$folder/$name
  gzip -d "$binary.gz"
  chmod +x "$binary"
}

# GitHub does not enforce `required` for an action.
[ -n "$INPUT_RONDO" ] || stop 2 "rondo is required"
case ${INPUT_BINARY:+binary}${INPUT_VERSION:+version} in
  binary) binary=$INPUT_BINARY ;;
  version) download ;;
  *) stop 2 "give exactly one of binary and version" ;;
esac
# A bare name would be looked up on PATH.
[[ $binary == /* || $binary == [A-Za-z]:* ]] || binary=./$binary
[[ -f $binary && -x $binary ]] || stop 2 "binary is not an executable file: $binary"

args=(play)
[ -z "$INPUT_DATA" ] || args+=("--data=$INPUT_DATA")
[ -z "$INPUT_JUNIT" ] || args+=("--report=junit=$INPUT_JUNIT")
while IFS= read -r line; do
  [ -z "$line" ] || args+=("$line")
done <<<"${INPUT_ARGS//$'\r'/}"

# An earlier release has no such format.
summary=
if [[ -n ${GITHUB_STEP_SUMMARY:-} && $("$binary" play --help) == *markdown* ]]; then
  summary=$(mktemp -d "$RUNNER_TEMP/refrain.XXXXXX")/summary.md
  args+=("--report=markdown=$summary")
fi

code=0
"$binary" "${args[@]}" -- "$INPUT_RONDO" || code=$?
[ ! -f "$summary" ] || cat "$summary" >>"$GITHUB_STEP_SUMMARY"
exit "$code"
