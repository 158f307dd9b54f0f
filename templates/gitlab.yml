variables:
  GIT_DEPTH: 0

.each-environment:
  parallel:
    matrix:
      - ENVIRONMENT: [dev, prod]

review:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - hiveplan check --format junit > hiveplan.xml || hiveplan check
    - bash ci/hiveplan.sh review "$CI_MERGE_REQUEST_DIFF_BASE_SHA" dev prod > summary.md
    # The token goes by standard input, so that it is on no command line.
    - >-
      printf 'PRIVATE-TOKEN: %s' "$HIVEPLAN_GITLAB_TOKEN" |
      curl --fail --silent --show-error --output /dev/null --header @- --data-urlencode body@summary.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
  artifacts:
    when: always
    reports:
      junit: hiveplan.xml

apply:
  extends: .each-environment
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: $ENVIRONMENT
  resource_group: hiveplan-$ENVIRONMENT
  script:
    # The job's own token cannot push the tag.
    - git remote set-url --push origin "$CI_PROJECT_URL.git"
    - git config credential.helper '!printf "username=hiveplan\npassword=%s\n" "$HIVEPLAN_GITLAB_TOKEN"; :'
    - bash ci/hiveplan.sh apply "$ENVIRONMENT"
  artifacts:
    when: always
    paths: [.hiveplan/]

drift:
  extends: .each-environment
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - bash ci/hiveplan.sh drift "$ENVIRONMENT"
