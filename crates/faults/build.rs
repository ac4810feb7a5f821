//! Packs `common/` and `catalog/` into JSON, without their examples. JSON is read
//! several times faster than TOML, and the catalog is read at every start.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Map, Value};

/// Only tests and readers of the files need these.
const LEFT_OUT: [&str; 4] = ["example", "matches", "ignores", "source"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut common = Map::new();
    for (key, value) in read("common")?.iter().filter_map(Value::as_object).flatten() {
        match (common.get_mut(key), value.clone()) {
            (Some(Value::Array(all)), Value::Array(more)) => all.extend(more),
            (_, value) => drop(common.insert(key.clone(), value)),
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let environments = common.remove("environment").ok_or("no environments")?;
    fs::write(out.join("environments.json"), environments.to_string())?;
    fs::write(out.join("common.json"), Value::from(common).to_string())?;
    let mut faults = Vec::new();
    for fault in read("catalog")? {
        faults
            .push((fault["id"].as_str().ok_or("a fault has no id")?.to_owned(), fault.to_string()));
    }
    faults.sort();
    Ok(fs::write(out.join("catalog.rs"), format!("&{faults:?}"))?)
}

fn read(folder: &str) -> Result<Vec<Value>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let parsed = toml::from_str(&fs::read_to_string(&path)?);
            let mut file = parsed.map_err(|error| format!("{}: {error}", path.display()))?;
            strip(&mut file);
            files.push(file);
        }
    }
    Ok(files)
}

fn strip(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(strip),
        Value::Object(table) => {
            table.retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
            table.values_mut().for_each(strip);
        }
        _ => {}
    }
}
