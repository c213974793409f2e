#!/bin/bash
# Runs before anything of a job's own. It lets through only the events that need write access to
# the repository, so a fork's code never runs here, whatever its workflow says.

case ${GITHUB_EVENT_NAME-} in
push | schedule | workflow_dispatch)
    # GitHub does not know these secrets, so it would not hide them in the job's log.
    for secret in "${JOULEGATE_WIFI_PASSWORD-}" "${JOULEGATE_METER_TOKEN-}"; do
        [[ -z $secret ]] || echo "::add-mask::${secret//%/%25}"
    done
    exit 0
    ;;
esac

# The runner calls this with `bash -e`, and nothing may come between here and the kill.
set +e
refusal="This runner takes only push, schedule and manual runs, not ${GITHUB_EVENT_NAME-}."
echo "::error title=Job refused::$refusal"
logger --tag joulegate-runner -- "$refusal" 2>/dev/null

# After a hook fails, the worker still runs `always()` steps and actions' `pre` scripts. So end it.
# It is this shell's parent. The runner itself lives on, and reports the job as failed.
kill -KILL "$PPID"
exit 1
