#!/usr/bin/env bash
# Runs mcpreel check or diff, writes the annotations and the job summary, and exits
# with its status. It needs no token, so it gates a fork's pull request too.
set -euo pipefail

out=$(mktemp -d "${RUNNER_TEMP:-/tmp}/mcpreel.XXXXXX")

# Prints the commit that the change is built on. GitHub merges a pull request into
# the newest commit of its target, which the event's base can lag, so that is read
# from the merge commit. A shallow checkout has the parents' ids, if not the parents.
built_on() {
  local parents
  read -r -a parents <<<"$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')"
  if [[ -n ${PULL_HEAD:-} && ${parents[1]:-} == "$PULL_HEAD" ]]; then
    printf '%s\n' "${parents[0]}"
  else
    printf '%s\n' "${EVENT_BASE:-}"
  fi
}

# Prints the commit to compare with, and fetches it if the checkout lacks it. The
# first push of a branch, and an event with no base, compare with HEAD.
base() {
  local ref=${INPUT_AGAINST:-$(built_on)} depth=--no-tags
  if [[ -z ${ref//0/} ]]; then
    ref=HEAD
  elif ! git rev-parse --verify --quiet --end-of-options "$ref^{commit}" >/dev/null; then
    [[ $(git rev-parse --is-shallow-repository) == true ]] && depth=--depth=1
    git fetch --quiet --no-tags "$depth" -- origin "${ref#origin/}" >&2 && ref=$(git rev-parse FETCH_HEAD)
  fi
  printf '%s\n' "$ref"
}

compare() {
  local mcpreel=${INPUT_BINARY:-} verb=check file args=() server=()
  if [[ -z $mcpreel ]]; then
    # The job's own Go settings are for its own code.
    GOBIN=$out GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-mod=readonly GOOS='' GOARCH='' CGO_ENABLED=0 \
      go -C "$GITHUB_ACTION_PATH/../../.." install -buildvcs=false ./cmd/mcpreel || return 2
    mcpreel=$out/mcpreel
  fi
  eval "args=(${INPUT_ARGS:-}) server=(${INPUT_SERVER:-})" || return 2
  while read -r file; do
    file=${file%$'\r'}
    [[ -z $file ]] || verb=diff args+=("$file")
  done <<<"${INPUT_FILES:-}"
  [[ -z ${INPUT_BASELINE:-} ]] || args+=(--baseline "$INPUT_BASELINE")
  args+=(--against "$(base)")
  [[ ${INPUT_FAIL_ON:-error} == error ]] || args+=(--fail-on "$INPUT_FAIL_ON") # so that args may give it
  for format in json sarif markdown github; do
    args+=(--output "$format=$out/report.$format")
  done
  ((${#server[@]} == 0)) || args+=(-- "${server[@]}")
  "$mcpreel" "$verb" "${args[@]}"
}

# A server's stderr reaches the log as it is, so the runner must not obey it.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
status=0
compare 2>&1 || status=$?
printf '\n::%s::\n' "$resume"

# check has a report even if it could not reach one of its servers.
if ((status <= 2)) && [[ -f $out/report.github ]]; then
  cat "$out/report.github"
  printf 'json=%s\nsarif=%s\n' "$out/report.json" "$out/report.sarif" >>"$GITHUB_OUTPUT"
else
  status=2
  echo "::error title=mcpreel::The comparison could not run; the cause is in the lines above."
  printf '## ❌ mcpreel: could not run\n\nThe log of the job has the cause.\n' >"$out/report.markdown"
fi
cat "$out/report.markdown" >>"$GITHUB_STEP_SUMMARY"
printf 'status=%s\nmarkdown=%s\n' "$status" "$out/report.markdown" >>"$GITHUB_OUTPUT"
exit "$status"
