//! Takes a line's headers off: who said it, when, on which host and how gravely.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::SignedDuration;
use poolkeeper_model::evidence::Moment;
use regex::Regex;

use super::{regex, time};

const CLOCK: &str = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?";
const AGE: &str = r"(?:[0-9]+[smhd])+|<unknown>|<invalid>";

static SYSLOG_TIME: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"^(\S{{2,8}}) +([0-9]{{1,2}}) ({CLOCK}) ")));
static ISO_TIME: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r"^\[?([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ]{CLOCK}(?:Z|[+-][0-9]{{2}}:?[0-9]{{2}})?)\]?\s+(?:std(?:out|err) [FP] )?"
    ))
});
static HOST_AND_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^([A-Za-z0-9][A-Za-z0-9._<>-]*) ([A-Za-z0-9._@/()-]+)(\[[0-9]+\])?:(?: |$)")
});
static PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:\[ *[0-9.]+\] )?([A-Za-z0-9._-]+)\[[0-9]+\]: "));
static KLOG: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"^([IWEF])([0-9]{{4}}) ({CLOCK}) +[0-9]+ \S+\] ?")));
static LOGRUS: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^time="([^"]+)" level=([a-z]+) (?:msg=)?"#));
/// An event in `kubectl describe`: type, reason, age, source.
static DESCRIBED_EVENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r"^(Normal|Warning) +\S+ +({AGE})(?: \(x[0-9]+ over ({AGE})\))? +([^\s,]+)(?:, \S+)? +"
    ))
});
/// A row of `kubectl get events`: age, type, reason, object.
static LISTED_EVENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r"^(?:\S+ +)?({AGE})(?: \(x[0-9]+ over ({AGE})\))? +(Normal|Warning) +\S+ +([A-Za-z]+/\S+) +"
    ))
});
/// A row of `kubectl describe node` whose first date is when the kubelet last reported.
static HEARTBEAT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:RenewTime:|[A-Za-z]+ +(?:True|False|Unknown)) +([A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} [+-][0-9]{4})",
    )
});
/// For lines with no level: the ways in which programs, and seldom people, report an error.
static PLAIN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?-u:\b)(?:ERROR|FATAL|CRITICAL)(?-u:\b)|^(?:ERRO|FATA)\[",
        r"^(?:error|[Ff]atal|panic):|(?:Error|Exception): ",
        r"^(?:Failed to |Error from server|error execution phase)|: Failed with result ",
        r#""(?:level|severity)": ?"(?i:error|fatal)""#,
    ];
    regex(&forms.join("|"))
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Info,
    /// A warning, or a line that does not say.
    Unclear,
    Error,
}

#[derive(Debug)]
pub(super) struct Record<'a> {
    pub time: Option<Moment>,
    /// When a repeated event was first seen.
    pub first_time: Option<Moment>,
    pub to_utc: Option<SignedDuration>,
    pub host: Option<&'a str>,
    pub speaker: Option<&'a str>,
    /// What a listed event is about: `node/NAME`.
    pub object: Option<&'a str>,
    pub level: Level,
    /// With escaped quotes made plain, however deeply they were nested.
    pub message: Cow<'a, str>,
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a str) -> Record<'a> {
        let line = line.trim_start_matches(['>', ' ', '\t']);
        let mut record = Record {
            time: None,
            first_time: None,
            to_utc: None,
            host: None,
            speaker: None,
            object: None,
            level: Level::Unclear,
            message: Cow::from(""),
        };
        let inner = record.journal(line);
        let message = record
            .klog(inner)
            .or_else(|| record.logrus(inner))
            .or_else(|| record.kubectl(inner))
            .unwrap_or_else(|| record.plain(inner));
        record.message = unescaped(message);
        record
    }

    pub fn is_log(&self) -> bool {
        self.time.is_some() || self.speaker.is_some() || self.level != Level::Unclear
    }

    /// Each of these gives the line after its header.
    fn journal(&mut self, line: &'a str) -> &'a str {
        let mut rest = line;
        let syslog_time = SYSLOG_TIME.captures(line);
        if let Some(found) = &syslog_time {
            self.time = time::syslog(&found[1], &found[2], &found[3]);
            rest = &line[found[0].len()..];
        } else if let Some(found) = ISO_TIME.captures(line) {
            self.time = time::iso(&found[1]);
            rest = &line[found[0].len()..];
        }
        let is_stamped = rest.len() < line.len();
        // An application's "ERROR main:" has the same shape, but no process id.
        let is_syslog = |found: &regex::Captures| {
            found.get(3).is_some() || syslog_time.is_some() || is_stamped && &found[2] == "kernel"
        };
        if let Some(found) = HOST_AND_PROGRAM.captures(rest).filter(is_syslog) {
            self.host = found.get(1).map(|it| it.as_str());
            self.speaker = found.get(2).map(|it| speaker(it.as_str()));
            rest = &rest[found[0].len()..];
        } else if let Some(found) = PROGRAM.captures(rest) {
            self.speaker = found.get(1).map(|it| speaker(it.as_str()));
            rest = &rest[found[0].len()..];
        }
        rest.trim_start()
    }

    fn klog(&mut self, line: &'a str) -> Option<&'a str> {
        let found = KLOG.captures(line)?;
        self.own_time(time::klog(&found[2], &found[3]));
        self.level = match &found[1] {
            "I" => Level::Info,
            "W" => Level::Unclear,
            _ => Level::Error,
        };
        // Some words are fatal in one release and a warning in another, so the F stays.
        Some(if &found[1] == "F" { line } else { &line[found[0].len()..] })
    }

    fn logrus(&mut self, line: &'a str) -> Option<&'a str> {
        let found = LOGRUS.captures(line)?;
        self.own_time(time::iso(&found[1]));
        self.level = match &found[2] {
            "error" | "fatal" | "panic" => Level::Error,
            "warning" | "warn" => Level::Unclear,
            _ => Level::Info,
        };
        Some(&line[found[0].len()..])
    }

    fn own_time(&mut self, own: Option<Moment>) {
        if let (Some(journal), Some(own)) = (self.time, own) {
            self.to_utc = time::zone_gap(journal, own);
            self.time = Some(time::sharpened(journal, own));
        }
        self.time = self.time.or(own);
    }

    fn kubectl(&mut self, line: &'a str) -> Option<&'a str> {
        let (found, kind, age) = if let Some(found) = DESCRIBED_EVENT.captures(line) {
            self.speaker = found.get(4).map(|it| it.as_str());
            (found, 1, 2)
        } else if let Some(found) = LISTED_EVENT.captures(line) {
            self.object = found.get(4).map(|it| it.as_str());
            (found, 3, 1)
        } else {
            self.time = time::rfc2822(&HEARTBEAT.captures(line)?[1]);
            return Some(line);
        };
        self.time = time::age(&found[age]);
        self.first_time = found.get(age + 1).and_then(|it| time::age(it.as_str()));
        self.level = if &found[kind] == "Warning" { Level::Error } else { Level::Info };
        Some(&line[found[0].len()..])
    }

    fn plain(&mut self, line: &'a str) -> &'a str {
        if PLAIN_ERROR.is_match(line) {
            self.level = Level::Error;
        }
        line
    }
}

/// The kubelet runs under several names.
fn speaker(program: &str) -> &str {
    match program.rsplit('/').next().unwrap_or(program) {
        "hyperkube" | "kubenswrapper" | "kubelet.sh" | "kubelet-wrapper" => "kubelet",
        name => name,
    }
}

fn unescaped(message: &str) -> Cow<'_, str> {
    if !message.contains("\\\"") {
        return Cow::from(message);
    }
    Cow::from(Vec::from_iter(message.split('"').map(|part| part.trim_end_matches('\\'))).join("\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_give_host_speaker_time_and_level() {
        let klog = r#"E0305 10:00:01.250000     77 a.go:1] "No" err="node \"n\" gone""#;
        for (prefix, host, speaker) in [
            ("Mar  5 10:00:01 n1 kubelet[77]: ", Some("n1"), Some("kubelet")),
            ("> Mar 05 10:00:01 n1 kubelet: ", Some("n1"), Some("kubelet")),
            (
                "2026-03-05T10:00:01+0000 n1.example hyperkube[77]: ",
                Some("n1.example"),
                Some("kubelet"),
            ),
            ("[   12.345678] kubelet[77]: ", None, Some("kubelet")),
            ("2026-03-05T10:00:01.25Z stderr F ", None, None),
            ("", None, None),
        ] {
            let line = format!("{prefix}{klog}");
            let record = Record::parse(&line);
            assert_eq!((record.host, record.speaker, record.level), (host, speaker, Level::Error));
            assert_eq!(record.message, r#""No" err="node "n" gone""#);
            let gap = record.time.unwrap().since(time::iso("2026-03-05T10:00:01Z").unwrap());
            assert_eq!(gap, Some(SignedDuration::from_millis(250)), "{line}");
        }
    }

    #[test]
    fn an_applications_level_is_not_a_host() {
        let record = Record::parse("2026-03-05 10:00:01,123 ERROR main: no good");
        assert_eq!((record.host, record.level), (None, Level::Error));
        assert!(record.time.is_some());
    }

    #[test]
    fn events_have_ages() {
        let record = Record::parse("  Warning  Failed  9m34s (x5 over 10m)  kubelet  Error: Oops");
        let lasted = record.time.unwrap().since(record.first_time.unwrap());
        assert_eq!(
            (lasted, &*record.message),
            (Some(SignedDuration::from_secs(26)), "Error: Oops")
        );
    }
}
