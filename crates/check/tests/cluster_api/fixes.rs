use crate::harness::{BASE, changed, fixed, verdict};

const FLAGS: &str = " [{name: cloud-provider, value: external}]\n";
const LABELS: &str = "    metadata: {labels: {node-role.kubernetes.io/web: ''}}\n";

/// The healthy cluster, with these lines as its flags and these as its deployment's `metadata`.
fn with(flags: &[&str], metadata: &str) -> String {
    let lines = String::from_iter(flags.iter().map(|line| format!("            {line}\n")));
    changed(BASE, &[(FLAGS, &format!("\n{lines}")), (LABELS, metadata)])
}

#[track_caller]
fn becomes(before: &str, after: &str) {
    assert_ne!(verdict(before), "");
    assert_eq!((fixed(before, false).as_str(), verdict(after).as_str()), (after, ""));
    assert_eq!(fixed(&before.replace('\n', "\r\n"), false), after.replace('\n', "\r\n"));
}

#[test]
fn a_role_moves_from_the_kubelet_to_the_deployment() {
    let labels = |more| {
        format!("    metadata:\n      labels:\n        node-role.kubernetes.io/db: \"\"\n{more}")
    };
    let (both, plain) = ("node-labels: 'a=b,node-role.kubernetes.io/db='", "node-labels: 'a=b'");
    becomes(&with(&[both], ""), &with(&[plain], &labels("")));
    let own = "        pool: web\n";
    becomes(
        &with(
            &[
                "- name: node-labels",
                "  value: node-role.kubernetes.io/db= # role",
                "- {name: v, value: '2'}",
            ],
            &format!("    metadata:\n      labels:\n{own}"),
        ),
        &with(&["- {name: v, value: '2'}"], &labels(own)),
    );
    becomes(&with(&[both], &labels("")), &with(&[plain], &labels("")));
    becomes(
        &with(&[both], "    metadata: {annotations: {a: b}}\n"),
        &with(
            &[plain],
            "    metadata: {\"labels\": {\"node-role.kubernetes.io/db\": \"\"}, annotations: {a: b}}\n",
        ),
    );
}

#[test]
fn a_label_stays_if_it_would_not_reach_the_nodes_or_its_map_is_shared() {
    let role = ["node-labels: node-role.kubernetes.io/db="];
    for text in [
        with(&["node-labels: kubernetes.io/role=db"], ""),
        with(&role, "").replace("MachineDeployment", "MachinePool"),
        with(&role, "    metadata:\n      labels: &shared\n        pool: web\n"),
    ] {
        assert_eq!(verdict(&text), "join/label-forbidden error");
        assert_eq!(fixed(&text, true), text);
    }
}

#[test]
fn a_removed_flag_goes_only_if_nothing_has_taken_its_place() {
    let (external, config) =
        ("cloud-provider: external", "cloud-config: /etc/kubernetes/azure.json");
    becomes(&with(&[config, external], ""), &with(&[external], ""));
    for flags in [[config, "v: '2'"], ["azure-container-registry-config: /a.json", external]] {
        let text = with(&flags, "");
        assert_eq!(verdict(&text), "kubelet/flag-removed error");
        assert_eq!(fixed(&text, true), text);
    }
}

#[test]
fn a_reference_is_pointed_at_the_one_template_that_nothing_uses() {
    let renamed = changed(BASE, &[("fleet, name: large", "fleet, name: large-v2")]);
    assert_eq!(fixed(&renamed, false), renamed);
    assert_eq!(fixed(&renamed, true), BASE.replace("large", "large-v2"));
    let another = "---\napiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nkind: AWSMachineTemplate\nmetadata: {namespace: fleet, name: small}";
    let two = changed(&renamed, &[("#TOP", another)]);
    assert_eq!(fixed(&two, true), two);
}
