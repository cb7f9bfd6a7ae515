//! Tells a rate limit from other failures, and reads from its words when it ends.

use std::sync::LazyLock;

use jiff::civil::Time as Clock;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan, ZonedDateTime};
use regex::Regex;

use crate::model::Time;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn is_rate_limit(reason: &str) -> bool {
    let signs = regex::regex!(
        r"(?i-u)\b429\b|too many requests|(usage|rate)[ _-]limit|quota exceeded|resource_exhausted|exhausted your"
    );
    signs.is_match(reason)
}

/// When the limit of which `reason` tells will be lifted, if it says.
pub fn reset_time(reason: &str) -> Option<Time> {
    reset_after(reason, &ZonedDateTime::now()).map(|at| Time(at.as_millisecond()))
}

fn reset_after(reason: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let span_shape =
        regex::regex!(r"(?i-u)(?:again in|retry in|resets? (?:in|after)) ~?((?:[\d.]+ ?(?:ms|[hms][a-z]*) ?)+)");
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let day = r"(?:([a-z]{3} \d+)[a-z]*,? (?:\d{4} |at )?)?";
        pattern(&format!(r"(?i-u)(?:again at|resets(?: at)?) {day}(\d+)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?"))
    });
    if let Some(found) = span_shape.captures(reason) {
        return now.timestamp().checked_add(found[1].trim().parse::<SignedDuration>().ok()?).ok();
    }
    let found = CLOCK.captures(reason)?;
    let minute = found.get(3).map_or("00", |minute| minute.as_str());
    let clock = Clock::strptime("%I:%M%p", format!("{}:{minute}{}", &found[2], &found[4])).ok()?;
    let zone = found.get(5).map_or(Ok(now.time_zone().clone()), |zone| TimeZone::get(zone.as_str())).ok()?;
    let today = now.with_time_zone(zone.clone()).date();
    let (day, period) = match found.get(1) {
        Some(day) => {
            let day = strtime::parse("%b %d %Y", format!("{} {}", day.as_str(), today.year()));
            (day.ok()?.to_date().ok()?, 1.year())
        }
        None => (today, 1.day()),
    };
    let at = day.to_datetime(clock).to_zoned_datetime(zone).ok()?;
    // The words leave out the seconds, so this very minute is not yet past.
    let is_past = at.checked_add(1.minute()).ok()? < *now;
    Some(if is_past { at.checked_add(period).ok()? } else { at }.timestamp())
}

#[test]
fn a_reset_time_is_read_from_each_agents_words() {
    let now: ZonedDateTime = "2026-12-31T14:00:30[UTC]".parse().unwrap();
    let cases = [
        ("You’ve hit your usage limit. Try again at 3:26 PM.", Some("2026-12-31T15:26:00Z")),
        ("Try again at 2:00 PM.", Some("2026-12-31T14:00:00Z")),
        ("or try again at Jan 3rd, 2027 10:26 AM.", Some("2027-01-03T10:26:00Z")),
        ("You've hit your limit · resets 9am (UTC)", Some("2027-01-01T09:00:00Z")),
        ("Your quota will reset after 1h2m3s.", Some("2026-12-31T15:02:33Z")),
        ("Try again in ~42 min.", Some("2026-12-31T14:42:30Z")),
        ("resets 99pm", None),
        ("Slow down.", None),
    ];
    for (reason, at) in cases {
        assert_eq!(reset_after(reason, &now).map(|at| at.to_string()).as_deref(), at, "{reason}");
    }
}
