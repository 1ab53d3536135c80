#!/bin/sh
# Written by `extrev init`. Correctless's setup overwrites this file: run `extrev init` again after it.
program=extrev
for candidate in "$program" extrev; do
    command -v "$candidate" >/dev/null && exec "$candidate" "$@"
done
if [ "${1-}" = review ]; then
    # The review step is advisory, so a teammate without extrev is told and not stopped.
    echo "external-review status: skipped (extrev is not on PATH). Disable with require_external_review:false."
    echo "EXTREV_RESULT=skipped"
    exit 0
fi
echo "error: extrev is not on PATH; install it, or run Correctless's setup to get its own script back" >&2
exit 127
