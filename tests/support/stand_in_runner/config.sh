#!/bin/bash
# Stands in for the runner's config.sh: the same refusals, and the same files touched.
if ((EUID == 0)); then
    echo "Must not run with sudo"
    exit 1
fi
if ! /sbin/ldconfig -p | grep -q libicu; then
    echo "Libicu's dependencies is missing"
    exit 1
fi
cd "$(dirname "$0")" || exit
# shellcheck source=/dev/null
. ./env.sh
[[ $1 == remove ]] || set -- configure "$@"
./bin/Runner.Listener "$@"
