//! `share`: letting guests in through ssh, and out again.

use std::time::Duration;

use serde_json::{Value, json};

use super::call::{WORKSPACE, YES};
use super::format::table;
use super::screen::{Action, action};
use super::*;
use crate::engine::{local, now};
use crate::file::read_text;
use crate::model::*;
use crate::ssh::{self, AuthorizedKeys, PublicKey};
use crate::{log, system};

const LONGEST_VISIT: Duration = Duration::from_secs(366 * 24 * 3600);
/// A timer stands still while the machine sleeps, so the clock is read again this often.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const WATCHING: &str = "They will see all that its panes show and have shown, with secrets masked. They cannot type.";
const DRIVING: &str = "This gives them your account: they can type into a shell, and so read, change and run all that \
                       you can, your keys included. Nothing is masked.";

pub const VERBS: &[Verb] = &[
    Verb::server("share add", "Let a guest watch or drive a workspace over ssh", Who::Person, |call| {
        Box::pin(add(call))
    })
    .with(&[
        Param::positional("name", Kind::Text, "What everyone sees them as"),
        Param::named("key", Kind::Path, "Their public key, or a file that holds it").in_form(),
        Param::named("github", Kind::Text, "Take the public keys of this GitHub user").in_form(),
        Param::flag("drive", "Let them type, which gives them your account").in_form(),
        Param::named("for", Kind::Text, "How long, such as 2h. Default: until removed").in_form(),
        Param::named("port", Kind::Text, "Where sshd listens. Default: 22"),
        Param::named("authorized-keys", Kind::Path, "The file that sshd reads. Default: ~/.ssh/authorized_keys"),
        WORKSPACE,
        YES,
    ]),
    Verb::server("share list", "List the guests", Who::Person, |call| Box::pin(list(call))),
    Verb::server("share remove", "Drop a guest, and take their keys out", Who::Person, |call| Box::pin(remove(call)))
        .with(&[Param::positional("name", Kind::Guest, "The guest"), YES]),
    Verb::new("visit", "Open a guest's screen; sshd runs it", Who::Plumbing, Run::Local(Local::Visit)).with(&[
        Param::positional("socket", Kind::Path, "The server's"),
        Param::positional("pass", Kind::Text, "The guest's"),
        Param::named("focus", Kind::Seat, "Start at this seat"),
    ]),
    action("follow", Action::Follow, "Look wherever someone else looks, until you move"),
    action("keyboard", Action::Keyboard, "Ask for this pane's keyboard, take it, or hand it over"),
];

async fn add(call: Call) -> Result<Reply> {
    let (engine, name, drives) = (&call.engine, call.args.text("name"), call.args.flag("drive"));
    engine.model().check_guest_name(name)?;
    let (stay, port) = (stay(&call)?, call.args.parsed("port")?.unwrap_or(ssh::USUAL_PORT));
    let usual = || call.caller.origin.env.contains_key("HOME").then_some("~/.ssh/authorized_keys");
    let file = call.args.get("authorized-keys").or_else(usual);
    let file = call.path(file.ok_or_else(|| ErrorKind::Failed.because("HOME is not set"))?);
    let keys = keys(&call).await?;
    AuthorizedKeys::read(&file)?.check_lacks(&keys)?;
    let named = call.args.get("workspace").map(|name| engine.model().workspace_named(name).map(|found| found.id));
    let workspace = named.unwrap_or_else(|| call.open_home())?;
    let place = engine.model().workspaces[workspace].name.clone();
    let (clearance, may, warning) =
        if drives { (Clearance::Driver, "drive", DRIVING) } else { (Clearance::Watcher, "watch", WATCHING) };
    let fingerprints: Vec<_> = keys.iter().map(PublicKey::fingerprint).collect();
    let intro = format!("{warning}\n\nTo {} will be added:\n{}", file.display(), fingerprints.join("\n"));
    let question = format!("Let {name} {may} {place}{}?", if drives { ", and so use your account" } else { "" });
    call.confirm(intro, &question, "no").await?;
    let (command, listening) = (ssh::command_to_reach(port).await?, ssh::is_listening(port).await);

    // Another call may have taken the name meanwhile.
    engine.model().check_guest_name(name)?;
    let pass = uuid::Uuid::new_v4().simple().to_string();
    let (binary, socket) = (engine.paths.seatmux(), engine.paths.socket()?);
    let forced = [&*binary.to_string_lossy(), "visit", &socket.to_string_lossy(), &pass].map(String::from);
    AuthorizedKeys::read(&file)?.add(&keys, &forced, name, &pass)?;
    let (name, until, authorized_keys) = (name.to_owned(), stay.map(|stay| now().plus(stay)), file);
    let guest = |id| Guest { id, pass, name, workspace, clearance, until, authorized_keys, fingerprints };
    let guest = engine.change(|model| model.add_guest(guest));

    let mut text = format!("{} may {may} {place} until {}. {warning}\n\n    {command}", guest.name, ending(&guest));
    if !listening {
        text += &format!(
            "\n\nNo sshd is listening on port {port}, so that will fail until you {}.",
            system::HOW_TO_START_SSHD
        );
    }
    let mut json = guest_json(&engine.model(), &guest);
    (json["ssh"], json["listening"], json["warning"]) = (command.into(), listening.into(), warning.into());
    Ok(Reply::new(json, text))
}

fn stay(call: &Call) -> Result<Option<Duration>> {
    match call.args.duration("for")? {
        Some(stay) if stay.is_zero() || stay > LONGEST_VISIT => {
            Err(ErrorKind::Usage.because("`--for` must be more than nothing, and at most a year"))
        }
        stay => Ok(stay),
    }
}

async fn keys(call: &Call) -> Result<Vec<PublicKey>> {
    match (call.args.get("key"), call.args.get("github")) {
        (Some(key), None) if PublicKey::is_written_out(key) => PublicKey::read_all(key, "--key"),
        (Some(file), None) => {
            let missing = || ErrorKind::NotFound.because(format!("there is no file {file}"));
            PublicKey::read_all(&read_text(&call.path(file))?.ok_or_else(missing)?, file)
        }
        (None, Some(user)) => ssh::github_keys(user, &call.caller.origin.env).await,
        _ => Err(ErrorKind::Usage.because("`share add` needs either --key KEY or --github USER")),
    }
}

fn ending(guest: &Guest) -> String {
    guest.until.map_or("removed".into(), |until| local(until).strftime("%F %R").to_string())
}

fn guest_json(model: &Model, guest: &Guest) -> Value {
    json!({
        "name": guest.name,
        "workspace": model.workspaces[guest.workspace].name,
        "drive": guest.clearance == Clearance::Driver,
        "until": guest.until,
        "keys": guest.fingerprints,
    })
}

async fn list(call: Call) -> Result<Reply> {
    let model = call.engine.model();
    let row = |guest: &Guest| {
        let workspace = model.workspaces[guest.workspace].name.clone();
        [guest.name.clone(), guest.may().into(), workspace, ending(guest), guest.fingerprints.join(" ")]
    };
    let text = match model.guests.iter().len() {
        0 => "No guests. `seatmux share add` lets one in.".into(),
        _ => table(["GUEST", "MAY", "WORKSPACE", "UNTIL", "KEYS"], model.guests.iter().map(row)),
    };
    Ok(Reply::new(model.guests.iter().map(|guest| guest_json(&model, guest)).collect::<Vec<_>>(), text))
}

/// It never asks first: shutting someone out must be quick, and is easily undone.
async fn remove(call: Call) -> Result<Reply> {
    let guest = call.engine.model().guest_named(call.args.text("name")).cloned();
    let guest = guest.map_err(or_hint("`seatmux share list` shows the guests"))?;
    shut_out(&call.engine, &guest)?;
    let rest = if guest.clearance == Clearance::Driver { "; whatever they started still runs" } else { "" };
    Ok(Reply::new(json!({ "name": guest.name }), format!("removed {}{rest}", guest.name)))
}

fn shut_out(engine: &Engine, guest: &Guest) -> Result<()> {
    engine.change(|model| model.remove_guest(guest.id));
    let removed = AuthorizedKeys::read(&guest.authorized_keys).and_then(|file| file.remove(&guest.name, &guest.pass));
    removed.map_err(|error| error.hint(format!("{} is out all the same; take their lines out by hand", guest.name)))
}

/// Shuts each guest out when their time is up.
pub async fn expire_guests(engine: Engine) {
    let first_end = |model: &Model| model.guests.iter().filter_map(|guest| guest.until).min();
    loop {
        let end = engine.until(first_end).await;
        let changed = engine.until(|model| (first_end(model) != Some(end)).then_some(()));
        _ = tokio::time::timeout(end.since(now()).min(LONGEST_WAIT), changed).await;
        let expired: Vec<_> = engine.model().guests.iter().filter(|guest| guest.has_expired(now())).cloned().collect();
        for error in expired.iter().filter_map(|guest| shut_out(&engine, guest).err()) {
            log!("{error}");
        }
    }
}
