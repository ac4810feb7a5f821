//! Terragrunt's copy of a remote module, which `terragrunt init` leaves in the unit's folder.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use poolkeeper_source::Input;
use sha1::{Digest, Sha1};

use crate::load::normalise;

const CACHE: &str = ".terragrunt-cache";
const VERSION_FILE: &str = ".terragrunt-source-version";

/// The module's folder, if the unit has one download only and it is of the release that `source` names.
pub(super) fn module(unit: &Path, source: &str) -> Option<PathBuf> {
    let downloads = Vec::from_iter(folders(&unit.join(CACHE)).iter().flat_map(|own| folders(own)));
    let [download] = &downloads[..] else { return None };
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let path = Some(download.join(VERSION_FILE)).filter(|path| path.is_file())?;
    let (version, _) = Input { path, is_named: false }.text().ok()?;
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let within = address.split_once("//").map_or("", |(_, within)| within.trim_start_matches('/'));
    (version.trim() == version_of(query)).then(|| normalise(&download.join(within)))
}

fn folders(above: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(above).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect()
}

/// Terragrunt hashes the query as Go writes it: sorted by name, and escaped.
fn version_of(query: &str) -> String {
    const ESCAPED: AsciiSet = NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let mut pairs = Vec::from_iter(query.split('&').filter_map(|pair| pair.split_once('=')));
    pairs.sort_by_key(|&(name, _)| name);
    let written = pairs.into_iter().map(|(name, value)| {
        format!(
            "{name}={}",
            utf8_percent_encode(&percent_decode_str(value).decode_utf8_lossy(), &ESCAPED)
        )
    });
    URL_SAFE_NO_PAD.encode(Sha1::digest(Vec::from_iter(written).join("&")))
}
