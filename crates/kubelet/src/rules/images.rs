//! Pulling images, verifying who may use them, and collecting the unused ones.

use super::common::{apply_all, choice, needs_gate};
use crate::effective::Setting;
use crate::{Effective, Problem, go};

const VERIFICATION: &str = "imagePullCredentialsVerificationPolicy";
const ALLOWLIST: &str = "preloadedImagesVerificationAllowlist";
const ALLOWLIST_POLICY: &str = "NeverVerifyAllowlistedImages";
const VERIFICATION_GATE: &str = "KubeletEnsureSecretPulledImages";
const FIRST_MINOR_REFUSING_NEGATIVE_AGE: u16 = 36;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let rules = [thresholds, minimum_age, maximum_age, parallel_pulls, verification, allowlist];
    let patterns = config.texts(ALLOWLIST).filter_map(allowed_image);
    apply_all(&rules, config).into_iter().chain(patterns).collect()
}

fn thresholds(config: &Effective) -> Option<Problem> {
    let low = config.int("imageGCLowThresholdPercent")?;
    let high = config
        .int("imageGCHighThresholdPercent")
        .filter(|high| (0..=low.value).contains(&high.value) && low.value <= 100)?;
    let message = format!(
        "`imageGCLowThresholdPercent` ({}) must be below `imageGCHighThresholdPercent` ({})",
        low.value, high.value
    );
    let problem = low.refuse(message, if low.span.is_some() { "too high" } else { "too low" });
    Some(
        problem
            .with_related(high.span, "the high threshold")
            .cure("Set both thresholds. The defaults are 80 and 85."),
    )
}

fn minimum_age(config: &Effective) -> Option<Problem> {
    let age = config.duration("imageMinimumGCAge").filter(|age| age.value < 0)?;
    (config.minor() >= FIRST_MINOR_REFUSING_NEGATIVE_AGE)
        .then(|| age.refuse("`imageMinimumGCAge` cannot be negative", "below zero"))
}

fn maximum_age(config: &Effective) -> Option<Problem> {
    let maximum = config.duration("imageMaximumGCAge").filter(|age| age.value != 0)?;
    needs_gate(config, "ImageMaximumGCAge", "`imageMaximumGCAge`", maximum.span).or_else(|| {
        let minimum =
            config.duration("imageMinimumGCAge").filter(|age| maximum.value <= age.value.max(0))?;
        let message = "`imageMaximumGCAge` must be above `imageMinimumGCAge`, which defaults to 2m";
        Some(maximum.refuse(message, "too short").with_related(minimum.span, "the minimum"))
    })
}

fn parallel_pulls(config: &Effective) -> Option<Problem> {
    let serial = config.bool("serializeImagePulls").filter(|serial| serial.value)?;
    let parallel = config.int("maxParallelImagePulls").filter(|pulls| pulls.value > 1)?;
    let message = "`maxParallelImagePulls` cannot be above 1 while pulls are serialized";
    let problem =
        parallel.refuse(message, "more than one").with_related(serial.span, "serialized here");
    Some(problem.cure("Set `serializeImagePulls: false`."))
}

fn verification(config: &Effective) -> Option<Problem> {
    let policy = config.nonempty_text(VERIFICATION)?;
    let allowed = ["NeverVerify", "NeverVerifyPreloadedImages", ALLOWLIST_POLICY, "AlwaysVerify"];
    needs_gate(config, VERIFICATION_GATE, &format!("`{VERIFICATION}`"), policy.span)
        .or_else(|| choice(config, VERIFICATION, &allowed))
}

fn allowlist(config: &Effective) -> Option<Problem> {
    config.items(ALLOWLIST).first()?;
    let list = config.key_span(ALLOWLIST);
    needs_gate(config, VERIFICATION_GATE, &format!("`{ALLOWLIST}`"), list).or_else(|| {
        let policy = config.text(VERIFICATION).filter(|policy| policy.value != ALLOWLIST_POLICY)?;
        let message = format!("`{ALLOWLIST}` needs `{VERIFICATION}: {ALLOWLIST_POLICY}`");
        Some(
            Problem::refusal(list, message, "the allowlist is set here")
                .with_related(policy.span, "a different policy is set here"),
        )
    })
}

fn allowed_image(pattern: Setting<&str>) -> Option<Problem> {
    let is_valid = match pattern.value.strip_suffix("/*") {
        Some(prefix) => {
            !prefix.is_empty() && !prefix.contains('*') && prefix.trim_start() == prefix
        }
        None => pattern.value.split_once('/').is_some_and(|(registry, path)| {
            let is_registry = registry.contains(['.', ':']) || registry == "localhost";
            is_registry
                && go::is_word(registry, "-.:")
                && (registry != "docker.io" || path.contains('/'))
                && !path.contains(char::is_uppercase)
                && path.split('/').all(|part| go::is_word(part, "-_."))
        }),
    };
    let problem =
        pattern.refuse(format!("an item of `{ALLOWLIST}` is not a full image name"), "not allowed");
    (!is_valid).then(|| {
        problem.cure("Write registry/path with no tag or digest, or a prefix followed by `/*`.")
    })
}
