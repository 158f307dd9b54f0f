#!/usr/bin/env bash
# The pipeline's steps, for any CI system and for running by hand. See README.md beside this file.
#   review BASE ENV...   print, as Markdown, what changes since commit BASE do to each environment
#   apply ENV            apply this commit, unless the server has changed since the last one
#   drift ENV            fail if the server differs from this commit
set -euo pipefail
cd "$(dirname "$0")/.."
earlier=$(mktemp -d)
trap 'rm -rf "$earlier"' EXIT

# Puts a commit's files in $earlier. With no commit, or one from before hiveplan, there are no plans.
check_out() {
  [[ -z $1 ]] || git archive "$1" | tar -x -C "$earlier"
  [[ -f $earlier/hiveplan.yaml ]] || echo 'environments: {}' > "$earlier/hiveplan.yaml"
}

review() {
  check_out "$1"
  for environment in "${@:2}"; do
    hiveplan diff --env "$environment" --live "$earlier" --format markdown
    echo
  done
}

apply() {
  local tag=refs/tags/applied/$1 last approval flags=()
  git fetch --quiet --force origin 'refs/tags/applied/*:refs/tags/applied/*'
  last=$(git rev-parse --quiet --verify "$tag^{commit}" || true)
  if [[ -n $last && $last != "$(git rev-parse HEAD)" ]] && git merge-base --is-ancestor HEAD "$last"; then
    echo "A later commit has been applied to $1 already."
    return
  fi
  check_out "$last"

  # Only commits since the last applied one count, so an approval covers one change.
  # A squashed merge has its trailers in the middle of the message, where Git does not look for them.
  while read -r approval; do
    if [[ $approval =~ ^(kills-queries|drops-plan)(:.+)?$ ]]; then
      flags+=("--allow=$approval")
    else
      echo "Ignoring Hiveplan-Allow: $approval, which is not kills-queries[:POOL] or drops-plan[:PLAN]." >&2
    fi
  done < <(git log --format=%B "${last:+$last..}HEAD" | tr -d '\r' | sed -n 's/^Hiveplan-Allow://Ip' | tr ',' '\n')

  hiveplan check --env "$1"
  hiveplan apply --env "$1" --base "$earlier" ${flags[@]+"${flags[@]}"} || {
    local status=$?
    [[ $status != 4 ]] || echo "In this pipeline, --allow X is a line 'Hiveplan-Allow: X' in a commit message. See ci/README.md." >&2
    return "$status"
  }
  git push --quiet --force origin "HEAD:$tag"
}

drift() {
  hiveplan diff --env "$1" --check --format text
}

case ${1:-} in
  review | apply | drift) "$@" ;;
  *) sed -n '2,5s/^# //p' "$0" >&2; exit 2 ;;
esac
