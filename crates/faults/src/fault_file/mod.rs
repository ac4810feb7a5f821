//! One file of the format, with errors that know their line.

pub(crate) mod load;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_source::{Input, Unread};
use serde::Deserialize;
use toml::de::DeTable;

use crate::common::common;
use crate::fault::Fault;
use crate::format::convert::{FormatError, each};
use crate::format::{signal, spec};

const VERSION: i64 = 1;
const MAX_BYTES: usize = 1 << 20;

pub struct FaultFile {
    pub(crate) source: Rc<Source>,
    pub(crate) spec: spec::Fault,
    /// The fault, once it has been added to the catalog.
    pub(crate) loaded: OnceCell<&'static Fault>,
}

pub(crate) struct Source {
    path: PathBuf,
    text: String,
}

impl FaultFile {
    /// Reads the file at `path`, or every `.toml` file under it except `poolkeeper.toml`.
    pub fn read_all(path: &Path) -> Vec<Result<FaultFile, Unread>> {
        let is_wanted = |input: &Input| {
            let is_toml =
                input.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
            input.is_named || is_toml && !input.path.ends_with("poolkeeper.toml")
        };
        let inputs = Input::expand(path).into_iter();
        let files = inputs.filter(|input| input.as_ref().map_or(true, is_wanted)).map(|input| {
            let input = input?;
            let (text, _) = input.text().map_err(|error| Unread::new(&input.path, error))?;
            FaultFile::parse(&input.path, text)
        });
        let mut files = Vec::from_iter(files);
        if files.is_empty() {
            files.push(Err(Unread::new(
                path,
                "it contains no fault files (files whose names end in .toml)",
            )));
        }
        files
    }

    pub fn parse(path: &Path, text: String) -> Result<FaultFile, Unread> {
        #[derive(Deserialize)]
        struct Head {
            version: Option<i64>,
        }
        if text.len() > MAX_BYTES {
            return Err(Unread::new(path, "a fault file must not be larger than 1 MiB"));
        }
        let source = Rc::new(Source::new(path, text));
        let why = match source.read::<Head>()?.version {
            Some(VERSION) => {
                return Ok(FaultFile { spec: source.read()?, source, loaded: OnceCell::new() });
            }
            Some(other) => {
                format!("this poolkeeper reads fault files of version {VERSION}, not {other}")
            }
            None => format!("a fault file must begin with `version = {VERSION}`"),
        };
        Err(Unread::new(source.place_of("version"), why))
    }

    pub fn id(&self) -> &str {
        &self.spec.id
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// Loads the file as one of the user's faults. `earlier` are the user's other files.
    pub(crate) fn load(&self, earlier: &[FaultFile]) -> Result<&'static Fault, Unread> {
        let load = || {
            if let Some(other) = earlier.iter().find(|other| other.id() == self.id()) {
                return Err(FormatError::at(
                    "id",
                    format!("{} already uses this id", other.path().display()),
                ));
            }
            if !self.spec.checked.is_empty() {
                let why = "only built-in faults can have [checked], because `check` does not use \
                    custom faults";
                return Err(FormatError::at("checked", why));
            }
            let fault = load::fault(&self.spec, common())?;
            each("signal", &self.spec.signal, signal::check_users)?;
            let why = "a fault needs a [[signal]] with `confidence` and `message`";
            fault.is_recognised().then_some(fault).ok_or_else(|| FormatError::at("signal.0", why))
        };
        let fault =
            load().map_err(|error| Unread::new(self.source.place_of(&error.key), error.why))?;
        Ok(self
            .loaded
            .get_or_init(|| Box::leak(Box::new(Fault { is_user_defined: true, ..fault }))))
    }
}

impl Source {
    pub fn new(path: &Path, text: String) -> Source {
        Source { path: path.to_owned(), text }
    }

    pub fn read<T: for<'a> Deserialize<'a>>(&self) -> Result<T, Unread> {
        toml::from_str(&self.text).map_err(|error| {
            Unread::new(self.place_at(error.span().map_or(0, |span| span.start)), error.message())
        })
    }

    /// `path:line` of a key such as `signal.0.name`, or of the nearest table above it.
    pub fn place_of(&self, key: &str) -> PathBuf {
        let document = DeTable::parse(&self.text).ok();
        let mut parts = key.split('.');
        let mut value = document.as_ref().and_then(|top| top.get_ref().get(parts.next()?));
        for part in parts {
            let inner = value.and_then(|outer| match part.parse::<usize>() {
                Ok(index) => outer.get_ref().as_array()?.get(index),
                Err(_) => outer.get_ref().as_table()?.get(part),
            });
            value = inner.or(value);
        }
        self.place_at(value.map_or(0, |value| value.span().start))
    }

    fn place_at(&self, byte: usize) -> PathBuf {
        let line = 1 + self.text.bytes().take(byte).filter(|&byte| byte == b'\n').count();
        format!("{}:{line}", self.path.display()).into()
    }
}
