//! What a guest's screen may show and do. A verb, an argument or a layer is closed to guests unless it is opened to them by name.

use serde_json::Value;

use super::desk::Desk;
use crate::config::theme::THEMES;
use crate::model::{Clearance, Error, ErrorKind, Guest, OWNER, Result, SeatId, WorkspaceId};
use crate::verb::{Command, Kind, Verb};

/// They change nothing but the guest's own screen.
const FOR_WATCHERS: &str = "palette help detach redraw theme sidebar focus focus-number go-to zoom overview pan \
    follow inbox next-need copy-mode";
/// They stay within one workspace, and so do their replies.
const FOR_DRIVERS: &str = "keyboard paste search links edit-history review graph new-shell split close pane-menu \
    stretch move float swap tidy undo spawn send stop resume rename answer snooze merge";
/// Any other could reach further, as `--workspace` and `--all` do.
const GUESTS_ARGUMENTS: &str = "seat task id text where number theme pattern name agent model effort role worktree prompt cwd command method keep \
    page-up";

impl Desk {
    pub fn admit(&mut self, guest: Guest) {
        self.watching = guest.clearance == Clearance::Watcher;
        if self.watching {
            self.stream.force();
        }
        self.record(None, format!("{} came to {}", guest.name, guest.may()));
        self.guest = Some(guest);
    }

    pub(super) fn name(&self) -> &str {
        self.guest.as_ref().map_or(OWNER, |guest| &guest.name)
    }

    pub(super) fn clearance(&self) -> Clearance {
        self.guest.as_ref().map_or(Clearance::Owner, |guest| guest.clearance)
    }

    pub fn sees(&self, workspace: WorkspaceId) -> bool {
        self.guest.as_ref().is_none_or(|guest| guest.workspace == workspace)
    }

    pub fn check_clearance(&self, needed: Clearance) -> Result<()> {
        match self.clearance() {
            own if own >= needed => Ok(()),
            Clearance::Watcher => Err(ErrorKind::Refused.because("you are here to watch")),
            _ => Err(ErrorKind::Refused.because("that is for the owner alone")),
        }
    }

    pub(super) fn check_verb(&self, verb: &Verb) -> Result<()> {
        self.check_clearance(match verb.name {
            name if lists(FOR_WATCHERS, name) => Clearance::Watcher,
            name if lists(FOR_DRIVERS, name) => Clearance::Driver,
            _ => Clearance::Owner,
        })
    }

    /// Whether a command, as a key binding writes it, is worth offering.
    pub(super) fn offers(&self, command: &str) -> bool {
        self.guest.is_none() || Command::parse(command).is_ok_and(|command| self.check_verb(command.verb).is_ok())
    }

    /// Keeps a guest's command inside their workspace, so that not even its error tells of another.
    pub(super) fn confine(&self, mut command: Command) -> Result<Command> {
        if self.guest.is_none() {
            return Ok(command);
        }
        self.check_verb(command.verb)?;
        for param in command.verb.params {
            let Some(given) = command.args.get_mut(param.name) else { continue };
            if !lists(GUESTS_ARGUMENTS, param.name) && is_given(given) {
                self.check_clearance(Clearance::Owner)?;
            }
            match given {
                Value::Array(values) => {
                    values.iter_mut().try_for_each(|value| self.confine_value(param.kind, value))?
                }
                value => self.confine_value(param.kind, value)?,
            }
        }
        Ok(command)
    }

    fn confine_value(&self, kind: Kind, value: &mut Value) -> Result<()> {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let check_among = |what: &str, known: Vec<String>| match known.contains(&text) {
            true => Ok(()),
            false => Err(Error::unknown(what, &text, known.iter().map(String::as_str))),
        };
        match kind {
            _ if !is_given(value) => Ok(()),
            Kind::Seat | Kind::Task => {
                let home = &self.engine.model().workspaces[self.workspace].name;
                *value =
                    text.split(',').map(|name| format!("{home}/{}", name.trim())).collect::<Vec<_>>().join(",").into();
                Ok(())
            }
            Kind::InboxItem => {
                let items = self.inbox();
                if items.iter().any(|item| item.kind.orders_a_wave() && item.id.to_string() == text) {
                    self.check_clearance(Clearance::Owner)?;
                }
                check_among("item", items.iter().map(|item| item.id.to_string()).collect())
            }
            Kind::Theme => check_among("theme", THEMES.names(&self.engine.paths.config)),
            _ => Ok(()),
        }
    }

    pub(super) fn record(&self, seat: Option<SeatId>, text: String) {
        let workspace = seat.and_then(|seat| Some(self.engine.model().any_seat(seat)?.workspace));
        self.engine.change(|model| model.record_guests(workspace.unwrap_or(self.workspace), seat, text));
    }

    /// Enters a driver's command in the ledger, where its effects stand as the person's.
    pub(super) fn record_command(&self, Command { verb, args }: &Command) {
        if self.guest.is_none() || lists(FOR_WATCHERS, verb.name) || verb.name == "keyboard" {
            return;
        }
        let given = args.iter().filter(|(_, value)| is_given(value));
        let given: String = given.map(|(name, value)| format!(" {name}={value}")).collect();
        self.record(self.focused().filter(|_| given.is_empty()), format!("{} ran {}{given}", self.name(), verb.name));
    }
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// A form sends the fields that were left alone too.
fn is_given(value: &Value) -> bool {
    !(value.is_null() || *value == "" || *value == false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verb::{Run, find};

    #[test]
    fn a_watcher_has_no_verb_of_the_server_but_the_inbox_which_opens_as_a_layer() {
        let of_server = |name: &&str| !matches!(find(name).unwrap().run, Run::Screen(_));
        assert_eq!(FOR_WATCHERS.split(' ').filter(of_server).collect::<Vec<_>>(), ["inbox"]);
        FOR_DRIVERS.split(' ').for_each(|name| assert_eq!(find(name).unwrap().name, name));
    }
}
