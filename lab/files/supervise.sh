#!/bin/bash
# One host's hardware: it holds the disk and the power switch, and outlives the host's reboots.
# Runs in the host's state folder, in the lab's network, as PID 1 of new pid and mount namespaces.
set -euo pipefail
[ $$ = 1 ]

# First of all, so that an interrupted start leaves nothing that `down` cannot find.
read -ra stat </proc/self/stat
echo "${stat[0]} ${stat[21]}" >supervisor.pid

mkdir disk
# Huge pages make the many copies of poolkeeper's binary cheaper to write and to run.
mount -t tmpfs -o size=20g,mode=755,huge=within_size disk disk
mkfifo power
exec 3<>power 4</proc/self/ns/net

remove_cgroups() {
  local parent
  while read -r parent; do
    while [ -d "$parent/$NAME" ]; do
      find "$parent/$NAME" -depth -type d -exec rmdir {} + || sleep 0.1
    done
  done <../../cgroups
}

while true; do
  # systemd and qemu exit with 0 to reboot. Any other end leaves the host off.
  if ! unshare --pid --fork --kill-child bash "$BOOT_SCRIPT" 3<&-; then
    touch off
    read -r _ <&3
    rm off
  fi
  remove_cgroups
done
