# shellcheck shell=bash
# Sourced by the scripts beside it. Builds the end-to-end tests, unless E2E already names their program, and sets
# `e2e` to that program and `built` to the folder that holds the probe and extrev.
cd "$(dirname "$0")/../.." || exit
e2e=${E2E:-$(cargo test --workspace --test e2e --no-run --message-format json |
    sed -n 's|.*"executable":"\([^"]*/deps/e2e-[^"]*\)".*|\1|p')}
built=$(dirname "${e2e:?the tests did not build}")/..
export e2e built
