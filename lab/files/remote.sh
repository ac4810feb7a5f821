#!/bin/bash
# Runs a command on an emulated host, over the connection that emulate.sh keeps open.
set -euo pipefail

command="export PATH=$PATH; exec"
for word; do command+=" '${word//\'/\'\\\'\'}'"; done
if [ -t 0 ] && [ -t 1 ]; then terminal=-t; else terminal=-T; fi
# Without that connection, ssh would try to make its own, from outside the lab's network.
exec ssh -F none -o ProxyCommand=false -o LogLevel=error -S "${0%/*}/ssh.sock" $terminal root@host "$command"
