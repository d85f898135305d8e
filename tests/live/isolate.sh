#!/bin/sh
# Run a command with no network but loopback. Whatever it leaves running dies when it ends.
set -eu
[ "$(id -u)" = 0 ] || as_user=--map-root-user
# The shell stays as process 1, to reap the agents' orphans.
exec unshare ${as_user:-} --net --pid --fork --kill-child --mount-proc \
    sh -c 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?' sh "$@"
