//! Evaluation on demand: only what the wanted resources depend on is ever evaluated.

mod blocks;
mod calls;
mod constraint;
mod dialect;
mod elements;
mod expression;
mod instances;
mod names;
mod operators;
mod providers;
mod secrets;
mod template;
mod traversal;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;
use poolkeeper_source::Span;

use crate::functions::Dialect;
use crate::limit::{MAX_DEPTH, MAX_HEIGHT, MAX_SIZE, MAX_STEPS};
use crate::load::{FileTree, ModuleCall};
use crate::syntax::{self, Expression, Name};
use crate::value::{EvalError, EvalResult};
use crate::{Cause, Gap, Inputs, Limit, Resource, Sensitive, Value};

/// Copying or comparing this much of a value counts as one step.
const SIZE_PER_STEP: usize = 16;

pub(crate) struct Evaluator<'w> {
    inputs: &'w Inputs,
    /// The root variables that were used, and that may be set at a place which is not applied.
    pub unapplied: BTreeSet<(Span, String)>,
    /// The root variables that were used, and whose values Terragrunt would fail to evaluate.
    pub refused: BTreeSet<(Span, String)>,
    /// Whether an operand of the expression under way is such a value.
    has_refused_operand: bool,
    /// Where a Terragrunt unit names the root module.
    pub source: Option<Span>,
    dialect: Option<&'w dyn Dialect>,
    tree: FileTree<'w>,
    scopes: Vec<Scope<'w>>,
    /// What a [`crate::value::Data::Handle`] points to.
    objects: Vec<Object<'w>>,
    /// Evaluated values, by scope or object and by the span of the declaration. An entry is `None`
    /// while its value is being evaluated.
    cache: HashMap<(usize, Span), Option<Value>>,
    /// The objects that each `resource`, `data` or `module` block has made, by scope and header.
    instances: HashMap<(usize, Span), Vec<usize>>,
    pub resources: BTreeMap<usize, Rc<Resource>>,
    gaps: BTreeSet<Gap>,
    sensitive: Sensitive,
    /// Counts the operations on unknown values that may yet fail, which `try` must know of.
    possible_errors: usize,
    /// How many `try` and `can` are under way.
    try_depth: usize,
    steps: usize,
    depth: usize,
    blocks: usize,
}

/// One instance of a module.
struct Scope<'w> {
    call: &'w ModuleCall,
    /// The address prefix: `module.gke[0].`, or nothing for the root.
    prefix: String,
    /// The instance of the `module` block that calls it.
    caller: Option<usize>,
    is_certain: bool,
}

/// One instance of a `resource`, `data` or `module` block, or of a block nested in a resource.
#[derive(Clone)]
struct Object<'w> {
    address: Rc<str>,
    block: &'w syntax::Block,
    env: Env,
    /// Whether the object stands for an unknown number of instances.
    has_unknown_count: bool,
    /// The scope that a module call opens.
    module_scope: Option<usize>,
}

/// The scope and local bindings that an expression can see.
#[derive(Clone)]
struct Env {
    scope: usize,
    bindings: Option<Rc<Binding>>,
}

struct Binding {
    name: Name,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl Env {
    fn of(scope: usize) -> Env {
        Env { scope, bindings: None }
    }

    fn with(&self, name: Name, value: Value) -> Env {
        let binding = Binding { name, value, outer: self.bindings.clone() };
        Env { scope: self.scope, bindings: Some(Rc::new(binding)) }
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let mut all =
            std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref());
        all.find(|binding| &*binding.name == name).map(|binding| &binding.value)
    }
}

impl<'w> Evaluator<'w> {
    pub fn new(call: &'w ModuleCall, inputs: &'w Inputs, tree: FileTree<'w>) -> Self {
        Evaluator {
            inputs,
            unapplied: BTreeSet::new(),
            refused: BTreeSet::new(),
            has_refused_operand: false,
            source: None,
            dialect: None,
            tree,
            scopes: vec![Scope { call, prefix: String::new(), caller: None, is_certain: true }],
            objects: Vec::new(),
            cache: HashMap::default(),
            instances: HashMap::default(),
            resources: BTreeMap::new(),
            gaps: inputs.gaps.iter().cloned().collect(),
            sensitive: Sensitive::default(),
            possible_errors: 0,
            try_depth: 0,
            steps: 0,
            depth: 0,
            blocks: 0,
        }
    }

    /// Evaluates an expression. The only error is [`EvalError::Invalid`]; any other makes the value
    /// unknown.
    fn eval(&mut self, expression: &Expression, env: &Env) -> EvalResult {
        let outer = std::mem::take(&mut self.has_refused_operand);
        let outcome = self.nested(|evaluator| evaluator.eval_kind(expression, env));
        let mut outcome = self.or_unknown(outcome, expression.span);
        let is_inherited = std::mem::replace(&mut self.has_refused_operand, outer);
        if let Ok(value) = &mut outcome {
            value.is_refused |= is_inherited && !value.is_known();
            self.has_refused_operand |= value.is_refused;
        }
        outcome
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> EvalResult<T>) -> EvalResult<T> {
        self.spend(1)?;
        if self.depth >= MAX_DEPTH {
            return Err(EvalError::Limit(Limit::Depth));
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    fn or_unknown(&mut self, outcome: EvalResult, span: Span) -> EvalResult {
        let cause = match outcome {
            Ok(value)
                if value.size as usize > MAX_SIZE || usize::from(value.height) > MAX_HEIGHT =>
            {
                Cause::Limit(Limit::Size)
            }
            Ok(_) | Err(EvalError::Invalid) => return outcome,
            Err(EvalError::Unknown) => return Ok(Value::unknown(span)),
            Err(EvalError::Limit(limit)) => Cause::Limit(limit),
            Err(EvalError::OutsideTree) => Cause::OutsideTree,
        };
        self.possible_errors += 1;
        self.note(span, cause);
        Ok(Value::unknown(span))
    }

    /// What Terraform would refuse is unknown: reporting it is `terraform validate`'s job.
    fn eval_or_unknown(&mut self, expression: &Expression, env: &Env) -> Value {
        self.eval(expression, env)
            .unwrap_or_else(|_| Value::unknown(expression.span).refused_if(self.dialect.is_some()))
    }

    /// Evaluates a value once. A value that depends on itself is unknown.
    fn cached(
        &mut self,
        key: (usize, Span),
        name: &str,
        work: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        match self.cache.get(&key) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                self.note(key.1, Cause::Cycle(name.to_owned()));
                return Value::unknown(key.1);
            }
            None => drop(self.cache.insert(key, None)),
        }
        // An error in a named value is not caught by a `try` that refers to it.
        let before = (self.possible_errors, self.has_refused_operand);
        let value = work(self);
        (self.possible_errors, self.has_refused_operand) = before;
        self.cache.insert(key, Some(value.clone()));
        value
    }

    /// A limit is noted once, where it is first met.
    fn note(&mut self, span: Span, cause: Cause) {
        if !matches!(cause, Cause::Limit(_)) || self.gaps.iter().all(|gap| gap.cause != cause) {
            self.gaps.insert(Gap { span, cause });
        }
    }

    fn spend(&mut self, steps: usize) -> EvalResult<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS { Err(EvalError::Limit(Limit::Steps)) } else { Ok(()) }
    }

    /// Counts the steps for work that goes through the whole of a value.
    fn spend_on(&mut self, value: &Value) -> EvalResult<()> {
        self.spend(value.size as usize / SIZE_PER_STEP)
    }
}
