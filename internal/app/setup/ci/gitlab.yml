# Runs the fixtures, compares a merge request with its base, and publishes the
# evidence of the default branch to GitLab Pages. The branch asrun-site keeps the
# log between deploys. docs/ci.md in asrun's repository says what to set up.
.asrun:
  # The image needs Go, to install asrun, and the runtimes of your fixtures.
  image: golang:1.26
  variables:
    ASRUN_VERSION: {{version}}
    ASRUN_PROJECT: {{dir}}
    GIT_DEPTH: "0"
  before_script:
    - go install "github.com/asrun-dev/asrun/cmd/asrun@$ASRUN_VERSION"
    - cd "$ASRUN_PROJECT"
    - runs="$CI_PROJECT_DIR/asrun-runs" site="$(mktemp -d)/site"

asrun-test:
  extends: .asrun
  parallel: 2
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - apt-get update -qq && apt-get install -qq -y --no-install-recommends nodejs python3
    # A merge request gets no secret. It signs with a key that nobody trusts.
    - |
      if [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        asrun key generate
      else
        export ASRUN_KEY=env://ASRUN_SIGNING_KEY
      fi
    - |
      status=0
      asrun run --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" || status=$?
      mkdir -p "$runs"
      asrun export --out "$runs/$CI_NODE_INDEX.evidence"
      exit "$status"
  artifacts:
    when: always
    paths: [asrun-runs/]
    expire_in: 1 week

asrun-compare:
  extends: .asrun
  needs: [asrun-test]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  script:
    # A fork's pipeline reads the evidence of the project that it would merge into.
    - |
      upstream=origin
      if [ "$CI_MERGE_REQUEST_PROJECT_ID" != "$CI_PROJECT_ID" ]; then
        upstream="$CI_MERGE_REQUEST_PROJECT_URL.git"
      fi
      published=$(git ls-remote "$upstream" refs/heads/asrun-site)
      if [ -z "$published" ]; then
        echo "Nothing is published yet, so there is no base to compare with."
        exit 0
      fi
      git fetch "$upstream" refs/heads/asrun-site
      git worktree add --detach "$site" FETCH_HEAD
      asrun diff --base "$runs/*.evidence" --from "$site"

# Failed runs are published too: the log is of what happened.
asrun-publish:
  extends: .asrun
  needs: [asrun-test]
  # One job at a time extends the log.
  resource_group: asrun-site
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  pages:
    publish: asrun-site
  script:
    - export ASRUN_KEY=env://ASRUN_SIGNING_KEY
    # Only a remote that answers, and has no such branch, starts a new log.
    - |
      published=$(git ls-remote "$CI_REPOSITORY_URL" refs/heads/asrun-site)
      if [ -n "$published" ]; then
        git clone --quiet --depth 1 --branch asrun-site "$CI_REPOSITORY_URL" "$site"
        asrun restore "$site"
      else
        git init --quiet --initial-branch asrun-site "$site"
      fi
    - asrun import "$runs"/*.evidence
    # A false claim must not keep runs out of the log. The last line reports it.
    - |
      if asrun publish --check; then
        asrun publish --out "$site"
      else
        asrun publish --out "$site" --keep-notes
      fi
    - asrun verify "$site" --strict
    # The push is never forced, and comes before anyone can see the new checkpoint.
    - git -C "$site" add --all --force
    - git -C "$site" -c user.name=asrun -c user.email=asrun@localhost commit --quiet --allow-empty -m "Evidence of $CI_COMMIT_SHA"
    - git -C "$site" push "$CI_REPOSITORY_URL" asrun-site
    # The clone's own folder holds the job's token, and must not be served.
    - git -C "$site" checkout-index --all --force --prefix="$CI_PROJECT_DIR/asrun-site/"
    - asrun publish --check
  artifacts:
    paths: [asrun-site/]
