//! Input that Terraform refuses, or that could not be checked.

use poolkeeper_model::{
    Change, Finding, Fix, Inventory, Label, MisplacedBlock, Severity, Unchecked,
};
use poolkeeper_source::SyntaxError;

pub(crate) fn not_checked(inventory: &Inventory) -> Vec<Finding> {
    let finding = |Unchecked { span, message, cure, .. }: &Unchecked| {
        let why = "poolkeeper cannot tell whether this part has a mistake.";
        Finding::new(Severity::Warning, message, Label::new(*span, "not checked"), why).cure(cure)
    };
    inventory.unchecked.iter().map(finding).collect()
}

pub(crate) fn syntax_invalid(inventory: &Inventory) -> Vec<Finding> {
    let finding = |error: &SyntaxError| {
        let why = "Terraform rejects the whole module, and nothing in this file was checked.";
        let place = Label::new(error.span, &error.message);
        Finding::new(Severity::Error, "the file cannot be parsed", place, why)
    };
    inventory.terraform_errors.iter().map(finding).collect()
}

pub(crate) fn block_misplaced(inventory: &Inventory) -> Vec<Finding> {
    let finding = |block: &MisplacedBlock| {
        let MisplacedBlock { name, parent, destination, .. } = block;
        let message = format!("`{name}` does not belong in `{parent}`");
        let why = "The provider rejects the whole configuration, so no node is created or changed.";
        let place = Label::new(block.span, "not allowed here");
        let fix = block.route.clone().map(|to| Fix {
            title: format!("Move `{name}` out of `{parent}`, into the block where it belongs."),
            risk: block
                .replaces
                .map(|noun| format!("it replaces the {noun} if the {noun} already exists")),
            reminder: None,
            changes: vec![Change::Move { block: block.span, to }],
        });
        let related = vec![Label::new(block.parent_span, "inside this block")];
        Finding { related, fix, ..Finding::new(Severity::Error, message, place, why) }
            .cure(format!("Move it {destination}."))
            .on(block.platform)
    };
    inventory.misplaced_blocks.iter().map(finding).collect()
}
