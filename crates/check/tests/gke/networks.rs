use crate::harness::{PRIVATE, finds, is_clean};

const NAT: &str = r#"resource "google_compute_router" "r" { name = "r"; network = google_compute_network.vpc.name }
resource "google_compute_router_nat" "n" { router = google_compute_router.r.name; region = "europe-west4" }"#;

fn control_plane(range: &str) -> String {
    format!("private_cluster_config {{ master_ipv4_cidr_block = {range} }}")
}

#[test]
fn ranges_may_touch_but_not_overlap() {
    const OVERLAP: &str = "network/ranges-overlap error";
    finds(OVERLAP, &[("#CLUSTER", &control_plane("\"10.10.0.240/28\""))]);
    finds(OVERLAP, &[("#RANGES", "services_secondary_range_name = \"pods\"")]);
    finds(OVERLAP, &[("#RANGES", "services_ipv4_cidr_block = \"10.20.15.0/24\"")]);
    let other = r#"resource "google_compute_subnetwork" "db" { network = "vpc"; ip_cidr_range = "10.9.0.0/24" }"#;
    finds(OVERLAP, &[("#CLUSTER", &control_plane("\"10.9.0.0/28\"")), ("#TOP", other)]);
    is_clean(&[
        ("#CLUSTER", &control_plane("\"10.9.0.0/28\"")),
        ("#TOP", &other.replace("vpc", "far")),
    ]);
    is_clean(&[("#CLUSTER", &control_plane("\"10.10.1.0/28\""))]);
    is_clean(&[("#CLUSTER", &control_plane("var.unknown"))]);
}

#[test]
fn dockers_range_is_reserved_only_beside_the_control_plane() {
    finds("network/reserved-range warning", &[("10.20.0.0/20", "169.254.0.0/20")]);
    is_clean(&[("10.20.0.0/20", "172.17.16.0/20")]);
    finds(
        "network/control-plane-range-shadowed warning, network/reserved-range warning",
        &[("10.20.0.0/20", "172.17.16.0/20"), ("#CLUSTER", &control_plane("\"172.17.0.0/28\""))],
    );
}

#[test]
fn a_range_is_missing_only_from_a_subnet_that_is_fully_known() {
    const MISSING: &str = "network/secondary-range-missing error";
    let services = ("#RANGES", "services_secondary_range_name = \"services\"");
    finds(MISSING, &[services]);
    finds(MISSING, &[("#POOL", "network_config { pod_range = \"more\" }")]);
    is_clean(&[("#POOL", "network_config { pod_range = \"more\"; create_pod_range = true }")]);
    is_clean(&[services, ("#SUBNET", "lifecycle { ignore_changes = [secondary_ip_range] }")]);
    is_clean(&[
        services,
        ("#SUBNET", "dynamic \"secondary_ip_range\" { for_each = var.unknown; content {} }"),
    ]);
}

#[test]
fn a_subnet_is_in_its_own_region_or_its_providers() {
    const MISMATCH: &str = "network/subnet-region-mismatch error";
    let named = |name| ("google_compute_subnetwork.gke.id", name);
    finds(MISMATCH, &[("#SUBNET", "region = \"us-east1\"")]);
    finds(MISMATCH, &[("region  = \"europe-west4\"", "region = \"us-east1\"")]);
    finds(MISMATCH, &[named("\"projects/${var.unknown}/regions/us-east1/subnetworks/x\"")]);
    is_clean(&[("= \"europe-west4\"\n  network ", "= \"europe-west4-a\"\n  network ")]);
    // The name may mean another subnet.
    is_clean(&[("#SUBNET", "region = \"us-east1\""), named("\"gke\"")]);
}

#[test]
fn nodes_are_counted_in_every_zone_against_their_ranges() {
    const FULL: &str = "network/pod-range-exhausted error";
    let count = |count| ("node_count = 1\n  #POOL", count);
    let six = count("node_count = 6\n#POOL");
    finds(FULL, &[six]);
    is_clean(&[count("node_count = 5")]);
    is_clean(&[count("node_count = var.unknown")]);
    is_clean(&[six, ("#POOL", "max_pods_per_node = 64")]);
    is_clean(&[six, ("#POOL", "node_locations = [\"europe-west4-a\"]")]);
    is_clean(&[six, ("#RANGES", "pod_cidr_overprovision_config { disabled = true }")]);
    is_clean(&[six, ("#RANGES", "additional_pod_ranges_config { pod_range_names = var.unknown }")]);
    // The default pool has to come up before it can be deleted.
    finds(FULL, &[("initial_node_count       = 1", "initial_node_count = 6")]);
    finds(
        "network/node-range-exhausted error",
        &[("10.10.0.0/24", "10.10.0.0/29"), count("node_count = 2")],
    );
    let own = r#"network_config { create_pod_range = true; pod_ipv4_cidr_block = "/23" }"#;
    finds(FULL, &[("#POOL", own)]);
}

#[test]
fn upgrades_and_autoscalers_need_room_too() {
    const NO_ROOM: &str = "rollout/no-surge-room warning";
    let full = (
        "node_count = 1\n  #POOL",
        "node_count = 16\nnode_locations = [\"europe-west4-a\"]\n#POOL",
    );
    finds(NO_ROOM, &[full]);
    is_clean(&[full, ("#POOL", "upgrade_settings { max_surge = 0; max_unavailable = 1 }")]);
    is_clean(&[full, ("#NODE", "spot = true")]);
    let blue_green = "node_count = 3\nupgrade_settings { strategy = \"BLUE_GREEN\" }";
    finds(NO_ROOM, &[("node_count = 1\n  #POOL", blue_green)]);
    finds("scale/max-exceeds-range warning", &[("#POOL", "autoscaling { max_node_count = 6 }")]);
    is_clean(&[("#POOL", "autoscaling { total_max_node_count = 16 }")]);
}

#[test]
fn a_routes_based_cluster_cannot_have_what_alias_ranges_give() {
    let routes = ("#CLUSTER", "networking_mode = \"ROUTES\"");
    finds("network/needs-vpc-native error", &[routes, PRIVATE]);
    finds("network/needs-vpc-native error", &[routes, ("#POOL", "max_pods_per_node = 32")]);
    is_clean(&[routes]);
}

#[test]
fn private_nodes_need_a_way_to_google() {
    const CUT_OFF: &str = "join/google-apis-unreachable warning";
    let off = ("#SUBNET", "private_ip_google_access = false");
    finds(CUT_OFF, &[PRIVATE, off]);
    finds(CUT_OFF, &[PRIVATE, ("#SUBNET", "project = \"host\"")]);
    finds(CUT_OFF, &[PRIVATE, off, ("#TOP", &NAT.replace("europe-west4", "us-east1"))]);
    is_clean(&[PRIVATE]);
    is_clean(&[off]);
    is_clean(&[PRIVATE, off, ("#TOP", NAT)]);
    is_clean(&[PRIVATE, off, ("#TOP", "module \"nat\" { source = \"example/nat/google\" }")]);
    let deleted = ("#VPC", "delete_default_routes_on_create = true");
    let route =
        r#"resource "google_compute_route" "r" { network = "vpc"; dest_range = "0.0.0.0/0" }"#;
    finds(CUT_OFF, &[PRIVATE, deleted]);
    is_clean(&[PRIVATE, deleted, ("#TOP", route)]);
}

#[test]
fn a_denial_of_all_egress_needs_an_allow_rule_before_it() {
    const DENIED: &str = "join/egress-denied warning";
    let rule = |name: &str, settings: &str| {
        format!(
            "resource \"google_compute_firewall\" \"{name}\" {{ network = google_compute_network.vpc.name; \
            direction = \"EGRESS\"; {settings} }}"
        )
    };
    let deny = rule("deny", "deny { protocol = \"all\" }");
    let allow = |settings| {
        rule("allow", &format!("{settings}; allow {{ protocol = \"tcp\"; ports = [\"400-500\"] }}"))
    };
    finds(DENIED, &[("#TOP", &deny)]);
    for weak in [
        "priority = 1000",
        "priority = 9; target_tags = [\"db\"]",
        "priority = 9; destination_ranges = [\"10.0.0.0/8\"]",
    ] {
        finds(DENIED, &[("#TOP", &deny), ("#TOP", &allow(weak))]);
    }
    for enough in [
        "priority = 999",
        "priority = var.unknown",
        "priority = 9; destination_ranges = var.unknown",
    ] {
        is_clean(&[("#TOP", &deny), ("#TOP", &allow(enough))]);
    }
    let tagged = rule("deny", "target_tags = [\"web\"]; deny { protocol = \"all\" }");
    is_clean(&[("#TOP", &tagged)]);
    finds(DENIED, &[("#TOP", &tagged), ("#NODE", "tags = [\"web\"]")]);
}
