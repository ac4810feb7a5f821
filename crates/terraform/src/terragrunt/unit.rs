//! From the files of units and stacks to the configurations that they apply.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::{FileId, Sources, Span};

use super::config::{Config, Scope, Source, attributes};
use super::context::{Context, Trace, UNIT_FILE};
use super::files::{File, Files};
use super::source::{Location, as_call, locate};
use super::{cache, generate, inputs, merge};
use crate::load::ModuleCall;
use crate::value::Entries;
use crate::{Configuration, Inputs, Value, Workspace};

/// The folder in which a stack's units are generated.
const STACK_FOLDER: &str = ".terragrunt-stack";
const AUTO_INCLUDE: &str = "terragrunt.autoinclude.hcl";
/// How far above a file the folder may be that marks it as a template.
const TEMPLATE_DEPTH: usize = 3;

pub struct Units {
    pub units: Vec<Unit>,
    /// Every file that the units are made of.
    pub files: Vec<FileId>,
}

pub struct Unit {
    /// The file that declares the unit, as it was given.
    pub path: PathBuf,
    pub folder: PathBuf,
    /// The unit's own `source`, or else its first block.
    pub span: Span,
    /// The source as a call would have it, with `*` for its unknown parts, unless it is on disk. It may hold credentials.
    pub remote: Option<String>,
    /// `None` if the module is neither on disk nor has a stand-in.
    pub configuration: Option<Configuration>,
    pub inputs: Inputs,
    /// The files that the unit's values may come from.
    pub files: BTreeSet<FileId>,
    /// Whether the unit has an `include` block, whether or not its file could be read.
    pub includes_others: bool,
    /// Whether `skip` or `exclude` keeps the unit from being applied.
    pub is_skipped: bool,
}

/// A unit whose module is not loaded yet.
struct Evaluated {
    unit: Unit,
    /// A folder is spelt as the user would type it.
    location: Location,
    config: Config,
    included: BTreeSet<FileId>,
}

impl Workspace {
    /// Evaluates these files of units and stacks, and loads the modules that they apply. A file
    /// that another includes is no unit.
    pub fn add_units<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p Path>,
        sources: &mut Sources,
    ) -> Units {
        let drafts = self.drafts.clone();
        let files =
            RefCell::new(Files { sources: std::mem::take(sources), drafts, ..Files::default() });
        let mut found =
            Vec::from_iter(paths.flat_map(|path| evaluate(path, &files, &self.readable)).flatten());
        let mut files = files.into_inner();
        *sources = files.sources;
        self.failed.append(&mut files.failed);

        let included = BTreeSet::from_iter(found.iter().flat_map(|each| &each.included).copied());
        found.retain(|each| !included.contains(&each.unit.span.file));
        let units = found
            .into_iter()
            .map(|each| Unit { configuration: self.configure(&each, sources), ..each.unit });
        Units { units: units.collect(), files: files.read }
    }

    /// As for a call, a stand-in comes before a download.
    fn load_remote(
        &mut self,
        source: &str,
        unit: &Path,
        sources: &mut Sources,
    ) -> Option<ModuleCall> {
        let (address, version) = as_call(source);
        if let Some(stand_in) = self.find_stand_in.and_then(|find| find(&address, version, &[])) {
            return Some(self.load_stand_in(stand_in, sources));
        }
        let folder = cache::module(unit, source)?;
        Some(ModuleCall {
            is_downloaded: true,
            ..ModuleCall::root(self.load(&folder, sources)?, folder)
        })
    }

    fn configure(&mut self, evaluated: &Evaluated, sources: &mut Sources) -> Option<Configuration> {
        let Evaluated { unit, location, config, .. } = evaluated;
        let own = self.load(&unit.folder, sources);
        let mut call = match location {
            Location::Folder(folder) if *folder == unit.folder => {
                ModuleCall::root(own.clone().unwrap_or_default(), folder.clone())
            }
            Location::Folder(folder) => {
                ModuleCall::root(self.load(folder, sources)?, folder.clone())
            }
            Location::Remote(source) => self.load_remote(source, &unit.folder, sources)?,
        };
        if let Some(own) = own.filter(|own| !Rc::ptr_eq(own, &call.module)) {
            generate::add_copied(&mut call.module, &own, sources);
        }
        generate::add_generated(&mut call.module, &config.generate, sources);
        (!call.module.files.is_empty()).then(|| Configuration {
            folder: unit.folder.clone(),
            call: self.with_calls(call, sources).into(),
            source: Some(unit.span),
        })
    }
}

fn evaluate(path: &Path, files: &RefCell<Files>, named: &[PathBuf]) -> Option<Vec<Evaluated>> {
    let context = Context::new(files, path.parent()?, named)?;
    let file = files.borrow_mut().config(&context.folder.join(path.file_name()?), path)?;
    context.trace.borrow_mut().files.insert(file.start.file);
    let scope = Scope::new(&context, &file, &context.folder);
    if path.ends_with(UNIT_FILE) {
        return Some(vec![finish(path, &file, scope.config(0), &context)]);
    }
    let blocks = file.blocks("unit").chain(file.blocks("stack"));
    let declared = scope.evaluate(0, |evaluator| {
        Vec::from_iter(blocks.map(|block| (block, attributes(&block.body, evaluator))))
    });
    let units = declared.iter().filter_map(|(block, settings)| {
        let mut evaluated = stacked(path, block.header, settings, &context, named)?;
        if let Some(added) = block.body.block("autoinclude") {
            evaluated.unit.inputs.add_unapplied(None, added.header);
        }
        Some(evaluated)
    });
    Some(units.collect())
}

/// A stack's unit is a copy of another unit's folder, with `values`. A stack on disk that it names is
/// read where it lies.
fn stacked(
    path: &Path,
    header: Span,
    block: &Entries,
    stack: &Context,
    named: &[PathBuf],
) -> Option<Evaluated> {
    let is_in_place = block.get("no_dot_terragrunt_stack").and_then(Value::as_bool) == Some(true);
    let within = block.get("path").and_then(Value::as_string).unwrap_or_default();
    let folder = stack.typed.join(if is_in_place { "" } else { STACK_FOLDER }).join(within);
    let context = Context::new(stack.files, &folder, named)?;
    context.trace.borrow_mut().files.clone_from(&stack.trace.borrow().files);
    let values = block.get("values").cloned().unwrap_or(Value::null(header));
    let source = Source { span: header, choices: vec![block.get("source")?.clone()] };
    let mut evaluated = match locate(&source, None, stack) {
        Location::Folder(template) => {
            let file = context.config(&template.join(UNIT_FILE))?;
            context.trace.borrow_mut().included.insert(file.start.file);
            let scope = Scope::new(&context, &file, &context.folder);
            scope.names.borrow_mut().insert("values", values);
            finish(path, &file, scope.config(0), &context)
        }
        Location::Remote(address) => {
            // The remote unit may make anything of the values.
            let inputs = Some(merge::shallow(&Value::unknown(header), &values));
            let config = Config { inputs, ..Config::default() };
            let location = Location::Remote(String::new());
            let mut evaluated = assemble(path, header, location, config, &context);
            evaluated.unit.remote = Some(address);
            evaluated
        }
    };
    evaluated.unit.span = header;
    Some(evaluated)
}

fn finish(path: &Path, file: &File, config: Config, context: &Context) -> Evaluated {
    let location = match &config.source {
        Some(source) => locate(source, config.version.as_ref(), context),
        None => Location::Folder(context.folder.clone()),
    };
    let own = config
        .source
        .as_ref()
        .map(|source| source.span)
        .filter(|span| span.file == file.start.file);
    assemble(path, own.unwrap_or(file.start), location, config, context)
}

fn assemble(
    path: &Path,
    span: Span,
    location: Location,
    config: Config,
    context: &Context,
) -> Evaluated {
    let (mut inputs, remote, location) = match location {
        Location::Folder(folder) => (
            inputs::of(&config, Some(&folder), context),
            None,
            Location::Folder(context.as_typed(&folder)),
        ),
        Location::Remote(ref source) => {
            (inputs::of(&config, None, context), Some(as_call(source).0), location)
        }
    };
    // What a stack adds to its units in this file is not evaluated.
    if context.folder.join(AUTO_INCLUDE).is_file() {
        inputs.add_unapplied(None, span);
    }
    let includes_others = config.exposed.contains_key("include");
    if !includes_others && is_in_template_folder(&context.folder) {
        inputs.forget_refusals();
    }
    let Trace { files, included, gaps, secrets } = context.trace.take();
    (inputs.gaps, inputs.secrets) = (gaps, secrets);
    let unit = Unit {
        path: path.to_owned(),
        folder: context.typed.clone(),
        span,
        remote,
        configuration: None,
        inputs,
        files,
        includes_others,
        is_skipped: config.is_skipped || config.exclude.as_ref().is_some_and(excludes_apply),
    };
    Evaluated { unit, location, config, included }
}

/// Files under a folder such as `_envcommon` are there to be included, and cannot be evaluated in place.
fn is_in_template_folder(folder: &Path) -> bool {
    folder.iter().rev().take(TEMPLATE_DEPTH).any(|name| name.as_encoded_bytes().starts_with(b"_"))
}

fn excludes_apply(exclude: &Entries) -> bool {
    let actions = exclude.get("actions").and_then(Value::as_items).unwrap_or_default();
    let is_apply =
        |action: String| ["all", "all_except_output", "apply"].contains(&action.as_str());
    exclude.get("if").and_then(Value::as_bool) == Some(true)
        && actions.iter().filter_map(Value::as_string).any(is_apply)
}
