//! One root module, evaluated as far as it is asked.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use poolkeeper_source::{FileId, Span};

use crate::eval::Evaluator;
use crate::load::{Kind, ModuleCall};
use crate::{Block, Configuration, Gap, Inputs, Resource, ResourceId, Sensitive, Value, Workspace};

/// A root module with all that it calls. Each resource is evaluated once, when first asked for.
pub struct Root<'w> {
    folder: &'w Path,
    call: &'w ModuleCall,
    stand_in_files: &'w BTreeSet<FileId>,
    /// Each platform asks for these.
    managed_types: BTreeSet<&'w str>,
    evaluator: RefCell<Evaluator<'w>>,
}

impl Workspace {
    /// Each of [`Workspace::configurations`], with the same inputs.
    pub fn roots<'w>(&'w self, inputs: &'w Inputs) -> impl Iterator<Item = Root<'w>> {
        self.configurations(std::iter::empty()).into_iter().map(|each| self.root(each, inputs))
    }

    /// Nothing is parsed again, however many inputs a configuration is evaluated with.
    pub fn root<'w>(&'w self, configuration: &'w Configuration, inputs: &'w Inputs) -> Root<'w> {
        let Configuration { folder, call, source } = configuration;
        let mut evaluator = Evaluator::new(call, inputs, self.tree(configuration));
        evaluator.source = *source;
        let types = call.all().into_iter().flat_map(|call| call.module.types(Kind::Managed));
        let managed_types = types.map(|name| &**name).collect();
        Root {
            folder,
            call,
            managed_types,
            stand_in_files: &self.stand_in_files,
            evaluator: evaluator.into(),
        }
    }
}

impl<'w> Root<'w> {
    /// See [`Configuration::folder`].
    pub fn folder(&self) -> &'w Path {
        self.folder
    }

    /// The folder of every module that this one calls, each with whether it was downloaded.
    pub fn modules(&self) -> BTreeSet<(&'w Path, bool)> {
        self.call
            .all()
            .into_iter()
            .skip(1)
            .filter(|call| !call.is_stand_in)
            .map(|call| (call.folder.as_path(), call.is_downloaded))
            .collect()
    }

    /// The types of managed resource that this module and its modules declare. Nothing is evaluated.
    pub fn types(&self) -> &BTreeSet<&'w str> {
        &self.managed_types
    }

    /// Whether a place is in a [`crate::StandIn`], which the user cannot see.
    pub fn is_in_stand_in(&self, span: Span) -> bool {
        self.stand_in_files.contains(&span.file)
    }

    /// The arguments of each call of a module that is not available.
    pub fn unread_calls(&self) -> Vec<Block> {
        self.evaluator.borrow_mut().unread_calls()
    }

    /// The files of this module and of those that it calls, each with whether it was downloaded.
    pub fn files(&self) -> impl Iterator<Item = (FileId, bool)> + use<'w> {
        let calls = self.call.all().into_iter().filter(|call| !call.is_stand_in);
        calls.flat_map(|call| call.module.files.iter().map(|file| (file.2, call.is_downloaded)))
    }

    /// Whether no file of this module, or of one that it calls, was lost.
    pub fn is_parsed(&self) -> bool {
        !self.call.any(&|call| call.module.is_partial || !call.module.errors.is_empty())
    }

    /// The variables that have been used so far and that an input which is not applied may set, each
    /// after the place of that input.
    pub fn unapplied(&self) -> Vec<(Span, String)> {
        self.evaluator.borrow().unapplied.iter().cloned().collect()
    }

    /// The variables that have been used so far and whose values Terragrunt would fail to evaluate,
    /// each after the place of that value.
    pub fn refused(&self) -> Vec<(Span, String)> {
        self.evaluator.borrow().refused.iter().cloned().collect()
    }

    /// Every instance of the managed resources of a type, in all modules.
    pub fn resources(&self, type_name: &str) -> Vec<Rc<Resource>> {
        self.evaluator.borrow_mut().resources(Kind::Managed, type_name)
    }

    pub fn data_sources(&self, type_name: &str) -> Vec<Rc<Resource>> {
        self.evaluator.borrow_mut().resources(Kind::Data, type_name)
    }

    /// The id must come from this root.
    pub fn resource(&self, id: ResourceId) -> Rc<Resource> {
        self.evaluator.borrow_mut().resource(id)
    }

    /// Whether a resource, or a call above it, has an unknown `count` or `for_each` and reads the
    /// element for more than its name.
    pub fn reads_unknown_element(&self, resource: &Resource) -> bool {
        self.evaluator.borrow().reads_unknown_element(resource.id)
    }

    /// Whether this is a module for others to call: it requires a variable, and has no backend, no
    /// provider and no values.
    pub fn awaits_caller(&self) -> bool {
        let module = &self.call.module;
        module.all(Kind::Variable, "").any(|(_, block)| block.body.get("default").is_none())
            && !module.has_backend
            && module.providers.is_empty()
            && module.assignments.is_empty()
            && self.evaluator.borrow().source.is_none()
    }

    /// The resources that have been evaluated so far.
    pub fn evaluated(&self) -> Vec<Rc<Resource>> {
        self.evaluator.borrow().resources.values().cloned().collect()
    }

    /// The `provider` block that configures a resource, through `provider` and `providers`.
    pub fn provider_of(&self, resource: &Resource) -> Option<Block> {
        self.evaluator.borrow_mut().provider_of(resource.id)
    }

    /// An output of the root module.
    pub fn output(&self, name: &str) -> Option<Value> {
        self.evaluator.borrow_mut().output(0, name)
    }

    /// The modules that are not available, and what has hindered evaluation so far.
    pub fn gaps(&self) -> Vec<Gap> {
        self.evaluator.borrow_mut().gaps()
    }

    /// The sensitive values. Call this last, once all resources have been read.
    pub fn sensitive(&self) -> Sensitive {
        self.evaluator.borrow_mut().sensitive()
    }
}
