use poolkeeper_model::gke::REFUSED;
use poolkeeper_model::pools::InputKind;
use poolkeeper_model::{Finding, Inventory, Severity};
use poolkeeper_source::nearest;

use super::each::each_pool;

/// The keys that `NodeConfig` reserves in revision 20261027 of GKE's API.
const RESERVED_METADATA: &[&str] = &[
    "cluster-location",
    "cluster-name",
    "cluster-uid",
    "common-psm1",
    "configure-sh",
    "containerd-configure-sh",
    "disable-address-manager",
    "enable-os-login",
    "gci-ensure-gke-docker",
    "gci-metrics-enabled",
    "gci-update-strategy",
    "install-ssh-psm1",
    "instance-template",
    "k8s-node-setup-psm1",
    "kube-env",
    "startup-script",
    "user-data",
    "user-profile-psm1",
    "windows-startup-script-ps1",
];

/// The sysctls that `LinuxNodeConfig` lists in revision 20261027 of GKE's API.
const SYSCTLS: &[&str] = &[
    "fs.aio-max-nr",
    "fs.file-max",
    "fs.inotify.max_user_instances",
    "fs.inotify.max_user_watches",
    "fs.nr_open",
    "kernel.core_pattern",
    "kernel.dmesg_restrict",
    "kernel.keys.maxbytes",
    "kernel.keys.maxkeys",
    "kernel.kptr_restrict",
    "kernel.perf_event_paranoid",
    "kernel.sched_rt_runtime_us",
    "kernel.shmall",
    "kernel.shmmax",
    "kernel.shmmni",
    "kernel.softlockup_panic",
    "kernel.sysrq",
    "kernel.yama.ptrace_scope",
    "net.core.busy_poll",
    "net.core.busy_read",
    "net.core.netdev_max_backlog",
    "net.core.optmem_max",
    "net.core.rmem_default",
    "net.core.rmem_max",
    "net.core.somaxconn",
    "net.core.wmem_default",
    "net.core.wmem_max",
    "net.ipv4.neigh.default.gc_thresh1",
    "net.ipv4.neigh.default.gc_thresh2",
    "net.ipv4.neigh.default.gc_thresh3",
    "net.ipv4.tcp_congestion_control",
    "net.ipv4.tcp_ecn",
    "net.ipv4.tcp_max_orphans",
    "net.ipv4.tcp_max_tw_buckets",
    "net.ipv4.tcp_mtu_probing",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_syn_retries",
    "net.ipv4.tcp_tw_reuse",
    "net.ipv4.tcp_wmem",
    "net.netfilter.nf_conntrack_acct",
    "net.netfilter.nf_conntrack_buckets",
    "net.netfilter.nf_conntrack_max",
    "net.netfilter.nf_conntrack_tcp_timeout_close_wait",
    "net.netfilter.nf_conntrack_tcp_timeout_established",
    "net.netfilter.nf_conntrack_tcp_timeout_time_wait",
    "vm.dirty_background_bytes",
    "vm.dirty_background_ratio",
    "vm.dirty_bytes",
    "vm.dirty_expire_centisecs",
    "vm.dirty_ratio",
    "vm.dirty_writeback_centisecs",
    "vm.max_map_count",
    "vm.min_free_kbytes",
    "vm.overcommit_memory",
    "vm.overcommit_ratio",
    "vm.swappiness",
    "vm.vfs_cache_pressure",
    "vm.watermark_scale_factor",
];

pub(crate) fn metadata_key_reserved(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let written =
            gke.instance_metadata.value().filter(|_| pool.input_kind == InputKind::Written);
        let entries = written.into_iter().flatten();
        entries.filter(|(key, _)| RESERVED_METADATA.contains(&key.as_str())).map(|(key, entry)| {
            let message = format!("GKE reserves the metadata key {key}");
            Finding::at(Severity::Error, message, (entry, "reserved"), REFUSED)
        })
    })
}

pub(crate) fn sysctl_unsupported(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, gke| {
        let written = gke.sysctls.value().filter(|_| pool.input_kind != InputKind::Live);
        let sysctls = written.into_iter().flatten();
        sysctls.filter(|(name, _)| !SYSCTLS.contains(&name.as_str())).map(|(name, sysctl)| {
            let message = format!("GKE does not allow a pool to set the sysctl {name}");
            let label = nearest(name, SYSCTLS.iter().copied())
                .map_or("not on GKE's list".to_owned(), |near| format!("did you mean {near}?"));
            let why = "GKE rejects the pool, unless it has added support for this sysctl recently.";
            Finding::at(Severity::Warning, message, (sysctl, label), why)
        })
    })
}
