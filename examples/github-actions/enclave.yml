# Tests a crate in simulated enclaves, and fails a pull request that makes it slower.
#
# Copy this to .github/workflows/ in your crate. Set the repository's variables SAMOVAR_GIT and
# SAMOVAR_REV to the address of Samovar's repository and the commit to use.
name: enclave

on: pull_request

permissions:
  contents: read

env:
  SAMOVAR_GIT: ${{ vars.SAMOVAR_GIT }}
  SAMOVAR_REV: ${{ vars.SAMOVAR_REV }}
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  enclave:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The merge with the base branch, and its parents.
          fetch-depth: 2

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src

      - id: samovar
        uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/samovar
            ~/.cache/samovar
          key: samovar-${{ env.RUSTUP_TOOLCHAIN }}-${{ env.SAMOVAR_REV }}

      - name: Install Samovar
        if: steps.samovar.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$SAMOVAR_GIT" --rev "$SAMOVAR_REV" samovar --no-default-features

      - name: Test in enclaves
        run: samovar cargo test

      # Both sides run in one job, as two runners differ by more than most regressions.
      # Give your program its arguments after a `--`.
      - name: Measure before and after
        run: |
          samovar bench crate . --on sim --runs 20 --out "$RUNNER_TEMP/results/after"
          git checkout --quiet --force HEAD^
          samovar bench crate . --on sim --runs 20 --out "$RUNNER_TEMP/results/before"

      - name: Fail on a regression
        working-directory: ${{ runner.temp }}/results
        run: samovar compare before after --threshold 10 --markdown >> "$GITHUB_STEP_SUMMARY"

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: ${{ runner.temp }}/results
