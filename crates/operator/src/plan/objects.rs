//! Pools and NodeConfigs from files, as strictly as kubectl reads them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use poolkeeper_cluster::{NodeConfig, Pool};
use poolkeeper_kubelet::Document;
use poolkeeper_source::printable::path as shown;
use poolkeeper_source::{Input, Sources, manifest};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Objects {
    pub pools: Vec<Pool>,
    pub configs: Vec<NodeConfig>,
}

impl Objects {
    pub fn read_path(&mut self, path: &Path) -> Result<()> {
        let before = self.pools.len() + self.configs.len();
        for input in Input::expand(path) {
            let input =
                input.map_err(|error| anyhow!("{}: {}", shown(&error.path), error.reason))?;
            let is_manifest = input.path.extension().is_some_and(|extension| {
                extension == "yaml" || extension == "yml" || extension == "json"
            });
            if input.is_named || is_manifest {
                self.read_file(&input).with_context(|| shown(&input.path))?;
            }
        }
        ensure!(
            self.pools.len() + self.configs.len() > before,
            "{}: no NodeConfig or Pool was found",
            shown(path)
        );
        Ok(())
    }

    fn read_file(&mut self, input: &Input) -> Result<()> {
        let (text, encoding) = input.text()?;
        let mut sources = Sources::default();
        let id = sources.add(&input.path, text, encoding);
        for document in manifest::documents(&sources[id]) {
            let line = |offset| sources[id].position(offset).line;
            let root = document
                .map_err(|error| anyhow!("line {}: {}", line(error.span.start), error.message))?;
            let object = Document::fragment(&root).root.to_json();
            let items =
                object["items"].as_array().map_or(std::slice::from_ref(&object), Vec::as_slice);
            items.iter().try_for_each(|object| self.add(object))?;
        }
        Ok(())
    }

    fn add(&mut self, object: &Value) -> Result<()> {
        let is_ours = object["apiVersion"]
            .as_str()
            .is_some_and(|version| version.starts_with("poolkeeper.dev/"));
        match object["kind"].as_str().filter(|_| is_ours) {
            Some("Pool") => self.pools.push(parse_strictly(object)?),
            Some("NodeConfig") => self.configs.push(parse_strictly(object)?),
            _ => {}
        }
        Ok(())
    }
}

fn parse_strictly<K: DeserializeOwned + Serialize>(object: &Value) -> Result<K> {
    let kind = object["kind"].as_str().unwrap_or_default();
    let name =
        object["metadata"]["name"].as_str().with_context(|| format!("a {kind} has no name"))?;
    let typed: K =
        serde_json::from_value(object.clone()).with_context(|| format!("{kind} {name}"))?;
    if let Some(field) = lost_field(&object["spec"], &json!(typed)["spec"]) {
        bail!("{kind} {name}: unknown field spec.{field}");
    }
    Ok(typed)
}

/// A field with a non-empty value that deserialising dropped.
fn lost_field(written: &Value, kept: &Value) -> Option<String> {
    let is_blank =
        |value: &Value| [json!(null), json!(false), json!(0), json!({}), json!([])].contains(value);
    written.as_object()?.iter().find_map(|(key, value)| match kept.get(key) {
        Some(kept) => lost_field(value, kept).map(|inner| format!("{key}.{inner}")),
        None => (!is_blank(value)).then(|| key.clone()),
    })
}
