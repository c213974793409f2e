#!/bin/bash
[[ -e .env ]] || : >.env
echo "$PATH" >.path
