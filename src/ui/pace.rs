//! When what has changed is drawn. An echo goes at once; the rest waits by how closely the person attends to it.

use std::time::Duration;

use tokio::time::Instant;

use crate::model::SeatId;

/// A program may answer one key in several writes. This many are drawn without a wait.
const ECHO_FRAMES: u8 = 3;
/// A shell or an editor echoes within this time, of which falling asleep and waking would take the most.
const QUICK_ECHO: Duration = Duration::from_micros(300);
/// For this long after a key, the pane that took it has the person's attention.
const ATTENTION: Duration = Duration::from_secs(2);
/// Output of this many reads without a lull is a burst. Nobody can read along, but its end is awaited.
const BURST_READS: u32 = 16;
const LULL: Duration = Duration::from_millis(2);

/// From the quickest to the slowest. Each has its own beat, so that a quick one does not hurry a slow one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Beat {
    Attended,
    Usual,
    /// Panes that change all over. Drawn together, those that scroll side by side can share one scroll.
    Bulk,
    /// Output of which only an excerpt shows.
    Quoted,
}

impl Beat {
    const ALL: [Beat; 4] = [Beat::Attended, Beat::Usual, Beat::Bulk, Beat::Quoted];

    fn period(self) -> Duration {
        Duration::from_millis([16, 33, 100, 250][self as usize])
    }
}

#[derive(Default)]
pub struct Pace {
    /// Seats whose output is not on screen yet.
    printed: Vec<(SeatId, Beat)>,
    /// Something other than output has changed.
    outdated: bool,
    /// The person is waiting to see it.
    urgent: bool,
    /// Where the last key went, and when.
    typed: Option<(SeatId, Instant)>,
    echoes: u8,
    /// How often that pane has printed since its last lull, and when it last did.
    run: Option<(u32, Instant)>,
    /// When each beat may next fall.
    next: [Option<Instant>; Beat::ALL.len()],
}

/// What to draw now.
pub enum Due {
    Everything,
    Output(Vec<(SeatId, Beat)>),
}

impl Pace {
    pub fn printed(&mut self, seat: SeatId, beat: Beat) {
        let now = Instant::now();
        let is_attended = self.typed.is_some_and(|(typed, at)| typed == seat && now - at < ATTENTION);
        if is_attended {
            let reads = self.run.filter(|(_, last)| now - *last < LULL).map_or(0, |(reads, _)| reads);
            self.run = Some((reads + 1, now));
        }
        match self.printed.iter_mut().find(|(other, _)| *other == seat) {
            Some((_, pending)) if is_attended => *pending = Beat::Attended,
            Some(_) => {}
            None => self.printed.push((seat, if is_attended { Beat::Attended } else { beat })),
        }
    }

    pub fn outdate(&mut self) {
        self.outdated = true;
    }

    pub fn hurry(&mut self) {
        self.urgent = true;
    }

    pub fn typed(&mut self, seat: Option<SeatId>) {
        (self.typed, self.echoes) = (seat.map(|seat| (seat, Instant::now())), ECHO_FRAMES);
    }

    pub fn echo_is_near(&self) -> bool {
        self.typed.is_some_and(|(_, at)| at.elapsed() < QUICK_ECHO)
    }

    pub fn drew_everything(&mut self) {
        (self.outdated, self.urgent) = (false, false);
        self.printed.clear();
    }

    fn is_awaited(&self, beat: Beat) -> bool {
        self.outdated && beat == Beat::Usual || self.printed.iter().any(|(_, awaited)| *awaited == beat)
    }

    fn falls_at(&self, beat: Beat) -> Option<Instant> {
        let next = self.next[beat as usize]?;
        Some(match self.run.filter(|(reads, _)| beat == Beat::Attended && *reads >= BURST_READS) {
            Some((_, last)) => (last + LULL).min(next + Beat::Usual.period()),
            None => next,
        })
    }

    pub fn take_due(&mut self, now: Instant) -> Option<Due> {
        let is_echo = self.echoes > 0 && self.is_awaited(Beat::Attended);
        self.echoes -= u8::from(is_echo);
        // An echo goes alone, so that nothing else is drawn before it.
        let falls = Beat::ALL.map(|beat| match is_echo {
            true => beat == Beat::Attended,
            false => self.is_awaited(beat) && self.falls_at(beat).is_none_or(|next| next <= now),
        });
        for beat in Beat::ALL.into_iter().filter(|beat| falls[*beat as usize]) {
            self.next[beat as usize] = Some(now + beat.period());
        }
        if self.urgent || self.outdated && falls[Beat::Usual as usize] {
            return Some(Due::Everything);
        }
        falls
            .contains(&true)
            .then(|| Due::Output(self.printed.extract_if(.., |(_, beat)| falls[*beat as usize]).collect()))
    }

    /// When more will be due, if anything is pending.
    pub fn next(&self, now: Instant) -> Option<Instant> {
        Beat::ALL.into_iter().filter(|beat| self.is_awaited(*beat)).map(|beat| self.falls_at(beat).unwrap_or(now)).min()
    }
}
