#!/bin/bash
# One boot of an emulated host: makes its disk the first time, and becomes qemu.
# Runs in the host's state folder, in the lab's network, as PID 1 of a new pid namespace.
set -euo pipefail
[ $$ = 1 ]
state=$PWD
cached=$state/../../emulated-root
mac=02:00:0a:4d:00:$(printf %02x "$NUMBER")

KERNEL_ARGUMENTS=(
  # The NVMe driver is built into the kernel, so no initrd is needed.
  root=/dev/nvme0n1 rootwait rootfstype=ext4 rootflags=errors=remount-ro rw console=ttyS0 quiet TERM=dumb
  # With random addresses, qemu would translate each program anew at every start.
  norandmaps
  # Go's short sleeps would switch tasks a thousand times a second, which is slow to emulate.
  highres=off
  # These leave out work that no test needs.
  mitigations=off init_on_alloc=0 damon_stat.enabled=0
  systemd.condition_needs_update=no systemd.setenv=GOGC=300
)
# A node does not need these, and each would take seconds of every boot.
MASKED_UNITS=(
  {dev-hugepages,dev-mqueue,sys-fs-fuse-connections,sys-kernel-{config,debug,tracing}}.mount
  {e2scrub_reap,kmod-static-nodes,systemd-tmpfiles-setup-dev{,-early}}.service
  getty.target
  systemd-udev{d,-trigger,-load-credentials}.service systemd-udevd-{kernel,varlink,control}.socket
)

install_system() {
  local program unit
  # Links that a package made, such as /etc/resolv.conf, must not be written through.
  cp -r --remove-destination "$state/files/." .
  for program in kubeadm kubelet kube-proxy; do cp "$state/../../bin/$program" usr/bin/; done
  mkdir -p opt/cni/bin root/.ssh etc/dropbear
  ln -s /usr/lib/cni/{bridge,host-local,loopback} opt/cni/bin/
  echo "$NAME" >etc/hostname
  echo "ADDRESS=10.77.0.$NUMBER/24" >etc/default/lab-network
  printf '127.0.0.1 localhost\n10.77.0.1 registry.lab.example\n10.77.0.%s %s\n' "$NUMBER" "$NAME" >etc/hosts
  tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
  ssh-keygen -q -t ed25519 -N '' -C lab -f "$state/ssh-key"
  cp "$state/ssh-key.pub" root/.ssh/authorized_keys
  # bash would take longer to start than most commands take to run.
  sed -i '/^root:/s|/bin/bash|/bin/sh|' etc/passwd
  ln -s /usr/lib/systemd/system/lab-{network,ssh}.service etc/systemd/system/multi-user.target.wants/
  for unit in "${MASKED_UNITS[@]}"; do ln -s /dev/null "etc/systemd/system/$unit"; done
  # Generators run at every reload of systemd, and timers would disturb a test at random.
  rm -r usr/lib/systemd/system-generators etc/systemd/system/timers.target.wants
  # The lab starts containerd once it has configured it.
  rm etc/systemd/system/multi-user.target.wants/containerd.service
}

# The host's own files go over the cached root, which stays as it is.
make_disks() {
  mkdir disk/{root,changes,work}
  mount -t overlay -o "lowerdir=$(realpath "$cached"),upperdir=$state/disk/changes,workdir=$state/disk/work" overlay disk/root
  (cd disk/root; install_system)
  mke2fs -q -t ext4 -E lazy_itable_init=0 -d disk/root disk/root.img 4G
  umount disk/root
  rm -r disk/{root,changes,work}
  truncate --size 2G disk/spare.img
  mkfifo monitor.in monitor.out
}

plug_in() {
  ip link delete "host$NUMBER" 2>/dev/null || true
  ip tuntap add "host$NUMBER" mode tap
  ip link set "host$NUMBER" master br0 up
  ip route replace "10.244.$NUMBER.0/24" via "10.77.0.$NUMBER"
}

# All commands share one connection, because a handshake takes the emulated CPU about a second.
keep_connected() {
  while true; do
    rm -f ssh.sock
    ssh -F none -MNq -S ssh.sock -i ssh-key -o BatchMode=yes -o IdentitiesOnly=yes \
      -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
      -o ConnectTimeout=30 -o ServerAliveInterval=60 "root@10.77.0.$NUMBER" || sleep 0.5
  done
}

[ -e disk/root.img ] || make_disks
plug_in
keep_connected &

read -ra stat </proc/self/stat
echo "${stat[0]} ${stat[21]}" >init.pid
# With -no-reboot, a reboot ends qemu with status 0, and supervise.sh starts it again.
# A newer CPU model has vector instructions, which are slow to emulate.
exec qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 1 -m 1536 -no-reboot \
  -nodefaults -display none -serial stdio -monitor pipe:monitor \
  -drive id=root,file=disk/root.img,format=raw,if=none -device nvme,serial=root,drive=root \
  -drive id=spare,file=disk/spare.img,format=raw,if=none -device virtio-blk-pci,drive=spare \
  -netdev "tap,id=lab,ifname=host$NUMBER,script=no,downscript=no" \
  -device "virtio-net-pci,netdev=lab,mac=$mac,romfile=" \
  -kernel "$cached"/boot/vmlinuz-* \
  -append "${KERNEL_ARGUMENTS[*]}"
