# Runs the fixtures, compares a pull request with its base, and publishes the
# evidence of each push to GitHub Pages. The branch asrun-site keeps the log
# between deploys. docs/ci.md in asrun's repository says what to set up.
name: asrun

on:
  push:
    branches: [{{branch}}]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash
    working-directory: {{dir}}

env:
  ASRUN_VERSION: {{version}}

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install asrun
        run: go install "github.com/asrun-dev/asrun/cmd/asrun@$ASRUN_VERSION"
      - name: Let the sandbox make namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # A pull request gets no secret. It signs with a key that nobody trusts.
      - name: Make a throw-away key
        if: github.event_name == 'pull_request'
        run: asrun key generate
      - name: Run the fixtures
        env:
          ASRUN_KEY: ${{ github.event_name == 'push' && 'env://ASRUN_SIGNING_KEY' || '' }}
          ASRUN_SIGNING_KEY: ${{ github.event_name == 'push' && secrets.ASRUN_SIGNING_KEY || '' }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          INDEX: ${{ strategy.job-index }}
        run: |
          status=0
          asrun run --shard "$SHARD" || status=$?
          asrun export --out "$RUNNER_TEMP/$INDEX.evidence"
          exit "$status"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: evidence-${{ strategy.job-index }}
          path: ${{ runner.temp }}/*.evidence
          retention-days: 7

  compare:
    needs: test
    if: ${{ !cancelled() && github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install asrun
        run: go install "github.com/asrun-dev/asrun/cmd/asrun@$ASRUN_VERSION"
      - uses: actions/download-artifact@v8
        with:
          pattern: evidence-*
          merge-multiple: true
          path: ${{ runner.temp }}/runs
      - name: Compare with the base
        run: |
          if ! git rev-parse --quiet --verify origin/asrun-site; then
            echo "Nothing is published yet, so there is no base to compare with." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 0
          fi
          git worktree add --detach "$RUNNER_TEMP/site" origin/asrun-site
          asrun diff --base "$RUNNER_TEMP/runs/*.evidence" --from "$RUNNER_TEMP/site" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

  # Failed runs are published too: the log is of what happened.
  publish:
    needs: test
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    # One job at a time extends the log.
    concurrency:
      group: asrun-site
      cancel-in-progress: false
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      # The standing follows the main branch, which a shallow clone sees only in part.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install asrun
        run: go install "github.com/asrun-dev/asrun/cmd/asrun@$ASRUN_VERSION"
      - uses: actions/download-artifact@v8
        with:
          pattern: evidence-*
          merge-multiple: true
          path: ${{ runner.temp }}/runs
      # Only a remote that answers, and has no such branch, starts a new log.
      - name: Restore the log
        run: |
          published=$(git ls-remote origin refs/heads/asrun-site)
          if [ -n "$published" ]; then
            git fetch --depth 1 origin refs/heads/asrun-site
            git worktree add -B asrun-site "$RUNNER_TEMP/site" FETCH_HEAD
            asrun restore "$RUNNER_TEMP/site"
          else
            git worktree add --detach --no-checkout "$RUNNER_TEMP/site"
            git -C "$RUNNER_TEMP/site" switch --orphan asrun-site
          fi
      - name: Import and publish
        env:
          ASRUN_KEY: env://ASRUN_SIGNING_KEY
          ASRUN_SIGNING_KEY: ${{ secrets.ASRUN_SIGNING_KEY }}
        run: |
          asrun import "$RUNNER_TEMP"/runs/*.evidence
          # A false claim must not keep runs out of the log. The last step reports it.
          if asrun publish --check; then
            asrun publish --out "$RUNNER_TEMP/site"
          else
            asrun publish --out "$RUNNER_TEMP/site" --keep-notes
          fi
          asrun verify "$RUNNER_TEMP/site" --strict
      # The push is never forced, and comes before anyone can see the new checkpoint.
      - name: Keep the log
        run: |
          git -C "$RUNNER_TEMP/site" add --all --force
          git -C "$RUNNER_TEMP/site" -c user.name=asrun -c user.email=asrun@localhost commit --quiet --allow-empty -m "Evidence of $GITHUB_SHA"
          git push origin asrun-site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
      - name: Check the notes
        run: asrun publish --check
