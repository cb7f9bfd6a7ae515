//! Seats on hosts, as the server sees them: each is a relay in a PTY at home.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use tokio::task::spawn_local;

use super::{Engine, Pane};
use crate::agent::Launch;
use crate::host::{Errand, FarAgent, Host, Posting, Run, Seating, pack};
use crate::keeper::Start;
use crate::log;
use crate::model::*;
use crate::term::Size;
use crate::wire::{self, Env};

/// The first argument of a far seat's program at home.
pub const RELAY_ARGUMENT: &str = "--relay";
/// Linux takes 128 kB in one argument.
const ARGUMENT_SIZE: usize = 64 << 10;
/// Those of a seat's variables that seatmux itself sets, and that are true on any machine.
const OUR_VARIABLES: [&str; 6] =
    ["TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", wire::SEAT_VARIABLE, wire::SEAT_ID_VARIABLE];
/// How long a stop waits for the host. After that it is told in the background.
const TIME_TO_END: Duration = Duration::from_secs(8);

impl Engine {
    pub fn host(&self, name: &str, env: &Env) -> Result<Host> {
        let settings = self.settings();
        let hosts = &settings.config.hosts;
        let unknown = || Error::unknown("host", name, hosts.keys().map(String::as_str));
        Ok(Host { name: name.into(), config: hosts.get(name).ok_or_else(unknown)?.clone(), env: env.clone() })
    }

    /// It differs from that of any other home's seat with the same number.
    fn far_name(&self, seat: SeatId) -> String {
        format!("{:x}-{seat}", self.paths.data.metadata().map_or(0, |data| data.ino()))
    }

    pub(super) fn relay_order(&self, seat: &Seat, far: Far, launch: Option<Launch>, size: Size) -> Result<Start> {
        let (env, Size { cols, rows }) = (self.seat_environment(seat), size);
        let mut ours = env.clone();
        ours.retain(|name, _| OUR_VARIABLES.contains(&name.as_str()));
        let of_lane = self.model().lane_of(seat).map(|task| super::lane::variables(task, &seat.cwd));
        ours.extend(of_lane.into_iter().flatten().map(|(name, value)| (name.into(), value)));
        let agent = seat.agent.as_ref().zip(launch).map(|(hired, launch)| FarAgent {
            name: hired.name.clone(),
            definition: self.settings().config.agents.get(&hired.name).cloned(),
            launch: Launch { env: Env::new(), ..launch },
        });
        let (program, wrapper) = (seat.program.clone(), self.wrapper_of(seat));
        let posting = pack(&Posting {
            host: self.host(&far.host, &env)?,
            seat: self.far_name(seat.id),
            mirror: self.paths.far_transcripts(seat.id),
            seating: Seating { folder: far.folder, program, agent, wrapper, env: ours, size: (cols, rows) },
        })?;
        let pieces = posting.as_bytes().chunks(ARGUMENT_SIZE).map(|piece| String::from_utf8_lossy(piece).into());
        let argv = [self.binary.display().to_string(), RELAY_ARGUMENT.into()].into_iter().chain(pieces).collect();
        self.link_changed(seat.id, Some(format!("connecting to {}", far.host)));
        let cwd = if seat.cwd.is_dir() { seat.cwd.clone() } else { "/".into() };
        Ok(Start { seat: seat.id, argv, env, cwd, cols, rows })
    }

    pub fn link_changed(&self, seat: SeatId, outage: Option<String>) {
        // Silence while the link was down was no sign of rest.
        self.pane(seat).into_iter().for_each(|pane| pane.last_output.set(Instant::now()));
        self.pulse.stir(seat);
        self.change(|model| model.link_changed(seat, outage));
    }

    pub(super) fn host_of(&self, id: SeatId) -> Option<Host> {
        let model = self.model();
        let seat = model.seats.get(id)?;
        self.host(&model.far(seat)?.host, &self.seat_environment(seat)).ok()
    }

    /// Ends what this relay has on its host, if the seat is a far one. That goes on whether or not it is awaited.
    pub(super) fn end_far_run(
        &self,
        id: SeatId,
        pane: Option<&Pane>,
        relay: Option<u32>,
    ) -> impl Future<Output = ()> + use<> {
        let host = pane.and_then(|pane| pane.host.take());
        let ending = host.zip(relay).map(|(host, relay)| {
            let errand = Errand::End(Run { seat: self.far_name(id), relay });
            spawn_local(async move { host.ask_patiently(&errand).await.unwrap_or_else(|error| log!("{error}")) })
        });
        async move {
            if let Some(ending) = ending {
                _ = tokio::time::timeout(TIME_TO_END, ending).await;
            }
        }
    }
}
