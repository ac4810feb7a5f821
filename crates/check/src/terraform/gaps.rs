//! What went unchecked in a root module, in words.

use std::path::Path;

use poolkeeper_model::Unchecked;
use poolkeeper_terraform::{Cause, Gap, Limit, MissingModule};

use crate::reading::Reading;
use crate::unchecked::modules::makes_pools;

const USE_A_PLAN: &str =
    "Check a Terraform plan: `terraform show -json PLAN | poolkeeper check -`.";

/// `Some` if node pools are lost in the gap.
pub(super) fn lost_pools(
    gap: &Gap,
    root: &Path,
    has_pools: bool,
    reading: &Reading,
) -> Option<Unchecked> {
    let (message, cure) = match &gap.cause {
        Cause::Module { name, why, source, arguments } if makes_pools(name, source, arguments) => {
            let (why, cure) = absence(*why, gap, root, reading);
            (format!("the node pools in module \"{name}\" were not checked: {why}"), cure)
        }
        Cause::Limit(limit @ (Limit::Steps | Limit::Instances)) if has_pools => {
            let message =
                format!("evaluation reached the limit of {limit}, so some pools were not checked");
            (message, USE_A_PLAN.to_owned())
        }
        // Other files that pools read, such as SSH keys, decide nothing that is judged.
        Cause::OutsideTree if has_pools && is_decoded(gap, reading) => (
            "the node pools read settings from a file outside the directories that you passed"
                .to_owned(),
            "Also pass the directory that contains the file.".to_owned(),
        ),
        _ => return None,
    };
    Some(Unchecked::new(gap.span, message, cure))
}

/// Whether the gap is the argument of a function such as `yamldecode`.
fn is_decoded(gap: &Gap, reading: &Reading) -> bool {
    reading.sources[gap.span.file].text[..gap.span.start].trim_end().ends_with("decode(")
}

/// Why a module could not be read, and what to do about it.
fn absence(why: MissingModule, gap: &Gap, root: &Path, reading: &Reading) -> (String, String) {
    let is_tofu = reading.sources[gap.span.file].path.extension().is_some_and(|end| end == "tofu");
    let get = fetching(if is_tofu { "tofu" } else { "terraform" }, root);
    match why {
        MissingModule::NotFetched => {
            ("the module has not been downloaded".into(), format!("Download it with `{get}`."))
        }
        MissingModule::Outdated => (
            "the downloaded copy has a different source or version".into(),
            format!("Download the right one with `{get} -update`."),
        ),
        MissingModule::NoFolder => (
            "its directory is missing or contains no Terraform files".into(),
            "Correct the module's `source`, or check out the directory.".into(),
        ),
        MissingModule::ComputedSource => {
            ("its source is not a plain string".into(), USE_A_PLAN.into())
        }
        MissingModule::Recursive => {
            ("it calls itself".into(), "Correct the module's `source`.".into())
        }
        MissingModule::Limit(limit) => {
            (format!("it exceeds the limit of {limit}"), USE_A_PLAN.into())
        }
    }
}

pub(super) fn describe(gap: &Gap, root: &Path, reading: &Reading) -> String {
    let place = reading.place(gap.span);
    match &gap.cause {
        Cause::Module { name, why, .. } => {
            let (why, cure) = absence(*why, gap, root, reading);
            format!("module \"{name}\" ({place}) was not checked: {why}. {cure}")
        }
        Cause::Limit(limit) => {
            format!("{place} reached the limit of {limit}, so some values were not checked")
        }
        Cause::Cycle(name) => {
            format!(
                "`{name}` ({place}) depends on itself, which Terraform rejects, so its value was \
                treated as unknown"
            )
        }
        Cause::OutsideTree => {
            format!(
                "{place} reads a file outside the directories that you passed, so the file's \
                content was treated as unknown"
            )
        }
        Cause::Repeated(name) => {
            format!(
                "{place} declares {name} a second time, which Terraform rejects, so only the first \
                declaration was checked"
            )
        }
        Cause::Unsuitable(name) => {
            format!(
                "the value of var.{name} ({place}) does not match its type, so it was treated as \
                unknown"
            )
        }
    }
}

/// The command, ready to paste. `get` needs neither providers nor the backend's credentials.
fn fetching(program: &str, root: &Path) -> String {
    let folder = poolkeeper_source::printable::slashed(root);
    if folder == "." {
        format!("{program} get")
    } else if folder.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c)) {
        format!("{program} -chdir={folder} get")
    } else {
        format!("{program} -chdir='{}' get", folder.replace('\'', r"'\''"))
    }
}
