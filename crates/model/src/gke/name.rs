const MAX_LENGTH: usize = 40;

/// The name of a cluster or a pool, as far as it is known.
#[derive(Debug, Clone)]
pub struct Name {
    /// The whole name, or what comes before its first unknown part.
    pub start: String,
    /// What comes after the last unknown part, if there is one.
    pub end: Option<String>,
}

impl Name {
    /// What GKE refuses in the name, whatever its unknown parts are.
    pub fn fault(&self) -> Option<String> {
        let known = || self.start.chars().chain(self.end.iter().flat_map(|end| end.chars()));
        let is_allowed = |c: &char| matches!(c, 'a'..='z' | '0'..='9' | '-');
        if let Some(refused) = known().find(|c| !is_allowed(c)) {
            Some(format!("{refused:?} is not allowed"))
        } else if self.start.starts_with(|c: char| !c.is_ascii_lowercase()) {
            Some("it must start with a letter".to_owned())
        } else if self.end.as_ref().unwrap_or(&self.start).ends_with('-') {
            Some("it must not end with a hyphen".to_owned())
        } else {
            (known().count() > MAX_LENGTH)
                .then(|| format!("it is longer than {MAX_LENGTH} characters"))
        }
    }
}
