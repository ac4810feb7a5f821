use poolkeeper_faults::Fault;
use poolkeeper_model::Finding;
use poolkeeper_source::Span;

use crate::edit::Edit;

pub struct ReportedFinding {
    pub fault: &'static Fault,
    pub finding: Finding,
    /// The index of the finding's root module in [`crate::Reading::roots`].
    pub root: Option<usize>,
    /// The indexes of all the root modules that share the finding, if they are environments.
    pub environments: Vec<usize>,
    /// The root module's `module` block that leads to the finding. It is among the related places
    /// too.
    pub call: Option<Span>,
    /// Where the rule put the finding, which is shown at a Terragrunt unit's value instead.
    pub(crate) rule_place: Span,
    /// The edits that make the fix. A finding keeps its fix only if there are some.
    pub(crate) edits: Vec<Edit>,
}
