//! What a fragment may not hold, on any node.

use poolkeeper_cluster::Content;
use poolkeeper_kubelet::SECRET_FIELD;
use poolkeeper_kubelet::hardening::Role;
use serde_json::json;

/// Whoever may write any file is root on the pool. Nothing in these folders is executed.
const FOLDERS: [&str; 3] =
    ["/etc/containerd/certs.d/", "/etc/poolkeeper/files/", "/var/lib/kubelet/seccomp/"];
/// A revision and its predecessor must fit in etcd and in the node's journal.
const MAX_BYTES: usize = 256 << 10;
const MAX_NAME_BYTES: usize = 200;

const RUNS_PROGRAMS: &str = "is not allowed, because it makes the kernel run a program as root";
const IS_ONE_WAY: &str =
    "is not allowed, because only a reboot can undo it, so it could not be rolled back";
const IS_AN_ACTION: &str = "is not allowed, because it triggers an action and is not a setting";
/// Two names for one switch.
const FORWARDING: [&str; 2] = ["net.ipv4.ip_forward", "net.ipv4.conf.all.forwarding"];
const SYSCTLS: &[(&str, &str)] = &[
    ("kernel.core_pattern", RUNS_PROGRAMS),
    ("kernel.hotplug", RUNS_PROGRAMS),
    ("kernel.modprobe", RUNS_PROGRAMS),
    ("kernel.poweroff_cmd", RUNS_PROGRAMS),
    ("kernel.kexec_load_disabled", IS_ONE_WAY),
    ("kernel.modules_disabled", IS_ONE_WAY),
    ("vm.compact_memory", IS_AN_ACTION),
    ("vm.drop_caches", IS_AN_ACTION),
];
const ONE_WAY_VALUES: [(&str, &str); 2] =
    [("kernel.unprivileged_bpf_disabled", "1"), ("kernel.yama.ptrace_scope", "3")];

pub fn validation_errors(content: &Content) -> Vec<String> {
    let mut all = Vec::new();
    if json!(content).to_string().len() > MAX_BYTES {
        all.push(format!("the content is larger than {} KiB", MAX_BYTES >> 10));
    }
    if content.kubelet.contains_key(SECRET_FIELD) {
        all.push(format!(
            "{SECRET_FIELD} is not allowed, because it contains credentials and a revision is not \
             stored as a Secret"
        ));
    }
    for (name, value) in &content.sysctls {
        all.extend(sysctl(name, &value.0).map(|why| format!("the sysctl {name:?} {why}")));
    }
    for (path, file) in &content.files {
        let inside = FOLDERS.iter().find_map(|folder| path.strip_prefix(folder));
        let is_plain = |part| is_word(part, "._-:") && !part.starts_with('.');
        if !inside.is_some_and(|relative| relative.split('/').all(is_plain)) {
            all.push(format!(
                "the file {path:?} must have a plain path (letters, digits and ._-: only, and no \
                 name that starts with a dot) inside one of these directories: {}",
                FOLDERS.join(", ")
            ));
        }
        if content.files.keys().any(|other| other.starts_with(&format!("{path}/"))) {
            all.push(format!("{path:?} is used as both a file and a directory"));
        }
        if file
            .mode
            .as_ref()
            .is_some_and(|mode| !u32::from_str_radix(mode, 8).is_ok_and(|bits| bits <= 0o777))
        {
            all.push(format!("the mode of {path:?} is not three octal digits"));
        }
    }
    let roles = Role::all().map(Role::name);
    for (name, permission) in &content.permissions {
        if !roles.contains(&name.as_str()) {
            all.push(format!(
                "the keys of permissions must be among {}, but one is {name:?}",
                roles.join(", ")
            ));
        }
        if permission.mode.is_some() && permission.mask().is_none() {
            all.push(format!(
                "the mode of {name:?} must be three octal digits, and must allow the owner to \
                 read the file"
            ));
        }
    }
    for (name, handler) in &content.runtime_handlers {
        if !is_word(name, "-") || name.contains(char::is_uppercase) {
            all.push(format!(
                "the handler {name:?} needs a name that is valid in a RuntimeClass: lowercase \
                 letters, digits and dashes"
            ));
        }
        if !is_word(&handler.runtime_type, ".-_") || !handler.runtime_type.contains('.') {
            all.push(format!(
                "the handler {name:?} needs a runtimeType like io.containerd.runc.v2"
            ));
        }
        for (key, value) in &handler.options {
            if !is_word(key, "_") || !(value.is_string() || value.is_boolean() || value.is_i64()) {
                all.push(format!(
                    "the option {key:?} of {name:?} must be a string, integer or boolean"
                ));
            }
        }
    }
    all
}

fn sysctl(name: &str, value: &str) -> Option<&'static str> {
    if !name.contains('.') || !name.split('.').all(|part| is_word(part, "_-")) {
        Some("is not a valid name; a valid name looks like vm.swappiness")
    } else if value.trim().is_empty() || value.contains(|c: char| c.is_control() && c != '\t') {
        Some("needs a value that is one line and not empty")
    } else if ONE_WAY_VALUES.contains(&(name, value.trim())) {
        Some(IS_ONE_WAY)
    } else if FORWARDING.contains(&name) && is_zero(value) {
        Some("turns forwarding off, which cuts the node's pods off from the cluster")
    } else {
        SYSCTLS.iter().find(|(refused, _)| *refused == name).map(|(_, why)| *why)
    }
}

/// The kernel reads the first word, as a decimal, octal or hexadecimal number.
fn is_zero(value: &str) -> bool {
    let word = value.split_whitespace().next().unwrap_or_default().to_lowercase();
    i64::from_str_radix(&word.replacen("0x", "", 1), 16) == Ok(0)
}

fn is_word(text: &str, also: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(c))
}
