//! Image pulls: which image, and how it went.

use std::sync::LazyLock;

use poolkeeper_model::evidence::{CallFailure, Fact, Pull, PullFailure};
use regex::Regex;

use super::facts::Sighting;
use super::{call, regex};

static SUCCEEDED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"Successfully pulled image "([^"\s]{1,300})"|PullImage "([^"\s]{1,300})" returns image reference"#,
    )
});
static FAILED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"[Ff]ailed to pull (?:and unpack )?image|PullImage.* failed|ErrImagePull: |failed to resolve reference|status code \[manifests |(?:failed to get|[Ff]ailed pulling) (?:sandbox )?image"#,
    )
});
static IMAGE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:[Ii]mage|reference)[ =]"([^"\s]{1,300})""#));

/// The one that comes first in the message wins: a runtime's later attempts are fallbacks.
static ANSWERS: LazyLock<Vec<(PullFailure, Regex)>> = LazyLock::new(|| {
    let rows = [
        (
            PullFailure::Unauthorized,
            r"(?:(?:[Uu]nexpected )?status code \[[^\]]*\]: )?401 Unauthorized|unauthorized: |no basic auth credentials",
        ),
        (PullFailure::NotFound, r"\S+: not found|manifest unknown"),
        (PullFailure::PlainHttp, "http: server gave HTTP response to HTTPS client"),
        // These end in the words above, or stand before them, and mean something else.
        (
            PullFailure::Other,
            "no match for platform|no matching manifest|pull access denied|403 Forbidden|toomanyrequests|429 Too Many|could not fetch content descriptor|failed to extract layer",
        ),
    ];
    rows.into_iter().map(|(failure, pattern)| (failure, regex(pattern))).collect()
});

pub(super) fn read(message: &str) -> Option<Sighting> {
    if let Some(found) = SUCCEEDED.captures(message) {
        let (_, [image]) = found.extract();
        return Some(Sighting { fact: Fact::Pulled { image: image.to_owned() }, start: 0 });
    }
    let opening = FAILED.find(message)?.start();
    let answers = ANSWERS
        .iter()
        .filter_map(|(failure, pattern)| Some((*failure, pattern.find(message)?.start())));
    let transport = call::failure(message).map(|(failure, start)| match failure {
        CallFailure::Proxy | CallFailure::UnknownAuthority | CallFailure::Slow => {
            (PullFailure::Other, start)
        }
        _ => (PullFailure::Unreachable, start),
    });
    let (failure, start) = match answers.chain(transport).min_by_key(|&(_, start)| start) {
        Some((PullFailure::Other, _)) | None => (PullFailure::Other, opening),
        Some(found) => found,
    };
    let image = IMAGE.captures(message).map(|found| found[1].to_owned());
    let is_sandbox = message.contains("failed to get sandbox image");
    Some(Sighting { fact: Fact::Pull(Pull { image, is_sandbox, failure }), start })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_answer_decides() {
        for (cause, expected) in [
            ("unexpected status: 401 Unauthorized", PullFailure::Unauthorized),
            ("r.example/a:1: not found, then: 401 Unauthorized", PullFailure::NotFound),
            ("no match for platform in manifest: not found", PullFailure::Other),
            ("dial tcp: lookup r.example: no such host", PullFailure::Unreachable),
        ] {
            let sighting =
                read(&format!("Failed to pull image \"r.example/a:1\": {cause}")).unwrap();
            let pull =
                Pull { image: Some("r.example/a:1".into()), is_sandbox: false, failure: expected };
            assert_eq!(sighting.fact, Fact::Pull(pull), "{cause}");
        }
    }
}
