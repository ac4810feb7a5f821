//! What was read, with each HCL file parsed on first use.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use poolkeeper_source::{FileId, SourceFile};
use poolkeeper_terraform::Outline;

use crate::Reading;

pub(super) struct Context<'r> {
    pub reading: &'r Reading,
    outlines: RefCell<BTreeMap<FileId, Option<Rc<Outline>>>>,
    modules: OnceCell<BTreeMap<Option<&'r Path>, Vec<&'r SourceFile>>>,
}

impl<'r> Context<'r> {
    pub fn new(reading: &'r Reading) -> Context<'r> {
        Context { reading, outlines: RefCell::default(), modules: OnceCell::new() }
    }

    /// The Terraform files in the folder of a file.
    pub fn files_beside(&self, file: FileId) -> &[&'r SourceFile] {
        let sources = &self.reading.sources;
        let modules = self.modules.get_or_init(|| {
            let mut modules = BTreeMap::<_, Vec<_>>::new();
            for &id in &self.reading.terraform_files {
                modules.entry(sources[id].path.parent()).or_default().push(&sources[id]);
            }
            modules
        });
        modules.get(&sources[file].path.parent()).map_or(&[], Vec::as_slice)
    }

    /// `None` if the file does not parse.
    pub fn outline(&self, file: FileId) -> Option<Rc<Outline>> {
        let parse = || Outline::of(&self.reading.sources[file]).map(Rc::new);
        self.outlines.borrow_mut().entry(file).or_insert_with(parse).clone()
    }
}
