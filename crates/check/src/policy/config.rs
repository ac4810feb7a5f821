//! `poolkeeper.toml`

use std::fmt::Display;
use std::path::{Path, PathBuf};

use poolkeeper_kubelet::Version;
use poolkeeper_source::{Input, ReadError, Sources, Unread};
use toml::Spanned;

use super::fault_id;
use super::paths::{PathPatterns, absolute};
use super::schema::{self, Strings};

pub const CONFIG_NAME: &str = "poolkeeper.toml";

const THRESHOLDS: [&str; 4] = ["note", "warning", "error", "never"];

/// A byte offset in the file, and what is wrong there.
type ParseError = (usize, String);

#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The file that this configuration was read from.
    pub path: Option<PathBuf>,
    /// The threshold, spelled as for `--fail-on`.
    pub fail_on: Option<&'static str>,
    pub kubelet_version: Option<Version>,
    pub var_files: Vec<PathBuf>,
    /// Folders of the user's own fault files.
    pub faults: Vec<PathBuf>,
    pub(crate) environments: Vec<ListedEnvironment>,
    excluded: PathPatterns,
    ignores: Vec<Ignore>,
}

#[derive(Debug, Clone)]
pub(crate) struct ListedEnvironment {
    pub name: String,
    /// Without a root module, the environment is for those that its last file fits.
    pub root: Option<PathBuf>,
    pub var_files: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
struct Ignore {
    id: String,
    /// With no patterns, the fault is ignored everywhere.
    paths: PathPatterns,
    reason: String,
}

impl Config {
    /// The nearest file at or above the folder that holds all the paths, within their repository.
    pub fn find(paths: &[PathBuf]) -> Option<PathBuf> {
        let mut folders = paths.iter().map(|path| absolute(path));
        let first = folders.next()?;
        let shared = folders.fold(first, |shared, next| {
            shared
                .ancestors()
                .find(|ancestor| next.starts_with(ancestor))
                .map(Path::to_owned)
                .unwrap_or_default()
        });
        let top = shared
            .ancestors()
            .find(|folder| folder.join(CONFIG_NAME).is_file() || folder.join(".git").exists())?;
        let file = Some(top.join(CONFIG_NAME)).filter(|file| file.is_file())?;
        // A relative argument gets a relative path back, as the user would type it.
        let here = absolute(Path::new(""));
        let typed = here
            .ancestors()
            .enumerate()
            .find_map(|(up, ancestor)| Some((up, file.strip_prefix(ancestor).ok()?)));
        let typed = typed.filter(|_| paths[0].is_relative());
        Some(typed.map_or(file.clone(), |(up, rest)| PathBuf::from("../".repeat(up)).join(rest)))
    }

    pub fn read(path: &Path) -> Result<Config, Unread> {
        let (text, encoding) = match (Input { path: path.to_owned(), is_named: true }).text() {
            Err(ReadError::Empty) => return Ok(Config::default()),
            read => read.map_err(|error| Unread::new(path, error))?,
        };
        let mut sources = Sources::default();
        let file = sources.add(path, text, encoding);
        Config::parse(&sources[file].text, path).map_err(|(at, why)| {
            Unread::new(format!("{}:{}", path.display(), sources[file].position(at).line), why)
        })
    }

    fn parse(text: &str, path: &Path) -> Result<Config, ParseError> {
        let file: schema::File = toml::from_str(text).map_err(|error| {
            let why = match error.message().starts_with("unknown field `faults`") {
                true => "`faults` must be at the top of the file, before the first [table]",
                false => error.message(),
            };
            (error.span().map_or(0, |span| span.start), why.to_owned())
        })?;
        let folder = path.parent().unwrap_or(path);
        let in_folder =
            |names: Strings| Vec::from_iter(names.0.iter().map(|name| folder.join(name)));
        let patterns = |key, globs| {
            parse_value(key, globs, |globs: Strings| PathPatterns::new(folder, &globs.0))
                .map(Option::unwrap_or_default)
        };
        let mut config = Config { path: Some(path.to_owned()), ..Config::default() };
        config.faults = in_folder(file.faults);
        for check in file.check {
            config.fail_on = parse_value("fail-on", check.fail_on, |text| {
                let known = THRESHOLDS.into_iter().find(|&threshold| threshold == text);
                known.ok_or_else(|| format!("it must be one of {}", THRESHOLDS.join(", ")))
            })?;
            config.kubelet_version =
                parse_value("kubelet-version", check.kubelet_version, |text| text.parse())?;
            config.var_files = in_folder(check.var_files);
            config.excluded = patterns("exclude", check.exclude)?;
            for schema::Environment { name, root, var_files } in check.environment {
                if root.is_none() && var_files.0.is_empty() {
                    let why = "[[check.environment]] needs `var-files` or `root`";
                    return Err((name.span().start, why.into()));
                }
                let root = parse_value("root", root, |root| {
                    Some(folder.join(root))
                        .filter(|root| root.is_dir())
                        .ok_or("there is no such directory")
                })?;
                let (name, var_files) = (name.into_inner(), in_folder(var_files));
                config.environments.push(ListedEnvironment { name, root, var_files });
            }
            for schema::Ignore { id, paths, reason } in check.ignore {
                fault_id::validate(id.get_ref())
                    .map_err(|why| (id.span().start, format!("`id`: {why}")))?;
                if reason.get_ref().trim().is_empty() {
                    return Err((reason.span().start, "[[check.ignore]] needs `reason`".into()));
                }
                config.ignores.push(Ignore {
                    id: id.into_inner(),
                    paths: patterns("paths", paths)?,
                    reason: reason.get_ref().trim().to_owned(),
                });
            }
        }
        Ok(config)
    }

    pub(crate) fn excludes(&self, path: &Path) -> bool {
        self.excluded.matches(path)
    }

    /// The path that patterns are matched against for an environment. A listed one has a name of
    /// its own, which must match wherever the command is run.
    pub(crate) fn place_of_environment(&self, name: &str) -> PathBuf {
        let is_listed = self.environments.iter().any(|listed| listed.name == name);
        let folder = self.path.as_deref().and_then(Path::parent).filter(|_| is_listed);
        folder.map_or(name.into(), |folder| folder.join(name))
    }

    /// The reason for ignoring a fault in any of these places.
    pub(crate) fn ignore_reason(&self, id: &str, places: &[&Path]) -> Option<String> {
        let applies = |ignore: &&Ignore| {
            ignore.id == id
                && (ignore.paths.is_empty()
                    || places.iter().any(|place| ignore.paths.matches(place)))
        };
        self.ignores.iter().find(applies).map(|ignore| ignore.reason.clone())
    }
}

/// Parses the value of an optional key. An error names the key and points at the value.
fn parse_value<T, U, E: Display>(
    key: &str,
    written: Option<Spanned<T>>,
    parse: impl FnOnce(T) -> Result<U, E>,
) -> Result<Option<U>, ParseError> {
    let Some(written) = written else { return Ok(None) };
    let start = written.span().start;
    parse(written.into_inner()).map(Some).map_err(|why| (start, format!("`{key}`: {why}")))
}
