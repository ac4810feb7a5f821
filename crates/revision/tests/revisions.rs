#![allow(clippy::unwrap_used)]

use poolkeeper_cluster::Disruption::{Drain, Reboot, Restart};
use poolkeeper_cluster::{Base, Capacity, Content, NodeConfig, NodeConfigSpec};
use poolkeeper_revision::{
    NextRelease, blind_spot, change, configz_mismatch, health_address, loosened, merge,
    revision_name,
};
use serde_json::{Value, json};

fn content(value: Value) -> Content {
    serde_json::from_value(value).unwrap()
}

fn kubelet(value: Value) -> Content {
    content(json!({"kubelet": value}))
}

fn fragment(name: &str, priority: i64, value: Value) -> NodeConfig {
    NodeConfig::new(name, NodeConfigSpec { pools: vec![], priority, content: content(value) })
}

fn base() -> Base {
    let config = json!({"maxPods": 100, "kubeReserved": {"memory": "1Gi"}, "readOnlyPort": 10255,
                        "imageGCHighThresholdPercent": 70, "imageGCLowThresholdPercent": 60});
    Base {
        kubelet_version: "v1.34.3".into(),
        arguments: vec!["--config=/c".into(), "--event-qps=7".into()],
        config: Some(config.to_string()),
        ..Base::default()
    }
}

fn refusal(base: &Base, to: Content) -> String {
    change(base, &Content::default(), &to).unwrap_err().join("\n")
}

#[test]
fn fragments_merge_by_field_whatever_their_order() {
    let a = fragment(
        "a",
        0,
        json!({"kubelet": {"maxPods": 1, "evictionSoft": {"memory.available": "1Gi"}, "clusterDNS": ["a"]}}),
    );
    let b = fragment(
        "b",
        0,
        json!({"kubelet": {"evictionSoft": {"nodefs.available": "5%"}}, "sysctls": {"vm.a": 99999999999u64}}),
    );
    let c = fragment(
        "c",
        1,
        json!({"kubelet": {"maxPods": 2, "clusterDNS": ["c"], "kind": "KubeletConfiguration"}}),
    );
    let merged = merge(&[&a, &b, &c]).unwrap();
    let soft = json!({"memory.available": "1Gi", "nodefs.available": "5%"});
    let expected = json!({"kubelet": {"maxPods": 2, "clusterDNS": ["c"], "evictionSoft": soft}, "sysctls": {"vm.a": "99999999999"}});
    assert_eq!(merged, content(expected));
    assert_eq!(revision_name("p", &merged), revision_name("p", &merge(&[&c, &b, &a]).unwrap()));
    assert_eq!(revision_name("p", &merge(&[]).unwrap()), "none");
}

#[test]
fn a_tie_names_both_fragments_unless_they_agree_or_are_outranked() {
    let [a, b, same, top] =
        [("a", 0, 1), ("b", 0, 2), ("same", 0, 1), ("top", 5, 3)].map(|(name, priority, pods)| {
            fragment(name, priority, json!({"kubelet": {"maxPods": pods}}))
        });
    assert_eq!(
        merge(&[&b, &a]).unwrap_err(),
        ["NodeConfigs a and b set kubelet.maxPods differently, both at priority 0"]
    );
    assert!(merge(&[&a, &same]).is_ok() && merge(&[&a, &b, &top]).is_ok());
}

#[test]
fn what_would_be_root_on_the_pool_or_could_not_be_undone_is_refused() {
    let file = |path: &str| json!({"files": {path: {"content": ""}}});
    for bad in [
        file("/etc/cron.d/job"),
        file("/etc/poolkeeper/files/../../shadow"),
        file("/etc/poolkeeper/files/"),
        json!({"sysctls": {"kernel.core_pattern": "|/x"}}),
        json!({"sysctls": {"kernel/modules_disabled": "1"}}),
        json!({"sysctls": {"vm.swappiness": "1\nkernel.modprobe = /x"}}),
        json!({"runtimeHandlers": {"a]": {"runtimeType": "io.containerd.runc.v2"}}}),
        json!({"runtimeHandlers": {"a": {"runtimeType": "/tmp/x.y"}}}),
    ] {
        let errors = merge(&[&fragment("bad", 0, bad.clone())]).unwrap_err();
        assert!(errors[0].starts_with("NodeConfig bad: "), "{bad}");
    }
    assert!(
        merge(&[&fragment("ok", 0, file("/etc/containerd/certs.d/r.example:5000/hosts.toml"))])
            .is_ok()
    );
}

#[test]
fn a_revision_is_judged_over_the_nodes_own_file_and_flags() {
    for (settings, reason) in [
        (json!({"evictionSoft": {"memory.available": "1Gi"}}), "grace period"),
        (json!({"imageGCLowThresholdPercent": 75}), "imageGCLowThresholdPercent"),
        (json!({"eventRecordQPS": 9}), "a flag or a later drop-in"),
        (json!({"maxPod": 9}), "maxPod"),
        (json!({"cgroupDriver": "systemd"}), "cannot be changed"),
        (json!({"protectKernelDefaults": true}), "vm.overcommit_memory: 1"),
    ] {
        let refusal = refusal(&base(), kubelet(settings));
        assert!(refusal.contains(reason), "{refusal}");
    }
    let mut flagged = base();
    flagged.arguments.push("--read-only-port=10255".into());
    assert!(refusal(&flagged, kubelet(json!({"readOnlyPort": 0}))).contains("readOnlyPort"));
    let later =
        Base { drop_ins: [("zzz.conf".into(), r#"{"maxPods":5}"#.into())].into(), ..base() };
    assert!(refusal(&later, kubelet(json!({"maxPods": 9}))).contains("maxPods"));
}

#[test]
fn a_newer_kubelet_is_judged_by_the_newest_table() {
    let newer = Base { kubelet_version: "v1.99.0".into(), ..base() };
    assert!(blind_spot(&newer).is_some() && blind_spot(&base()).is_none());
    assert!(change(&newer, &Content::default(), &kubelet(json!({"inventedLater": true}))).is_ok());
    let removed_gate = json!({"featureGates": {"SidecarContainers": true}});
    assert!(refusal(&newer, kubelet(removed_gate)).contains("no feature gate"));
    let current = Base { kubelet_version: "v1.37.0".into(), ..base() };
    assert!(refusal(&current, kubelet(json!({"maxPod": 9}))).contains("maxPods"));
    assert!(
        refusal(&newer, kubelet(json!({"evictionSoft": {"memory.available": "1Gi"}})))
            .contains("grace")
    );
}

#[test]
fn each_change_gets_the_least_disruption_that_is_safe() {
    let sysctls = json!({"vm.overcommit_memory": 1, "kernel.panic": 10, "kernel.panic_on_oops": 1});
    for (to, needed) in [
        (kubelet(json!({"maxPods": 120})), Restart),
        (kubelet(json!({"maxPods": 80})), Drain),
        (kubelet(json!({"podsPerCore": 10})), Drain),
        (kubelet(json!({"kubeReserved": {"memory": "512Mi"}})), Restart),
        (kubelet(json!({"kubeReserved": {"memory": "2Gi"}})), Drain),
        (kubelet(json!({"kubeReserved": {"cpu": "100m"}})), Drain),
        (content(json!({"sysctls": sysctls})), Restart),
        (content(json!({"sysctls": sysctls, "kubelet": {"protectKernelDefaults": true}})), Reboot),
    ] {
        assert_eq!(change(&base(), &Content::default(), &to).unwrap().disruption, needed, "{to:?}");
    }
    let pinned = kubelet(json!({"cpuManagerPolicy": "static", "kubeReserved": {"cpu": "1"}}));
    assert!(change(&base(), &pinned, &Content::default()).unwrap().invalidates_checkpoints);
}

#[test]
fn configz_is_compared_by_meaning_and_only_in_the_revisions_settings() {
    let wanted = kubelet(json!({"syncFrequency": "120s", "readOnlyPort": 0}));
    let mismatch =
        |running: Value| configz_mismatch(&base(), &wanted, &json!({"kubeletconfig": running}));
    assert_eq!(mismatch(json!({"syncFrequency": "2m0s", "tlsCertFile": "/made/up"})), None);
    assert!(mismatch(json!({"syncFrequency": "1m0s"})).unwrap().contains("syncFrequency"));
    assert!(mismatch(json!({"syncFrequency": "2m0s", "readOnlyPort": 10255})).is_some());
}

#[test]
fn the_health_address_follows_the_revision() {
    let address =
        |settings| health_address(&base(), &kubelet(settings)).map(|address| address.to_string());
    assert_eq!(address(json!({})).unwrap(), "127.0.0.1:10248");
    assert_eq!(
        address(json!({"healthzPort": 9, "healthzBindAddress": "0.0.0.0"})).unwrap(),
        "127.0.0.1:9"
    );
    assert_eq!(address(json!({"healthzPort": 0})), None);
}

#[test]
fn forwarding_may_not_be_turned_off_by_either_name() {
    for (name, value) in [
        ("net.ipv4.ip_forward", json!(0)),
        ("net.ipv4.ip_forward", json!(" 0x0 ")),
        ("net.ipv4.conf.all.forwarding", json!("00")),
    ] {
        let refusal = refusal(&base(), content(json!({"sysctls": {name: value}})));
        assert!(refusal.contains("turns forwarding off"), "{refusal}");
    }
    let on = content(json!({"sysctls": {"net.ipv4.ip_forward": 1}}));
    assert!(change(&base(), &Content::default(), &on).is_ok());
}

const GI: f64 = (1 << 30) as f64;
const SMALL: Capacity =
    Capacity { cores: Some(2.0), memory_bytes: Some(4.0 * GI), storage_bytes: Some(20.0 * GI) };

#[test]
fn thresholds_and_reservations_must_leave_a_node_something() {
    let soft = |signal: &str, threshold: &str| json!({"evictionSoft": {signal: threshold}, "evictionSoftGracePeriod": {signal: "1m"}});
    let beyond = |settings: Value, capacity| {
        change(&base(), &Content::default(), &kubelet(settings))
            .unwrap()
            .reservations
            .exceeding(&capacity)
            .join("\n")
    };
    for (settings, named) in [
        (soft("memory.available", "500Gi"), "500Gi"),
        (soft("nodefs.available", "20Gi"), "evictionSoft[nodefs.available]"),
        (json!({"evictionMinimumReclaim": {"memory.available": "5Gi"}}), "evictionMinimumReclaim"),
        // The node's own reservation of 1Gi counts too.
        (json!({"evictionHard": {"memory.available": "3Gi"}}), "kubeReserved[memory]"),
        (json!({"evictionHard": {"memory.available": "80%"}}), "80%"),
        (json!({"systemReserved": {"cpu": "1500m"}, "kubeReserved": {"cpu": "500m"}}), "2 cores"),
        (json!({"systemReserved": {"ephemeral-storage": "19Gi"}}), "20.0Gi of storage"),
    ] {
        assert!(beyond(settings.clone(), SMALL).contains(named), "{settings}");
        assert_eq!(beyond(settings, Capacity::default()), "");
    }
    for settings in [
        soft("memory.available", "3Gi"),
        json!({"evictionHard": {"memory.available": "100%"}}),
        json!({"systemReserved": {"cpu": "4"}, "reservedSystemCPUs": "0"}),
    ] {
        assert_eq!(beyond(settings.clone(), SMALL), "", "{settings}");
    }
    let tiny = Capacity { memory_bytes: Some(GI), ..SMALL };
    assert_eq!(
        beyond(json!({"maxPods": 5}), tiny),
        "",
        "the node's own file is not the revision's"
    );
}

#[test]
fn a_value_that_gets_less_strict_is_named() {
    let from = json!({"podPidsLimit": 100, "evictionSoft": {"memory.available": "1Gi"},
                      "evictionSoftGracePeriod": {"memory.available": "30s"},
                      "tlsCipherSuites": ["TLS_AES_128_GCM_SHA256"]});
    let loosened = |field: &str, value: Value| {
        let mut to = from.clone();
        to[field] = value;
        loosened(&base(), &kubelet(from.clone()), &kubelet(to), &SMALL).join("; ")
    };
    let memory = |value: &str| json!({"memory.available": value});
    assert_eq!(loosened("podPidsLimit", json!(200)), "podPidsLimit: 100 -> 200");
    assert_eq!(loosened("podPidsLimit", json!(50)), "");
    assert_ne!(loosened("podPidsLimit", json!(-1)), "");
    assert_ne!(loosened("evictionSoft", memory("500Mi")), "");
    assert_ne!(loosened("evictionSoft", memory("10%")), "");
    assert_eq!(loosened("evictionSoft", memory("50%")), "");
    assert_ne!(loosened("evictionSoftGracePeriod", memory("1m30s")), "");
    assert_eq!(loosened("evictionSoftGracePeriod", memory("10s")), "");
    assert_ne!(loosened("tlsCipherSuites", json!(["TLS_AES_256_GCM_SHA384"])), "");
    assert_eq!(loosened("containerLogMaxFiles", json!(9)), "");
}

#[test]
fn the_next_release_is_asked_only_about_what_the_revision_adds() {
    let removed = json!({"featureGates": {"DevicePluginCDIDevices": true}});
    let next = |version: &str, own: &Value, settings: &Value| {
        let base =
            Base { kubelet_version: version.into(), config: Some(own.to_string()), ..base() };
        change(&base, &Content::default(), &kubelet(settings.clone())).unwrap().next_release
    };
    let (nothing, harmless) = (json!({}), json!({"maxPods": 60}));
    let NextRelease::Refuses(reasons) = next("v1.33.4", &nothing, &removed) else { panic!() };
    assert!(reasons[0].contains("1.34") && reasons[0].contains("DevicePluginCDIDevices"));
    assert_eq!(next("v1.32.1", &nothing, &removed), NextRelease::Starts);
    assert_eq!(next("v1.33.4", &removed, &harmless), NextRelease::Starts);
    assert!(matches!(next("v1.99.0", &nothing, &harmless), NextRelease::Unknown(_)));
    assert_eq!(next("v1.99.0", &nothing, &nothing), NextRelease::Starts);
}
