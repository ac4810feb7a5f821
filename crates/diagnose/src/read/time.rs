//! The ways in which lines tell the time.

use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use poolkeeper_model::evidence::Moment;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Syslog's `Oct 12 16:58:07`.
pub(super) fn syslog(month: &str, day: &str, clock: &str) -> Option<Moment> {
    let month = MONTHS
        .iter()
        .zip(1..)
        .find_map(|(name, number)| name.eq_ignore_ascii_case(month).then_some(number))?;
    yearless(month, day.parse().ok()?, clock)
}

/// klog's `1012 16:58:07.184163`.
pub(super) fn klog(date: &str, clock: &str) -> Option<Moment> {
    yearless(date.get(..2)?.parse().ok()?, date.get(2..)?.parse().ok()?, clock)
}

fn yearless(month: i8, day: i8, clock: &str) -> Option<Moment> {
    let date = jiff::civil::Date::new(Moment::LEAP_YEAR, month, day).ok()?;
    Some(Moment::Yearless(date.to_datetime(clock.parse::<Time>().ok()?)))
}

/// ISO 8601. With no zone, it is taken as UTC.
pub(super) fn iso(text: &str) -> Option<Moment> {
    let as_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse::<Timestamp>().ok().or_else(as_utc).map(Moment::Dated)
}

/// kubectl's `Fri, 25 Dec 2026 05:36:59 +0000`.
pub(super) fn rfc2822(text: &str) -> Option<Moment> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(Moment::Dated)
}

/// kubectl's `9m34s` or `2d3h`.
pub(super) fn age(text: &str) -> Option<Moment> {
    let mut seconds = 0;
    for part in text.split_inclusive(char::is_alphabetic) {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit {
            "s" => 1,
            "m" => 60,
            "h" => 3600,
            "d" => 86_400,
            _ => return None,
        };
        seconds += i64::from(number.parse::<u16>().ok()?) * unit;
    }
    Some(Moment::Ago(SignedDuration::from_secs(seconds)))
}

/// A journal's stamp is in whole seconds. The program's own has the fraction, which decides
/// whether an error came before or after a success.
pub(super) fn sharpened(journal: Moment, own: Moment) -> Moment {
    let parts = |moment| match moment {
        Moment::Dated(it) => (it.as_second().rem_euclid(60), it.subsec_nanosecond()),
        Moment::Yearless(it) => (it.second().into(), it.subsec_nanosecond()),
        Moment::Ago(_) => (0, 0),
    };
    match (parts(journal), parts(own)) {
        ((second, 0), (own_second, fraction)) if second == own_second => {
            shifted(journal, SignedDuration::from_nanos(fraction.into()))
        }
        _ => journal,
    }
}

/// What to add to the journal's local time to get UTC, from a line that has both.
pub(super) fn zone_gap(journal: Moment, own: Moment) -> Option<SignedDuration> {
    const QUARTER_HOUR: f64 = 900.0;
    let (Moment::Yearless(_), Moment::Dated(_)) = (journal, own) else { return None };
    let quarters = (own.since(journal)?.as_secs_f64() / QUARTER_HOUR).round();
    (quarters.abs() <= 14.0 * 4.0).then(|| SignedDuration::from_mins(15 * quarters as i64))
}

pub(super) fn shifted(moment: Moment, by: SignedDuration) -> Moment {
    match moment {
        Moment::Dated(it) => Moment::Dated(it.checked_add(by).unwrap_or(it)),
        Moment::Yearless(it) => {
            // A shift over New Year must stay in the year that all yearless times share.
            let moved = it.saturating_add(by).with().year(Moment::LEAP_YEAR).build();
            Moment::Yearless(moved.unwrap_or(it))
        }
        Moment::Ago(_) => moment,
    }
}
