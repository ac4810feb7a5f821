use crate::harness::{Change, OVERLAY, finds, is_clean};

const USER_ROUTING: Change = ("#PROFILE", r#"outbound_type = "userDefinedRouting""#);
const TABLE: Change = (
    "#TOP",
    r#"resource "azurerm_route_table" "main" { name = "main"; #TABLE }
    resource "azurerm_subnet_route_table_association" "main" { subnet_id = azurerm_subnet.nodes.id; route_table_id = azurerm_route_table.main.id }"#,
);
const MISSING_MODULE: Change = ("#TOP", r#"module "extras" { source = "example/extras/null" }"#);

fn subnet(name: &str, range: &str, network: &str) -> String {
    format!(
        r#"resource "azurerm_subnet" "{name}" {{ name = "{name}"; virtual_network_name = {network}; address_prefixes = ["{range}"] }}"#
    )
}

#[test]
fn a_node_takes_addresses_for_its_pods_only_without_overlay() {
    is_clean(&[]);
    let many = ("node_count            = 3", "node_count = 7");
    finds("network/node-range-exhausted error", &[many]);
    is_clean(&[many, OVERLAY]);
    is_clean(&[many, ("#POOL", "max_pods = var.unknown")]);
    is_clean(&[many, ("#POOL", "vnet_subnet_id = var.unknown")]);
    is_clean(&[many, ("#POOL", "pod_subnet_id = var.unknown")]);
    is_clean(&[many, ("#PROFILE", "network_plugin_mode = var.unknown")]);
    let by_association =
        ("#POOL", "vnet_subnet_id = azurerm_subnet_route_table_association.main.id");
    finds("network/node-range-exhausted error", &[many, TABLE, by_association]);
}

#[test]
fn a_subnet_that_an_unknown_key_picks_is_unknown() {
    let subnets = r#"resource "azurerm_subnet" "more" { for_each = { a = "10.40.1.0/28", b = "10.40.4.0/22" }; name = each.key; address_prefixes = [each.value] }"#;
    let with = |key| [("#TOP", subnets), ("#POOL", key)];
    is_clean(&with("vnet_subnet_id = azurerm_subnet.more[var.unknown].id"));
    is_clean(&with(r#"vnet_subnet_id = azurerm_subnet.more["b"].id"#));
    finds(
        "network/node-range-exhausted error",
        &with(r#"vnet_subnet_id = azurerm_subnet.more["a"].id"#),
    );
}

#[test]
fn pods_take_a_block_of_the_pod_range_or_a_batch_of_their_subnet() {
    finds(
        "network/pod-range-exhausted error",
        &[OVERLAY, ("#PROFILE", r#"pod_cidr = "10.50.0.0/22""#)],
    );
    is_clean(&[OVERLAY, ("#PROFILE", r#"pod_cidr = "10.50.0.0/21""#)]);
    let uses = ("#POOL", "pod_subnet_id = azurerm_subnet.pods.id");
    finds(
        "network/pod-range-exhausted error",
        &[uses, ("#TOP", &subnet("pods", "10.40.1.0/27", r#""main""#))],
    );
    is_clean(&[uses, ("#TOP", &subnet("pods", "10.40.1.0/24", r#""main""#))]);
}

#[test]
fn the_maximum_and_the_surge_need_room_too() {
    for switch in ["auto_scaling_enabled", "enable_auto_scaling"] {
        let bounds = format!("{switch} = true; min_count = 1; max_count = 7");
        finds("scale/max-exceeds-range warning", &[("#POOL", &bounds)]);
    }
    let five = ("node_count            = 3", "node_count = 5");
    is_clean(&[five]);
    finds(
        "rollout/no-surge-room warning",
        &[five, ("#POOL", r#"upgrade_settings { max_surge = "33%" }"#)],
    );
    is_clean(&[five, ("#POOL", r#"upgrade_settings { max_unavailable = "2" }"#)]);
}

#[test]
fn the_service_range_must_avoid_every_subnet_of_the_network() {
    const OVERLAP: &str = "network/ranges-overlap error";
    let own = subnet("data", "10.0.9.0/24", "azurerm_virtual_network.main.name");
    finds(OVERLAP, &[("#TOP", &own)]);
    finds(OVERLAP, &[("#NETWORK", r#"subnet { name = "a"; address_prefix = "10.0.9.0/24" }"#)]);
    is_clean(&[("#TOP", &subnet("data", "10.0.9.0/24", r#""hub""#))]);
    is_clean(&[("#TOP", &own), ("#PROFILE", "service_cidr = var.unknown")]);
    is_clean(&[("#TOP", &own), ("#PROFILE", r#"service_cidrs = ["fd00::/108", "10.1.0.0/16"]"#)]);
    finds(OVERLAP, &[("#PROFILE", r#"service_cidr = "10.40.0.0/20""#)]);
    let pods = ("#PROFILE", r#"service_cidr = "10.244.0.0/20""#);
    finds(OVERLAP, &[pods, OVERLAY]);
    is_clean(&[pods]);
}

#[test]
fn some_ranges_are_reserved() {
    finds(
        "network/reserved-range error",
        &[OVERLAY, ("#PROFILE", r#"pod_cidr = "172.16.0.0/12""#)],
    );
    is_clean(&[OVERLAY, ("#PROFILE", r#"pod_cidr = "172.29.0.0/16""#)]);
}

#[test]
fn user_routing_needs_a_default_route_to_an_appliance() {
    const WARNING: &str = "network/no-egress warning";
    let route = |hop| {
        format!(
            r#"resource "azurerm_route" "out" {{ route_table_name = azurerm_route_table.main.name; address_prefix = "0.0.0.0/0"; next_hop_type = "{hop}" }}"#
        )
    };
    finds(WARNING, &[USER_ROUTING]);
    is_clean(&[USER_ROUTING, MISSING_MODULE]);
    is_clean(&[USER_ROUTING, TABLE]);
    let no_bgp = ("#TABLE", "bgp_route_propagation_enabled = false");
    finds(WARNING, &[USER_ROUTING, TABLE, no_bgp]);
    is_clean(&[USER_ROUTING, TABLE, no_bgp, ("#TOP", &route("VirtualAppliance"))]);
    finds("network/no-egress error", &[USER_ROUTING, TABLE, ("#TOP", &route("Internet"))]);
    is_clean(&[TABLE, ("#TOP", &route("Internet"))]);
}

#[test]
fn a_denial_of_the_internet_counts_unless_an_earlier_rule_allows_it() {
    const DENIED: &str = "join/egress-denied warning";
    let group = (
        "#TOP",
        r#"resource "azurerm_network_security_group" "main" { name = "main"; #RULES }
        resource "azurerm_subnet_network_security_group_association" "main" { subnet_id = azurerm_subnet.nodes.id; network_security_group_id = azurerm_network_security_group.main.id }"#,
    );
    let rule = |access, priority, to, ports| {
        format!(
            r#"security_rule {{ direction = "Outbound"; access = "{access}"; priority = {priority}; protocol = "*"; source_port_range = "*"; source_address_prefix = "*"; destination_address_prefix = {to}; destination_port_ranges = ["{ports}"] }}"#
        )
    };
    let deny = rule("Deny", 200, r#""Internet""#, "1-1024");
    let after =
        |allow: &str, expected| finds(expected, &[group, ("#RULES", &deny), ("#RULES", allow)]);
    after("", DENIED);
    after(&rule("Allow", 100, r#""AzureCloud""#, "443"), "");
    after(&rule("Allow", 100, "var.unknown", "443"), "");
    after(&rule("Allow", 300, r#""AzureCloud""#, "443"), DENIED);
    after(&rule("Allow", 100, r#""10.0.0.0/8""#, "443"), DENIED);
    after(&rule("Allow", 100, r#""Internet""#, "123"), DENIED);
    is_clean(&[group, ("#RULES", &rule("Deny", 200, r#""Internet""#, "25"))]);
    is_clean(&[group, ("#RULES", &deny), ("#PROFILE", r#"outbound_type = "none""#)]);
}

#[test]
fn authorized_ranges_must_hold_the_address_of_the_nat_or_firewall() {
    let address = ("#TOP", r#"resource "azurerm_public_ip" "out" { name = "out" }"#);
    let nat = [
        ("#PROFILE", r#"outbound_type = "userAssignedNATGateway""#),
        (
            "#TOP",
            r#"resource "azurerm_nat_gateway" "main" { name = "main" }
            resource "azurerm_nat_gateway_public_ip_association" "main" { nat_gateway_id = azurerm_nat_gateway.main.id; public_ip_address_id = azurerm_public_ip.out.id }
            resource "azurerm_subnet_nat_gateway_association" "main" { subnet_id = azurerm_subnet.nodes.id; nat_gateway_id = azurerm_nat_gateway.main.id }"#,
        ),
    ];
    let own_subnet = subnet("firewall", "10.40.9.0/26", r#""main""#);
    let firewall = [
        USER_ROUTING,
        TABLE,
        ("#TOP", own_subnet.as_str()),
        (
            "#TOP",
            r#"resource "azurerm_firewall" "main" { ip_configuration { subnet_id = azurerm_subnet.firewall.id; public_ip_address_id = azurerm_public_ip.out.id } }"#,
        ),
        (
            "#TABLE",
            r#"route { address_prefix = "0.0.0.0/0"; next_hop_type = "VirtualAppliance"; next_hop_in_ip_address = azurerm_firewall.main.ip_configuration[0].private_ip_address }"#,
        ),
    ];
    let allows = |more: &str| {
        format!(
            r#"api_server_access_profile {{ authorized_ip_ranges = ["203.0.113.0/24", {more}] }}"#
        )
    };
    for way_out in [&nat[..], &firewall] {
        let with = |more, expected| {
            finds(expected, &[way_out, &[address, ("#CLUSTER", &allows(more))]].concat())
        };
        with("", "network/api-unreachable warning");
        with(r#""${azurerm_public_ip.out.ip_address}/32""#, "");
        with("var.unknown", "");
    }
    is_clean(&[("#CLUSTER", &allows(""))]);
}

#[test]
fn dns_servers_in_another_network_need_a_link_to_the_zone() {
    let private = ("#CLUSTER", "private_cluster_enabled = true");
    let outside = ("#NETWORK", r#"dns_servers = ["10.200.0.4"]"#);
    finds("network/api-dns-failure warning", &[private, outside]);
    is_clean(&[outside]);
    is_clean(&[private, outside, ("#CLUSTER", r#"private_dns_zone_id = "None""#)]);
    is_clean(&[private, outside, ("#CLUSTER", "private_dns_zone_id = var.unknown")]);
    is_clean(&[private, ("#NETWORK", r#"dns_servers = ["10.40.8.4"]"#)]);
    is_clean(&[private, ("#NETWORK", r#"dns_servers = ["10.200.0.4", "168.63.129.16"]"#)]);
}

#[test]
fn a_subnet_that_is_only_read_is_judged_by_what_the_input_attaches_to_it() {
    let read = |name: &str| {
        format!(
            r#"data "azurerm_subnet" "read" {{ name = {name}; virtual_network_name = "main"; resource_group_name = "shop" }}"#
        )
    };
    let routing = ("#PROFILE", r#"outbound_type = "userDefinedRouting""#);
    let in_read = ("azurerm_subnet.nodes.id", "data.azurerm_subnet.read.id");
    let table = |hop: &str| {
        format!(
            r#"resource "azurerm_route_table" "t" {{ route {{ address_prefix = "0.0.0.0/0"; next_hop_type = "{hop}" }} }}
            resource "azurerm_subnet_route_table_association" "t" {{ subnet_id = data.azurerm_subnet.read.id; route_table_id = azurerm_route_table.t.id }}"#
        )
    };
    let shared = read(r#""shared""#);
    is_clean(&[routing, in_read, ("#TOP", &shared)]);
    finds(
        "network/no-egress error",
        &[routing, in_read, ("#TOP", &shared), ("#TOP", &table("Internet"))],
    );
    // The data source reads the declared subnet, may read it, or reads another.
    let attached = table("VirtualAppliance");
    for (name, expected) in
        [(r#""nodes""#, ""), ("var.unknown", ""), (r#""shared""#, "network/no-egress warning")]
    {
        finds(expected, &[routing, ("#TOP", &read(name)), ("#TOP", &attached)]);
    }
}

#[test]
fn subnets_of_a_network_that_is_declared_elsewhere_are_neighbours() {
    let elsewhere = (
        "virtual_network_name = azurerm_virtual_network.main.name",
        r#"virtual_network_name = "hub""#,
    );
    let other = |network: &str| {
        format!(
            r#"resource "azurerm_subnet" "b" {{ name = "b"; resource_group_name = "shop"; virtual_network_name = "{network}"; address_prefixes = ["10.0.4.0/24"] }}"#
        )
    };
    finds("network/ranges-overlap error", &[elsewhere, ("#TOP", &other("hub"))]);
    is_clean(&[elsewhere, ("#TOP", &other("apart"))]);
}

#[test]
fn the_dns_address_must_be_a_free_one_of_the_service_range() {
    let with = |address| format!(r#"service_cidr = "10.2.0.0/16"; dns_service_ip = "{address}""#);
    is_clean(&[("#PROFILE", &with("10.2.0.10"))]);
    for address in ["10.0.0.10", "10.2.0.1"] {
        finds("scale/request-invalid error", &[("#PROFILE", &with(address))]);
    }
}

#[test]
fn the_users_own_nat_gateway_must_serve_the_subnet() {
    let outbound = ("#PROFILE", r#"outbound_type = "userAssignedNATGateway""#);
    let association = |subnet| {
        format!(
            r#"resource "azurerm_subnet_nat_gateway_association" "a" {{ subnet_id = {subnet} }}"#
        )
    };
    finds("network/no-egress warning", &[outbound]);
    is_clean(&[outbound, ("#TOP", &association("azurerm_subnet.nodes.id"))]);
    is_clean(&[outbound, ("#TOP", &association("var.unknown"))]);
}

#[test]
fn each_node_needs_its_outbound_ports() {
    let with = |ports: u32, more: &str, expected| {
        let profile =
            format!("load_balancer_profile {{ outbound_ports_allocated = {ports}; {more} }}");
        let prefix = r#"resource "azurerm_public_ip_prefix" "a" { prefix_length = 31 }"#;
        finds(expected, &[("#PROFILE", &profile), ("#TOP", prefix)]);
    };
    with(0, "", "");
    with(8000, "", "");
    with(12800, "", "network/outbound-ports-exhausted warning");
    with(16000, "", "network/outbound-ports-exhausted error");
    with(16000, "managed_outbound_ip_count = 2", "");
    with(16000, "outbound_ip_address_ids = var.unknown", "");
    with(16000, "outbound_ip_prefix_ids = [azurerm_public_ip_prefix.a.id]", "");
    with(
        32000,
        "outbound_ip_prefix_ids = [azurerm_public_ip_prefix.a.id]",
        "network/outbound-ports-exhausted error",
    );
}

#[test]
fn the_maxima_of_pools_that_share_a_subnet_add_up() {
    let bounds = |most| format!("auto_scaling_enabled = true; min_count = 1; max_count = {most}");
    is_clean(&[("#SYSTEM", &bounds(4)), ("#POOL", &bounds(4))]);
    finds("scale/max-exceeds-range warning", &[("#SYSTEM", &bounds(4)), ("#POOL", &bounds(5))]);
}
