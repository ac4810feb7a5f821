//! Evaluation on demand: only what the wanted resources depend on is ever worked out.

mod blocks;
mod expression;
mod names;
mod template;
mod traversal;
mod types;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::Span;

use crate::{Module, Modules, Resource, Value, syntax};

/// Past any of these, values are unknown and [`Evaluation::met_limit`] is set.
const MAX_STEPS: usize = 5_000_000;
const MAX_DEPTH: usize = 150;
const MAX_REPEATS: usize = 1_000;
const MAX_INSTANCES: usize = 20_000;
const MAX_MODULE_NESTING: usize = 16;

#[derive(Debug, Default)]
pub struct Evaluation {
    pub resources: Vec<Resource>,
    /// The calls of modules that are not among those given, each with its name.
    pub missing_modules: Vec<(Span, String)>,
    pub met_limit: bool,
}

/// Evaluates the resources of the `wanted` types, in the module at `root` and all that it calls.
pub fn evaluate(modules: &Modules, root: &Path, wanted: &[&str]) -> Evaluation {
    let mut evaluator = Evaluator {
        modules,
        scopes: Vec::new(),
        instances: Vec::new(),
        names: HashMap::new(),
        steps: 0,
        depth: 0,
        result: Evaluation::default(),
    };
    if let Some(module) = modules.get(root) {
        let (folder, prefix) = (root.to_owned(), String::new());
        evaluator.scopes.push(Scope { module, folder, prefix, call: None, nesting: 0 });
    }
    // Visiting a scope adds those of the modules that it calls.
    let mut scope = 0;
    while scope < evaluator.scopes.len() {
        evaluator.collect_resources(scope, wanted);
        scope += 1;
    }
    evaluator.result
}

struct Evaluator<'m> {
    modules: &'m Modules,
    scopes: Vec<Scope<'m>>,
    instances: Vec<Instance<'m>>,
    /// Named values by scope. One that is being evaluated is unknown, which ends any cycle.
    names: HashMap<(usize, String), Value>,
    steps: usize,
    depth: usize,
    result: Evaluation,
}

/// One instance of a module.
struct Scope<'m> {
    module: &'m Module,
    folder: PathBuf,
    /// `module.gke[0].`, or nothing for the root.
    prefix: String,
    /// The instance of the `module` block that calls it.
    call: Option<usize>,
    nesting: usize,
}

/// One instance of a `resource` or `module` block.
#[derive(Clone)]
struct Instance<'m> {
    address: String,
    block: &'m syntax::Block,
    env: Env,
    /// The scope that a module call opens.
    opens: Option<usize>,
}

/// What an expression can see.
#[derive(Clone)]
struct Env {
    scope: usize,
    bindings: Option<Rc<Binding>>,
    /// The attribute being evaluated, which gives its expression's spans their file.
    within: Span,
}

struct Binding {
    name: String,
    value: Value,
    outer: Option<Rc<Binding>>,
}

/// An error that Terraform would raise too, and that `try` and `can` therefore catch.
pub(crate) struct Failure;

pub(crate) type Outcome<T = Value> = Result<T, Failure>;

impl Instance<'_> {
    /// Only the stand-in for an unknown number of instances has both `count` and `each`.
    fn stands_for_many(&self) -> bool {
        self.env.get("count").is_some() && self.env.get("each").is_some()
    }
}

impl Env {
    fn new(scope: usize, within: Span) -> Env {
        Env { scope, bindings: None, within }
    }

    fn with(&self, name: &str, value: Value) -> Env {
        let binding = Binding { name: name.to_owned(), value, outer: self.bindings.clone() };
        Env { bindings: Some(Rc::new(binding)), ..*self }
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let mut all = std::iter::successors(self.bindings.as_deref(), |it| it.outer.as_deref());
        all.find(|binding| binding.name == name).map(|binding| &binding.value)
    }

    fn span_of(&self, syntax: &impl hcl_edit::Span) -> Span {
        syntax.span().map_or(self.within, |at| Span { start: at.start, end: at.end, ..self.within })
    }
}

impl Evaluator<'_> {
    /// An attribute that Terraform would refuse is unknown: that is `terraform validate`'s job.
    fn attribute(&mut self, attribute: &syntax::Attribute, env: &Env) -> Value {
        let env = Env { within: attribute.span, ..env.clone() };
        self.eval(&attribute.expression, &env)
            .unwrap_or_else(|Failure| Value::unknown(attribute.span))
    }

    /// Passes `holds` through, and notes a limit if it does not.
    fn within_limit(&mut self, holds: bool) -> bool {
        self.result.met_limit |= !holds;
        holds
    }

    fn can_spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.within_limit(self.steps <= MAX_STEPS && self.depth <= MAX_DEPTH)
    }
}
