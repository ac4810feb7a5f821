//! Routes, security groups and network plugins that nodes lack.

use poolkeeper_model::eks::{self, Cni, Exit, Manager, Subnet};
use poolkeeper_model::{Finding, Fix, Inventory, Label, Severity};

use super::each::{each_cluster, each_pool, pools_of};
use super::fixes::adding;

pub(super) fn cni_not_installed(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, eks| {
        cluster.pools.first()?;
        let why = "A node cannot become Ready without a network plugin, so the first node group of \
            a new cluster fails. A cluster that already has the plugin is not affected.";
        match eks.cni {
            Cni::Unknown | Cni::Vpc => None,
            Cni::Missing(span) => {
                let message = format!("nothing installs a network plugin in {}", cluster.name);
                let finding = Finding::new(
                    Severity::Warning,
                    message,
                    Label::new(span, "EKS's default add-ons are off"),
                    why,
                );
                Some(finding.cure(
                    "Install the add-on vpc-cni before the node groups. In the EKS module, give \
                    the add-on `before_compute = true`.",
                ))
            }
            Cni::AfterNodes { addon, module_object } => {
                let message = format!(
                    "the network plugin of {} is installed after the nodes that need it",
                    cluster.name
                );
                let finding = Finding::new(
                    Severity::Warning,
                    message,
                    Label::new(addon, "installed after the node groups"),
                    why,
                )
                .cure(match module_object {
                    Some(_) => "Give the add-on `before_compute = true`.",
                    None => "Remove the node groups from the add-on's `depends_on`.",
                });
                let risk = "in an existing cluster, Terraform deletes and recreates the add-on, \
                    unless you add a `moved` block";
                Some(Finding {
                    fix: adding(module_object, "before_compute", "true", Some(risk)),
                    ..finding
                })
            }
        }
    })
}

/// EKS refuses a managed group in such a subnet, whatever endpoints there are.
fn lacks_public_ips(pool: &eks::Pool, subnet: &Subnet) -> bool {
    pool.manager == Manager::Managed
        && !pool.decides_public_ips
        && subnet.exit == Some(Exit::InternetGateway)
        && subnet.assigns_public_ips == Some(false)
}

pub(super) fn public_ip_missing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let subnet = eks.subnets.iter().find(|subnet| lacks_public_ips(eks, subnet))?;
        let message =
            format!("{} is in a public subnet that does not assign public IP addresses", pool.name);
        let place =
            Label::new(subnet.span, format!("{} leaves map_public_ip_on_launch off", subnet.name));
        let finding = Finding::new(
            Severity::Error,
            message,
            place,
            "The node group fails with Ec2SubnetInvalidConfiguration.",
        )
        .see([Label::new(eks.subnets_span.unwrap_or(pool.span), "the node group's subnets")]);
        let risk = "every new instance in the subnet gets a public IP address";
        let mut blocks = Vec::from_iter(
            eks.subnets.iter().filter(|own| lacks_public_ips(eks, own)).map(|own| own.editable),
        );
        blocks.sort();
        blocks.dedup();
        let fixes =
            blocks.into_iter().map(|to| adding(to, "map_public_ip_on_launch", "true", Some(risk)));
        let join =
            |all: Fix, next: Fix| Fix { changes: [all.changes, next.changes].concat(), ..all };
        let fix = fixes.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().reduce(join));
        Some(Finding { fix, ..finding })
    })
}

pub(super) fn no_egress(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let is_cut_off = |subnet: &&Subnet| {
            eks.has_internet_in(subnet) == Some(false) && !lacks_public_ips(eks, subnet)
        };
        let subnet = eks.subnets.iter().find(is_cut_off)?;
        let missing = subnet.missing_endpoints.as_ref().filter(|missing| !missing.is_empty())?;
        let message = format!(
            "the nodes of {} cannot reach EC2 and ECR",
            eks.class_name().unwrap_or(pool.name.clone())
        );
        let lacking = match subnet.exit? {
            Exit::Nowhere => "has no default route",
            Exit::IsolatedNat => {
                "routes to a NAT gateway whose own subnet has no route to an internet gateway"
            }
            Exit::InternetGateway | Exit::Nat => "does not assign public IP addresses",
        };
        let why = format!(
            "The VPC also has no endpoint for {}, so the nodes never become Ready, unless a route \
            is created elsewhere.",
            missing.join(", ")
        );
        let place = Label::new(subnet.span, format!("{} {lacking}", subnet.name));
        Some(
            Finding::new(Severity::Warning, message, place, &why)
                .see([Label::new(eks.subnets_span.unwrap_or(pool.span), "the nodes' subnets")]),
        )
    })
}

pub(super) fn api_unreachable(inventory: &Inventory) -> Vec<Finding> {
    const WHY: &str = "The kubelets get no answer from the API server, so the nodes never join.";
    let by_address = each_cluster(inventory, |cluster, eks| {
        let leaves_here =
            |subnet: &Subnet| matches!(subnet.exit, Some(Exit::Nat | Exit::InternetGateway));
        pools_of(cluster).find(|(_, pool)| pool.subnets.iter().any(leaves_here))?;
        let message = format!(
            "the API endpoint of {} does not allow access from its own nodes",
            cluster.name
        );
        let place = Label::new(
            eks.closed_endpoint?,
            "this list does not include the nodes' public IP addresses",
        );
        Some(Finding::new(Severity::Warning, message, place, WHY).cure(
            "Turn on the private endpoint, or add the IP addresses of the NAT gateways to the \
            list.",
        ))
    });
    let by_group = each_pool(inventory, |pool, eks, _| {
        let firewall = eks.firewall.as_ref().filter(|firewall| firewall.is_kept_from_api)?;
        let message = format!(
            "no security group rule allows {} to reach the private API endpoint",
            pool.name
        );
        let place = Label::new(firewall.span, "these replace the cluster's security group");
        Some(Finding::new(Severity::Warning, message, place, WHY).cure(
            "Add the cluster's security group to this list, or give it an ingress rule for TCP 443 \
            from one of these security groups.",
        ))
    });
    [by_address, by_group].concat()
}

pub(super) fn egress_denied(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let firewall = eks.firewall.as_ref().filter(|firewall| !firewall.has_egress)?;
        let message = format!("no security group of {} allows outbound traffic", pool.name);
        let why = "Terraform removes the default egress rule from a new security group, so the \
            nodes cannot reach anything and never join.";
        Some(Finding::new(
            Severity::Warning,
            message,
            Label::new(firewall.span, "none of these has an egress rule"),
            why,
        ))
    })
}

pub(super) fn control_plane_to_node_blocked(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, eks| {
        eks.webhooks.iter().filter_map(|webhook| {
            let port = webhook.port.value;
            let firewalls = pools_of(cluster).map(|(_, pool)| {
                pool.firewall
                    .as_ref()
                    .filter(|own| !own.open_ports.iter().any(|open| open.contains(&port)))
            });
            let first = *firewalls
                .collect::<Option<Vec<_>>>()?
                .first()
                .filter(|_| !eks.has_unseen_groups)?;
            let message = format!(
                "the control plane of {} cannot reach {} on port {port}",
                cluster.name, webhook.name
            );
            let why = "Each call to the webhook times out, so the API server fails the requests \
                that depend on it.";
            let finding = Finding::at(
                Severity::Warning,
                message,
                (&webhook.port, format!("listens on {port}")),
                why,
            );
            let cure = format!(
                "Allow TCP {port} from the cluster's security group to the nodes' security group. \
                In the EKS module, use `node_security_group_additional_rules`."
            );
            Some(
                finding
                    .see([Label::new(
                        first.span,
                        "the nodes' security groups do not allow this port",
                    )])
                    .cure(cure),
            )
        })
    })
}
