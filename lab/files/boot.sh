#!/bin/bash
# One boot of a host: builds its root and becomes its systemd.
# Runs in the host's state folder as PID 1 of a new pid namespace. Descriptor 4 is the lab's network.
set -euo pipefail
[ $$ = 1 ]
state=$PWD

# Sysctls of the whole kernel that each host gets a copy of, with the kernel's own defaults.
OWN_SYSCTLS=(
  vm/overcommit_memory=0 vm/panic_on_oom=0 kernel/panic=0 kernel/panic_on_oops=0
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000
  vm/max_map_count=65530 vm/swappiness=60 fs/inotify/max_user_watches=8192
)
# Parts of the machine's /usr that a host starts without.
HIDDEN=(local lib/sysctl.d lib/systemd/system lib/systemd/system-generators)
# An allow-list, since udev, binfmt, modules and timesyncd would act on the machine.
STARTED_UNITS=(systemd-journald.service systemd-journal-flush.service systemd-sysctl.service dbus.socket dbus.service)
OTHER_UNITS=(
  {sysinit,basic,multi-user,sockets,slices,paths,timers,local-fs,local-fs-pre,swap}.target
  {network,network-pre,network-online,shutdown,umount,final,reboot}.target
  systemd-journald{,-dev-log}.socket systemd-reboot.service
)

# Only from inside the pid namespace: systemd cannot move a process that it cannot see.
join_cgroups() {
  local parent file
  while read -r parent; do
    mkdir "$parent/$NAME"
    for file in cpuset.cpus cpuset.mems; do
      [ ! -e "$parent/tasks" ] || [ ! -e "$parent/$file" ] || cat "$parent/$file" >"$parent/$NAME/$file"
    done
    echo 0 >"$parent/$NAME/cgroup.procs"
  done <../../cgroups
}

lab_ip() { nsenter --net=/proc/self/fd/4 ip "$@"; }

plug_in() {
  local mac
  mac=02:00:0a:4d:00:$(printf %02x "$NUMBER")
  ip link set lo up
  if [ "$NUMBER" = 1 ]; then
    [ -z "$(ip link show type bridge)" ] || return 0
    ip link add br0 address "$mac" up type bridge
    ip address add 10.77.0.1/24 dev br0
  else
    # The kernel frees the last boot's link at its leisure.
    lab_ip link delete "host$NUMBER" 2>/dev/null || true
    lab_ip link add "host$NUMBER" master br0 up type veth peer name eth0 address "$mac" netns 1
    lab_ip route replace "10.244.$NUMBER.0/24" via "10.77.0.$NUMBER"
    ip address add "10.77.0.$NUMBER/24" dev eth0
    ip link set eth0 up
    ip route add default via 10.77.0.1
  fi
}

format_disk() {
  local name
  mkdir -p usr proc sys dev run root etc/systemd/system/sysinit.target.wants etc/sysctl.d \
    var/{lib,log/journal} opt/cni/bin .lab/{old,work,hidden/lib/systemd}
  mkdir -m 1777 tmp var/tmp
  for name in bin sbin lib lib64; do ln -s "usr/$name" "$name"; done
  ln -s ../run var/run
  for name in "${HIDDEN[@]}"; do
    mknod ".lab/hidden/$name" c 0 0 # overlayfs reads this as "deleted"
  done
  mkdir -p "${HIDDEN[@]/#/.lab/usr/}"
}

install_system() {
  local units=/usr/lib/systemd/system
  mkdir usr/local/{bin,sbin}
  cp "${STARTED_UNITS[@]/#/$units/}" "${OTHER_UNITS[@]/#/$units/}" ".$units/"
  ln -s "${STARTED_UNITS[@]/#/$units/}" etc/systemd/system/sysinit.target.wants/
  ln -s multi-user.target usr/lib/systemd/system/default.target
  ln -s /usr/lib/cni/{bridge,host-local,loopback} opt/cni/bin/
  cp -a /etc/{alternatives,ld.so.cache} etc/
  cp -L /etc/{os-release,protocols} etc/
  echo "$NAME" >etc/hostname
  printf '127.0.0.1 localhost\n10.77.0.1 registry.lab.example\n10.77.0.%s %s\n' "$NUMBER" "$NAME" >etc/hosts
  tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
  cp -r "$state/files/." .
  touch .lab/installed
}

# The lab's programs cover the machine's, but for those that the host lists.
mount_programs() {
  local program
  for program in "$state"/../../bin/*; do
    ! grep -qsx "${program##*/}" etc/lab/machine-programs || continue
    [ -e "usr/bin/${program##*/}" ] || touch "usr/bin/${program##*/}"
    mount --bind -o ro "$program" "usr/bin/${program##*/}"
  done
}

mount_dev() {
  mount -t tmpfs -o mode=755 tmpfs dev
  cp -a /dev/{null,zero,full,random,urandom,tty} dev/
  mkdir dev/{pts,shm,.lab}
  mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
  ln -s pts/ptmx dev/ptmx
  ln -s null dev/kmsg
}

stand_in() { # FILE TEXT
  echo "$2" >"dev/.lab/${1##*/}"
  mount --bind -o ro "dev/.lab/${1##*/}" "$1"
}

mount_proc() {
  local sysctl name spare
  mount -t proc proc proc
  # Read-only except for net/, which belongs to the network namespace.
  mount --bind proc/sys proc/sys
  mount --bind proc/sys/net proc/sys/net
  mount -o remount,bind,ro proc/sys
  # Each copy is a real integer sysctl that does nothing, in a network namespace of its own. A plain
  # file would take any text, and keep the tail of a longer value when written without truncation.
  for sysctl in "${OWN_SYSCTLS[@]}"; do
    name=${sysctl%=*}
    spare=dev/.lab/${name##*/}
    touch "$spare"
    unshare --net sh -ec 'mount --bind /proc/self/ns/net "$1"; echo "$3" >"$0"; mount --bind "$0" "$2"' \
      /proc/sys/net/ipv4/conf/lo/tag "$spare" "proc/sys/$name" "${sysctl#*=}"
  done
  stand_in proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
  stand_in proc/cmdline console=ttyS0
  [ ! -e proc/swaps ] || stand_in proc/swaps $'Filename\tType\tSize\tUsed\tPriority'
  [ ! -e proc/sysrq-trigger ] || stand_in proc/sysrq-trigger ''
}

# In a cgroup namespace, each mount is rooted at this host's own subtree.
mount_sys() {
  local controllers at
  mount -t sysfs sysfs sys
  mount -o remount,bind,ro sys
  if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    mount -t cgroup2 cgroup2 sys/fs/cgroup
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    at=${controllers#name=}
    at=sys/fs/cgroup/${at:-unified}
    [ -d "/$at" ] || continue
    mkdir "$at"
    case $controllers in
      '') mount -t cgroup2 cgroup2 "$at" ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "$at" ;;
      *) mount -t cgroup -o "$controllers" cgroup "$at" ;;
    esac
  done </proc/self/cgroup
}

if [ "${1:-}" != start ]; then
  join_cgroups
  # The control plane lives in the lab's network itself, and is its router.
  [ "$NUMBER" = 1 ] || own_network=--net
  exec unshare --mount --uts --ipc --cgroup ${own_network:-} bash boot.sh start
fi

plug_in
echo "$NAME" >/proc/sys/kernel/hostname
cd disk
[ -e .lab/installed ] || format_disk
mount -t overlay -o "lowerdir=$PWD/.lab/hidden:/usr,upperdir=$PWD/.lab/usr,workdir=$PWD/.lab/work,index=off" overlay usr
[ -e .lab/installed ] || install_system
mount_programs
mount -t tmpfs -o mode=755 tmpfs run
mount_dev
mount_proc
mount_sys

read -ra stat </proc/self/stat
exec 4<&- 5>"$state/init.pid"
pivot_root . .lab/old
cd /
hash -r
umount --lazy /.lab/old
mount --make-rshared /
# Not sooner: until now, a command sent to this host would have seen the machine's own files.
echo "${stat[0]} ${stat[21]}" >&5
exec setpriv --bounding-set -sys_module,-sys_time,-sys_boot,-sys_rawio \
  env -i container=lab /usr/lib/systemd/systemd 5>&-
