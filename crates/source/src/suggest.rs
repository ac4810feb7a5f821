/// The candidate that `typed` is most likely a misspelling of, if one is close enough.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed_edits = (typed.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= allowed_edits)
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= allowed_edits)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_misses_get_a_suggestion() {
        let keys = ["maxPods", "maxOpenFiles", "port"];
        assert_eq!(nearest("MAXPODS", keys), Some("maxPods"));
        assert_eq!(nearest("maxPdos", keys), Some("maxPods"));
        assert_eq!(nearest("metadata", keys), None);
    }
}
