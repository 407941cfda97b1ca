#!/usr/bin/env bash
# Puts the report into one comment on the pull request: the one from an earlier
# run, or else a new one. It never fails the job, since a fork's token cannot
# write, and compare.sh has already passed the verdict.
set -uo pipefail

marker="<!-- mcpreel:${INPUT_COMMENT_KEY//[^A-Za-z0-9_.]/_} -->"
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
page_size=100

# api METHOD URL [CURL_ARG...]. The token goes through stdin, not the command line.
api() {
  printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN" |
    curl --silent --show-error --fail --max-time 60 --header @- \
      --header 'Accept: application/vnd.github+json' --request "$1" "${@:2}"
}

# Prints the id of our comment, if there is one. Anyone can write the marker, so
# the author must be a bot or the token's owner.
ours() {
  local me page comments id
  me=$(api GET "$GITHUB_API_URL/user" 2>/dev/null | jq -r '.login // empty' 2>/dev/null)
  for ((page = 1; page <= 100; page++)); do
    comments=$(api GET "$issues/$PULL_REQUEST/comments?per_page=$page_size&page=$page") || return
    id=$(jq -r --arg marker "$marker" --arg me "$me" \
      'first(.[] | select((.body | startswith($marker)) and (.user.type != "User" or .user.login == $me)) | .id)' <<<"$comments") || return
    if [[ -n $id ]] || (($(jq length <<<"$comments") < page_size)); then
      printf '%s' "$id"
      return
    fi
  done
}

publish() {
  local id method=POST url=$issues/$PULL_REQUEST/comments
  [[ -n $INPUT_TOKEN ]] && id=$(ours) || return
  [[ -z $id ]] || method=PATCH url=$issues/comments/$id
  jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$MARKDOWN" >"$MARKDOWN.json" &&
    api "$method" "$url" --header 'Content-Type: application/json' --data-binary "@$MARKDOWN.json" --output /dev/null
}

publish || echo "::notice title=mcpreel::No comment was written. That takes the permission pull-requests: write, which a fork's token lacks. The report is in the job summary."
