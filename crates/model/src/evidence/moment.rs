use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp, tz::Offset};

/// When something was said, as precisely as its line tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Dated(Timestamp),
    /// Syslog and klog stamps have no year. They are held in [`Moment::LEAP_YEAR`].
    Yearless(DateTime),
    /// The age of a Kubernetes event, which compares only with other ages.
    Ago(SignedDuration),
}

impl Moment {
    pub const LEAP_YEAR: i16 = 2000;

    /// How long after `earlier` this is; negative if it is before. `None` if there is no telling.
    pub fn since(self, earlier: Moment) -> Option<SignedDuration> {
        match (self, earlier) {
            (Moment::Dated(a), Moment::Dated(b)) => Some(a.duration_since(b)),
            (Moment::Ago(a), Moment::Ago(b)) => Some(b - a),
            (Moment::Ago(_), _) | (_, Moment::Ago(_)) => None,
            (Moment::Dated(_), Moment::Yearless(_)) => earlier.since(self).map(|it| -it),
            (Moment::Yearless(a), Moment::Dated(b)) => nearest_gap(a, Offset::UTC.to_datetime(b)),
            (Moment::Yearless(a), Moment::Yearless(b)) if a.month() == b.month() => {
                Some(a.duration_since(b))
            }
            (Moment::Yearless(a), Moment::Yearless(b)) => nearest_gap(a, b),
        }
    }

    pub fn later(self, other: Moment) -> Moment {
        if other.is_after(self) { other } else { self }
    }

    pub fn earlier(self, other: Moment) -> Moment {
        if self.is_after(other) { other } else { self }
    }

    fn is_after(self, other: Moment) -> bool {
        self.since(other).is_some_and(|gap| gap.is_positive())
    }
}

/// Takes `yearless` to be in whichever year puts it nearest to `other`, so that logs may run
/// over New Year.
fn nearest_gap(yearless: DateTime, other: DateTime) -> Option<SignedDuration> {
    (other.year() - 1..=other.year() + 1)
        .filter_map(|year| yearless.with().year(year).build().ok())
        .map(|dated| dated.duration_since(other))
        .min_by_key(|gap| gap.abs())
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn january_follows_december() {
        let eve = Moment::Yearless(date(Moment::LEAP_YEAR, 12, 31).at(23, 59, 50, 0));
        let morning = Moment::Yearless(date(Moment::LEAP_YEAR, 1, 1).at(0, 0, 10, 0));
        let dated = Moment::Dated("2027-01-01T00:01:50Z".parse().unwrap());
        assert_eq!(morning.since(eve), Some(SignedDuration::from_secs(20)));
        assert_eq!(dated.since(eve), Some(SignedDuration::from_mins(2)));
    }

    #[test]
    fn an_age_compares_only_with_an_age() {
        let ago = |seconds| Moment::Ago(SignedDuration::from_secs(seconds));
        assert!(ago(5).is_after(ago(60)));
        assert_eq!(ago(5).since(Moment::Dated(Timestamp::UNIX_EPOCH)), None);
    }
}
