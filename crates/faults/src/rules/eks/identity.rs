//! Roles that nodes or pods lack, and roles that the cluster does not accept.

use poolkeeper_model::eks::{Access, IdentityGap, Manager};
use poolkeeper_model::{Finding, Inventory, Label, Severity};

use super::each::{each_cluster, each_pool, pools_of};

pub(super) fn node_role_missing(inventory: &Inventory) -> Vec<Finding> {
    let by_trust = each_pool(inventory, |_, eks, _| {
        let role = eks.role.as_ref()?;
        let place =
            Label::new(role.trust_without_ec2?, "ec2.amazonaws.com is not among its principals");
        let message = format!("{} does not trust EC2", role.name);
        let why = "An instance cannot assume the role, so it has no credentials and never joins.";
        let finding = Finding::new(Severity::Error, message, place, why);
        Some(
            finding
                .cure("Allow the service ec2.amazonaws.com to call `sts:AssumeRole` on the role."),
        )
    });
    let by_policy = each_pool(inventory, |_, eks, _| {
        let role = eks.role.as_ref().filter(|role| role.is_worker == Some(false))?;
        let message = format!("{} does not have AmazonEKSWorkerNodePolicy", role.name);
        let why = "A node that cannot describe its own EC2 instance never joins, unless the policy \
            is attached elsewhere.";
        Some(Finding::new(
            Severity::Warning,
            message,
            Label::new(role.span, "the nodes' role"),
            why,
        ))
    });
    [by_trust, by_policy].concat()
}

pub(super) fn cni_role_missing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, cluster| {
        let role = eks.role.as_ref().filter(|role| role.manages_interfaces == Some(false))?;
        let message =
            format!("neither {} nor a role for aws-node has the VPC CNI's IAM policy", role.name);
        let why =
            "The VPC CNI cannot assign IP addresses to pods, so the nodes never become Ready.";
        (!cluster?.cni_has_role?).then(|| {
            Finding::new(Severity::Warning, message, Label::new(role.span, "the nodes' role"), why)
        })
    })
}

pub(super) fn node_unauthorized(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, _| {
        let role = eks.role.as_ref()?;
        let (why, own) = (
            "The API server rejects the kubelets, so the nodes never register.",
            Label::new(role.span, "the nodes' role"),
        );
        match eks.access {
            Access::Unknown | Access::Granted => None,
            Access::Missing => {
                let message = format!("the cluster has no access entry for {}", role.name);
                Some(Finding::new(Severity::Warning, message, own, why))
            }
            Access::Standard { entry, is_decisive } => {
                let message =
                    format!("the access entry for {} has the wrong type for nodes", role.name);
                let place = Label::new(entry, "its type is STANDARD");
                let finding =
                    Finding::new(Severity::error_if(is_decisive), message, place, why).see([own]);
                Some(finding.cure(
                    "Set the entry's type to EC2_LINUX, or EC2_WINDOWS for Windows, and remove its \
                    groups and policies.",
                ))
            }
        }
    })
}

pub(super) fn node_account_disabled(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, _| {
        let (made, named) = (eks.node_pool.as_ref()?.module_role.clone()?, eks.role_name.given()?);
        let message =
            format!("{} names a role that the Karpenter module does not create", eks.class_name()?);
        let why = "Karpenter is allowed to pass only the module's role to instances, so it cannot \
            launch any.";
        let finding =
            Finding::at(Severity::Warning, message, (named, "not the module's role"), why)
                .see([made]);
        Some(finding.cure(
            "Use the module's `node_iam_role_name` output, or give the module this role name and \
            set `node_iam_role_use_name_prefix = false`.",
        ))
    })
}

pub(super) fn metadata_blocked(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, eks| {
        let mut pools = pools_of(cluster);
        let limit =
            pools.clone().next().map(|(pool, eks)| eks.hop_limit.span().unwrap_or(pool.span));
        let is_blocked = !eks.has_unseen_groups
            && pools.all(|(_, pool)| {
                pool.manager != Manager::AutoMode && pool.hop_limit.value() == Some(&1)
            });
        eks.metadata_users.iter().filter_map(move |user| {
            let limit = Label::new(limit.filter(|_| is_blocked)?, "the hop limit is 1");
            let message = format!(
                "{} needs the instance metadata service, which pods in {} cannot reach",
                user.name, cluster.name
            );
            let why = "With a hop limit of 1, only pods on the host network get an answer. This \
                pod keeps restarting.";
            let place =
                Label::new(user.span, format!("asks the metadata service for {}", user.needs));
            Some(Finding::new(Severity::Warning, message, place, why).see([limit]).cure(user.cure))
        })
    })
}

pub(super) fn workload_pool_missing(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |cluster, eks| {
        eks.identity_gaps.iter().map(|gap| {
            let (span, lacking, label, cure) = match *gap {
                IdentityGap::NoAgent(span) => (
                    span,
                    "the Pod Identity agent",
                    "assigns a role through Pod Identity",
                    "Add the add-on eks-pod-identity-agent to the cluster.",
                ),
                IdentityGap::NoProvider(span) => (
                    span,
                    "an IAM OIDC provider",
                    "assigns a role to a Kubernetes service account",
                    "Add an `aws_iam_openid_connect_provider` for the cluster's issuer. In the EKS \
                    module, leave `enable_irsa` on. For eksctl, set `iam.withOIDC`.",
                ),
            };
            let message = format!("{} does not have {lacking}", cluster.name);
            let why = "The pods get no credentials for their IAM role, unless the missing part is \
                set up elsewhere.";
            Finding::new(Severity::Warning, message, Label::new(span, label), why).cure(cure)
        })
    })
}

pub(super) fn binding_missing(inventory: &Inventory) -> Vec<Finding> {
    each_cluster(inventory, |_, eks| {
        eks.wrong_trusts.iter().map(|trust| {
            let message = format!(
                "{} does not trust the Kubernetes service account {}",
                trust.role, trust.account.value
            );
            let why = "STS rejects the pod's token, so the pod gets no credentials.";
            Finding::at(Severity::Warning, message, (&trust.account, "names the role"), why)
                .see(trust.trusted.labels(format!("the role trusts {}", trust.trusted.value)))
        })
    })
}
