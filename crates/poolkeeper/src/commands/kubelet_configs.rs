//! Reads kubelet configurations for the commands that work on whole ones, and picks among them.

use std::collections::HashMap;
use std::path::PathBuf;

use poolkeeper_check::{GivenLayers, Options, Reading};
use poolkeeper_kubelet::Target;
use poolkeeper_model::KubeletSetup;
use poolkeeper_source::{abbreviated_list, nearest};

use crate::output::{self, error_lines};

/// How many names an error lists.
const MAX_NAMES_LISTED: usize = 8;

/// Fails unless every path can be read and some kubelet's configuration is among them.
pub fn read(
    paths: &[PathBuf],
    kubelet: Target,
    layers: GivenLayers,
) -> Result<Reading, Vec<String>> {
    let reading = poolkeeper_check::read(paths, &Options { kubelet, layers, ..Options::default() });
    if !reading.failed.is_empty() {
        return Err(error_lines(&reading.failed));
    }
    if all(&reading).next().is_none() {
        let paths = Vec::from_iter(paths.iter().map(|path| output::path(path))).join(", ");
        let error = format!("{paths}: no readable kubelet configuration was found");
        return Err(unchecked_lines(&reading).chain([error]).collect());
    }
    Ok(reading)
}

fn all(reading: &Reading) -> impl Iterator<Item = &KubeletSetup> {
    reading.inventory.kubelets.iter().chain(&reading.inventory.unused_kubelets)
}

/// A line for each kubelet configuration that is in the input, and could not be read.
pub fn unchecked_lines(reading: &Reading) -> impl Iterator<Item = String> {
    let kubelets = reading.unchecked().filter(|unchecked| unchecked.is_kubelet);
    kubelets.map(|unchecked| reading.describe(unchecked))
}

/// A kubelet's configuration, with a name that no other in the input has.
#[derive(Clone)]
pub struct NamedConfig<'a> {
    pub name: String,
    pub setup: &'a KubeletSetup,
}

/// Configurations that share a name get their location added, and then their version if needed.
fn with_unique_names(reading: &Reading) -> Vec<NamedConfig<'_>> {
    let mut named =
        Vec::from_iter(all(reading).map(|setup| NamedConfig { name: setup.name.clone(), setup }));
    qualify(&mut named, |NamedConfig { name, setup }| {
        let place = reading.place(setup.span);
        if place.starts_with(&format!("{name}:")) { place } else { format!("{name}@{place}") }
    });
    qualify(&mut named, |NamedConfig { name, setup }| match setup.target.version {
        Some(version) => format!("{name}@{version}"),
        None => format!("{name}@unknown"),
    });
    named
}

fn qualify(named: &mut [NamedConfig], longer: impl Fn(&NamedConfig) -> String) {
    let mut counts = HashMap::<String, usize>::new();
    named.iter().for_each(|config| *counts.entry(config.name.clone()).or_default() += 1);
    for config in named.iter_mut().filter(|config| counts[&config.name] > 1) {
        config.name = longer(config);
    }
}

/// The configurations of this name. With no name, the ones that nodes will run.
pub fn select<'a>(
    reading: &'a Reading,
    name: Option<&str>,
) -> Result<Vec<NamedConfig<'a>>, String> {
    let all = with_unique_names(reading);
    let matching = |is_wanted: &dyn Fn(&NamedConfig) -> bool| {
        Some(Vec::from_iter(all.iter().filter(|config| is_wanted(config)).cloned()))
            .filter(|found| !found.is_empty())
    };
    let Some(name) = name else {
        return Ok(matching(&|config| !config.setup.is_superseded).unwrap_or(all));
    };
    // As with a commit, the first digits of a render's hash are enough.
    let is_render = name.starts_with("rendered-");
    let found = matching(&|config| config.name == name || config.setup.is_called(name))
        .or_else(|| matching(&|config| is_render && config.name.starts_with(name)));
    found.ok_or_else(|| match nearest(name, all.iter().map(|config| config.name.as_str())) {
        Some(meant) => format!("nothing in the input is called {name}; did you mean {meant}?"),
        None => {
            format!("nothing in the input is called {name}; the input contains {}", names(&all))
        }
    })
}

/// `advice` says how to narrow several down to one.
pub fn exactly_one<'a>(
    setups: &[NamedConfig<'a>],
    advice: &str,
) -> Result<&'a KubeletSetup, String> {
    match setups {
        [only] => Ok(only.setup),
        _ => Err(format!(
            "there are {} kubelet configurations ({}); {advice}",
            setups.len(),
            names(setups)
        )),
    }
}

/// A file that the kubelet cannot parse has no values.
pub fn ensure_parsed(setup: &KubeletSetup) -> Result<(), String> {
    let mut documents = setup.layers.main.document().into_iter().chain(&setup.layers.drop_ins);
    match documents.any(|document| document.root.is_unknown()) {
        true => Err(format!("{} cannot be parsed; run `poolkeeper check` to see why", setup.name)),
        false => Ok(()),
    }
}

fn names(setups: &[NamedConfig]) -> String {
    abbreviated_list(setups.iter().map(|config| &config.name), MAX_NAMES_LISTED)
}
