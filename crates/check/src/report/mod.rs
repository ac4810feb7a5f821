//! Runs the rules on what was read, and settles which findings are shown, and in what words.

mod environments;
mod finding;

use std::collections::HashSet;

use poolkeeper_faults::Fault;
use poolkeeper_model::{Finding, Inventory};
use poolkeeper_source::Span;

use crate::edit::Editor;
use crate::policy::{Comments, Config};
use crate::reading::{Reading, RootModule};
pub use finding::ReportedFinding;

pub struct Report {
    pub reading: Reading,
    /// The findings in order of root module, file and line. Those outside any root module come
    /// last.
    pub findings: Vec<ReportedFinding>,
    /// The findings that the user ignores, each with the reason.
    pub ignored: Vec<(ReportedFinding, String)>,
}

impl Report {
    pub(crate) fn of(mut reading: Reading, config: &Config) -> Report {
        let (mut findings, mut ignored, mut comments) =
            (Vec::new(), Vec::new(), Comments::default());
        let editor = Editor::new(&reading);
        let roots =
            reading.roots.iter().enumerate().map(|(index, root)| (Some(index), &root.inventory));
        for (root, inventory) in roots.chain([(None, &reading.inventory)]) {
            let module = root.map(|index| &reading.roots[index]);
            let environment = module.and_then(|module| module.environment.as_ref());
            let mut raw = apply_rules(inventory);
            raw.sort_by_key(|(_, finding)| {
                (&reading.sources[finding.place.span.file].path, finding.place.span.start)
            });
            for (fault, mut finding) in raw {
                let call = module.and_then(|module| module.calls.leading_to(&finding));
                reading.secrets.redact(fault, &mut finding);
                finding.related.extend(call.clone());

                let file = reading.sources[finding.place.span.file].path.as_path();
                let mut places = Vec::from_iter(module.map(|module| module.folder.as_path()));
                places.push(file);
                let named = environment.map(|own| config.place_of_environment(&own.name));
                places.extend(named.as_deref());
                let labels = std::iter::once(&finding.place).chain(&finding.related);
                let spans =
                    labels.map(|label| label.span).chain(environment.and_then(|own| own.unit));
                let excuse = comments.ignore_reason(fault.id, spans, &reading.sources);
                let edits =
                    finding.fix.as_ref().and_then(|fix| editor.edits(fix)).unwrap_or_default();
                finding.fix.take_if(|_| edits.is_empty());
                // A syntax error is in every environment, though only the first has it.
                let is_syntax_error =
                    inventory.terraform_errors.iter().any(|error| error.span == finding.place.span);
                let found = ReportedFinding {
                    fault,
                    rule_place: finding.place.span,
                    finding,
                    root,
                    environments: Vec::from_iter(
                        environment.and(root).filter(|_| !is_syntax_error),
                    ),
                    call: call.map(|label| label.span),
                    edits,
                };
                match excuse.or_else(|| config.ignore_reason(fault.id, &places)) {
                    Some(reason) => ignored.push((found, reason)),
                    None => findings.push(found),
                }
            }
        }
        environments::withhold_shared_fixes(&mut findings, &reading);
        let findings =
            environments::merged(findings.into_iter().map(|found| (found, ())).collect(), &reading);
        let findings = findings.into_iter().map(|(found, ())| found).collect();
        let ignored = environments::merged(ignored, &reading);
        reading.blind_spots.splice(0..0, comments.warnings);
        Report { reading, findings, ignored }
    }

    pub fn root_of(&self, found: &ReportedFinding) -> Option<&RootModule> {
        self.reading.roots.get(found.root?)
    }

    /// The names of the environments that have this finding.
    pub fn environments_of(&self, found: &ReportedFinding) -> Vec<&str> {
        let environments =
            found.environments.iter().flat_map(|&root| &self.reading.roots[root].environment);
        environments.map(|environment| environment.name.as_str()).collect()
    }

    /// Where a pipeline should show a finding. A downloaded module is not in the repository, but
    /// its call is.
    pub fn anchor(&self, found: &ReportedFinding) -> Span {
        let place = found.finding.place.span;
        let is_downloaded =
            self.root_of(found).is_some_and(|root| root.downloaded.contains(&place.file));
        found.call.filter(|_| is_downloaded).unwrap_or(place)
    }
}

fn apply_rules(inventory: &Inventory) -> Vec<(&'static Fault, Finding)> {
    let mut seen = HashSet::new();
    poolkeeper_faults::predict(inventory)
        // A block that is repeated gives the same finding many times.
        .filter(|(fault, finding)| {
            seen.insert((fault.id, finding.place.span, finding.message.clone()))
        })
        .collect()
}
