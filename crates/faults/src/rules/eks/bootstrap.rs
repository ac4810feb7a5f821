//! User data that does not bring a node into its cluster.

use poolkeeper_model::eks::{Family, Manager};
use poolkeeper_model::{Finding, Inventory, Label, Setting, Severity};

use super::each::each_pool;
use super::fixes::adding;

pub(super) fn bootstrap_missing(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let (data, family) = (&eks.user_data, eks.image().and_then(|image| image.family));
        if eks.is_bootstrapped != Some(false) || data.bootstrap_script.is_some() {
            return None;
        }
        // The module's inputs for scripts do not suggest that the image joins by itself.
        let lacks_command = data.lacks_join_command && (family.is_some() || eks.is_from_module);
        let (message, span, label) = if data.is_empty || lacks_command {
            let message = format!(
                "{} uses a custom image, but has no user data that joins the cluster",
                pool.name
            );
            (
                message,
                eks.images.span().unwrap_or(pool.span),
                "EKS adds no user data for this image".to_owned(),
            )
        } else if data.has_node_config && !data.missing_fields.is_empty() {
            let message =
                format!("the NodeConfig of {} does not say which cluster to join", pool.name);
            (
                message,
                data.span?,
                format!("spec.cluster is missing {}", data.missing_fields.join(", ")),
            )
        } else {
            return None;
        };
        let why = match family {
            Some(_) => "The machines start, but their kubelets never do.",
            None => "The machines never join, unless the image joins the cluster by itself.",
        };
        let finding = Finding::new(
            Severity::error_if(family.is_some()),
            message,
            Label::new(span, label),
            why,
        );
        if !eks.is_from_module {
            return Some(finding);
        }
        // The module picks the format by `ami_type`, so the switch is enough only if that is right.
        let has_right_format = match family {
            Some(family) => eks.user_data_family.value() == Some(&family),
            None => eks.user_data_family.given().is_some(),
        };
        let to = eks.editable.filter(|_| data.has_node_config || has_right_format);
        let fix = adding(
            to,
            "enable_bootstrap_user_data",
            "true",
            Some("it replaces the node group's nodes"),
        );
        Some(Finding {
            fix,
            ..finding.cure(
                "Set `enable_bootstrap_user_data = true` for the node group, and set `ami_type` to \
                a type of the image's family.",
            )
        })
    })
}

pub(super) fn bootstrap_mismatch(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let (image, script) = (eks.image()?, eks.user_data.bootstrap_script?);
        if image.family != Some(Family::Al2023)
            || eks.is_bootstrapped?
            || eks.user_data.has_node_config
        {
            return None;
        }
        let message = format!("{} runs bootstrap.sh on Amazon Linux 2023", pool.name);
        let why = "Amazon Linux 2023 uses nodeadm instead, and its bootstrap.sh always fails. The \
            nodes never join.";
        let label = match eks.manager {
            _ if eks.is_from_module => "the module generates a call to bootstrap.sh",
            Manager::Karpenter => "makes the user data call bootstrap.sh",
            _ => "calls bootstrap.sh",
        };
        let finding = Finding::new(Severity::Error, message, Label::new(script, label), why)
            .see(eks.images.span().map(|span| Label::new(span, "Amazon Linux 2023")));
        Some(match eks.is_from_module {
            true => finding.cure(
                "Set the node group's `ami_type` to one of the AL2023 types, so that the module \
                generates a NodeConfig.",
            ),
            false => finding,
        })
    })
}

pub(super) fn user_data_invalid(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |pool, eks, _| {
        let declared =
            eks.user_data_family.value().copied().filter(|&own| own == Family::Bottlerocket);
        let is_merged = eks.manager == Manager::Managed && eks.is_bootstrapped == Some(true);
        // The default image is one of the two Amazon Linuxes, whatever the version is.
        let by_default = matches!(eks.images, Setting::Default(..)).then_some(Family::Al2023);
        let (data, family) = (&eks.user_data, eks.image()?.family.or(declared).or(by_default)?);
        let (problem, label, why, cure) = match family {
            Family::Bottlerocket => (
                "is not valid TOML",
                data.toml_error.as_deref()?,
                "Bottlerocket reads its settings as TOML, and does not start Kubernetes without them.",
                match eks.is_from_module && !is_merged {
                    true => {
                        "Write TOML that continues the module's [settings.kubernetes] table, \
                        without repeating that table's header."
                    }
                    false => {
                        "Write Bottlerocket's settings as TOML, with each table header only once."
                    }
                },
            ),
            Family::Al2 | Family::Al2023 if is_merged && data.is_plain => (
                "is not a MIME multipart document",
                "not MIME",
                "EKS merges its own MIME part into this user data. If it cannot, the node group \
                fails.",
                match eks.is_from_module {
                    true => {
                        "Set `enable_bootstrap_user_data` only for a node group that has an \
                        `ami_id`."
                    }
                    false => {
                        "Wrap the user data in a MIME multipart document, for example with a \
                        `cloudinit_config` data source that has `gzip = false`."
                    }
                },
            ),
            _ => return None,
        };
        let message =
            format!("the user data of {} {problem}", eks.class_name().unwrap_or(pool.name.clone()));
        Some(Finding::new(Severity::Error, message, Label::new(data.span?, label), why).cure(cure))
    })
}

pub(super) fn user_data_ignored(inventory: &Inventory) -> Vec<Finding> {
    each_pool(inventory, |_, eks, _| {
        eks.user_data.ignored_inputs.iter().map(|input| {
            let (when, cure) = match input.value.as_str() {
                "cloudinit_pre_nodeadm" => (
                    "unless it generates user data for Amazon Linux 2023",
                    "Give the node group an AL2023 `ami_type`. Before version 20.9 of the module, \
                    also set `platform = \"al2023\"`.",
                ),
                "cloudinit_post_nodeadm" => (
                    "when EKS itself joins the nodes to the cluster",
                    "Move the parts to `cloudinit_pre_nodeadm`.",
                ),
                _ => (
                    "on Amazon Linux 2023",
                    "Move scripts and kubelet settings into parts of `cloudinit_pre_nodeadm`.",
                ),
            };
            let message = format!("the module ignores {} {when}", input.value);
            let why = "The nodes start without this setting, and no error is reported.";
            Finding::at(Severity::Warning, message, (input, "never reaches the nodes"), why)
                .cure(cure)
        })
    })
}
