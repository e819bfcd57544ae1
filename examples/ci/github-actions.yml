# Runs the tests under faultline. When they fail, the suspects appear as annotations on the diff and as the job's
# summary, and the case is kept for download: `faultline failure.case` opens it in a checkout of the same commit.
#
# Set the repository variable FAULTLINE_REPOSITORY to the owner/name under which you keep faultline's source.
name: tests
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 50 # recent changes count as evidence
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.FAULTLINE_REPOSITORY }}
          path: .faultline/source
      - name: Install faultline
        run: make -j -C .faultline/source deps all && sudo make -C .faultline/source install
      - name: Test
        run: faultline rank --exit-status -- python3 -m pytest
      - name: Report
        if: failure()
        run: |
          faultline report --format github
          faultline report >>"$GITHUB_STEP_SUMMARY"
          faultline env >ci.env
          faultline case --export failure.case
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: faultline
          path: |
            failure.case
            ci.env
