#!/bin/bash
# Empties the workspace, so that no job sees another's files and the SD card does not fill.
# The folder itself stays: the runner starts its hooks in it.
set -e
chmod -R u+rwX -- "${GITHUB_WORKSPACE:?}"
find "$GITHUB_WORKSPACE" -mindepth 1 -delete
