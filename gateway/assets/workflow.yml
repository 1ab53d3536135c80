# Written by `extrev init --github`. It needs, in the repository's settings for Actions:
#   variables  EXTREV_GIT_URL and EXTREV_GIT_REV: where extrev's source is, and the commit to build
#   secrets    @SECRET_NAMES@
name: extrev

# Never pull_request_target, which would run a fork's change with this repository's secrets.
on: pull_request

permissions: {}

concurrency:
  group: extrev-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # Forks and Dependabot are given no secrets, so their pull requests are not reviewed.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      # Before the checkout, so that no file of the change has a say in what is installed.
      - name: Install extrev and the reviewer
        env:
          URL: ${{ vars.EXTREV_GIT_URL }}
          REV: ${{ vars.EXTREV_GIT_REV }}
        run: |
          : "${URL:?set the repository variable EXTREV_GIT_URL}" "${REV:?set the repository variable EXTREV_GIT_REV}"
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$URL" --rev "$REV" extrev
          npm install --global @PACKAGES@

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      - name: Review
        id: review
        working-directory: "@FOLDER@"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
@SECRETS@
        run: |
          code=0
          # With --quality, the change's own config cannot pick the model that judges it.
          extrev review --base "$BASE" --with @WITH@ --quality strong --fail-on high --format sarif >"$RUNNER_TEMP/extrev.sarif" || code=$?
          # Uploading the result of a review that did not take place would close the open alerts.
          if [ "$code" -le 1 ]; then echo "reviewed=true" >>"$GITHUB_OUTPUT"; else cat "$RUNNER_TEMP/extrev.sarif"; fi
          exit "$code"

      - name: Upload the findings
        if: ${{ !cancelled() && steps.review.outputs.reviewed == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/extrev.sarif
          category: extrev
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
