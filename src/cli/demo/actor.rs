//! A scripted agent. It has no model: it plays its part from assets/demo/script.toml, and runs the commands for real.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcgetwinsize, tcsetattr};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::{Context, Result, headline};
use crate::wire::{self, TASK_VARIABLE};

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";
const CONTEXT_WINDOW: usize = 200_000;
const MOST_LINES_SHOWN: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    turns: Vec<Vec<Step>>,
    probes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Step {
    Say { say: String },
    Run { run: String },
    Write { write: PathBuf, text: String },
}

struct Actor {
    agent: String,
    pace: Duration,
    transcript: PathBuf,
    /// The tokens that a model would have in its context by now.
    context: usize,
    reply: String,
}

/// The arguments are its name and pace, then whatever a real agent would get, with the first prompt last.
pub fn play_agent(args: &[String]) -> Result<()> {
    let [agent, pace, ..] = args else { return Err("too few arguments").cannot("play an agent") };
    let env = wire::own_env();
    let home = Path::new(env.get("HOME").map_or("", String::as_str));
    let (pace, transcript) =
        (Duration::from_millis(pace.parse().unwrap_or_default()), home.join(format!("{}.jsonl", std::process::id())));
    let actor = Actor { agent: agent.clone(), pace, transcript, context: 0, reply: String::new() };
    let mut script: BTreeMap<String, Part> =
        toml::from_str(include_str!("../../../assets/demo/script.toml")).cannot("read the script")?;
    let name = env.get(TASK_VARIABLE).or(env.get(wire::SEAT_VARIABLE));
    let part = name.and_then(|name| script.remove(name)).unwrap_or_default();
    let is_verifier = args.iter().any(|arg| arg.contains("Bash(seatmux verdict"));
    let prompt = args.iter().skip_while(|arg| *arg != "--").nth(1).cloned();
    actor.play(part, is_verifier, prompt).cannot("play an agent")
}

impl Actor {
    fn play(mut self, part: Part, is_verifier: bool, first_prompt: Option<String>) -> std::io::Result<()> {
        let mut modes = tcgetattr(std::io::stdin())?;
        modes.local_modes -= LocalModes::ECHO | LocalModes::ICANON;
        tcsetattr(std::io::stdin(), OptionalActions::Now, &modes)?;
        print!("\x1b[?2004h\x1b[?25l");
        report("idle")?;
        let mut turns = part.turns.iter();
        for prompt in first_prompt.into_iter().chain(std::iter::from_fn(read_message)) {
            report("working")?;
            self.hook("UserPromptSubmit", json!({ "prompt": prompt }))?;
            let gist = prompt.lines().filter(|line| !line.is_empty()).take(2);
            gist.for_each(|line| println!("\x1b[2m> {}\x1b[m", headline(line, width() - 3)));
            match turns.next() {
                _ if is_verifier => self.verify(&part.probes)?,
                Some(steps) => steps.iter().try_for_each(|step| self.perform(step))?,
                None => self.say("I am only a script, and have played my part. A real agent would answer you here.")?,
            }
            self.hook("Stop", json!({ "last_assistant_message": self.reply }))?;
            report("done")?;
        }
        Ok(())
    }

    fn verify(&mut self, probes: &[String]) -> std::io::Result<()> {
        _ = self.run("git diff --stat main...HEAD")?;
        for probe in probes {
            if let Err(failure) = self.run(&format!("sh check.sh {probe}"))? {
                self.say("That breaks the contract.")?;
                let reason = shlex::try_quote(failure.trim()).unwrap_or_default();
                return self.run(&format!("seatmux verdict refuted {reason}")).map(drop);
            }
        }
        self.run("seatmux verdict cosigned 'every criterion holds'").map(drop)
    }

    fn perform(&mut self, step: &Step) -> std::io::Result<()> {
        match step {
            Step::Say { say } => self.say(say),
            Step::Run { run } => self.run(run).map(drop),
            Step::Write { write, text } => {
                self.think(text)?;
                write.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                std::fs::write(write, text)?;
                println!("\x1b[1mWrite\x1b[m {}", write.display());
                text.lines().for_each(|line| println!("  \x1b[32m+ {}\x1b[m", clipped(line)));
                Ok(())
            }
        }
    }

    fn say(&mut self, text: &str) -> std::io::Result<()> {
        self.think(text)?;
        let mut column = 0;
        for word in text.split(' ') {
            if column + word.len() >= width() {
                column = 0;
                println!();
            }
            print!("{word} ");
            column += word.len() + 1;
            std::io::stdout().flush()?;
            std::thread::sleep(self.pace / 40);
        }
        println!();
        self.reply = text.into();
        Ok(())
    }

    /// What the command printed, as an error if it failed.
    fn run(&mut self, command: &str) -> std::io::Result<Result<String, String>> {
        self.think(command)?;
        println!("\x1b[36m$\x1b[m \x1b[1m{}\x1b[m", clipped(command));
        let output =
            Command::new("/bin/sh").args(["-c", &format!("exec 2>&1; {command}")]).stdin(Stdio::null()).output()?;
        let (printed, passed) = (String::from_utf8_lossy(&output.stdout).into_owned(), output.status.success());
        for line in printed.lines().filter(|line| !line.is_empty()).take(MOST_LINES_SHOWN) {
            println!("  \x1b[{}m{}\x1b[m", if passed { 2 } else { 31 }, clipped(line));
        }
        Ok(if passed { Ok(printed) } else { Err(printed) })
    }

    /// Pauses as a model would, and adds a request to the transcript, with counts made up from the length of `output`.
    fn think(&mut self, output: &str) -> std::io::Result<()> {
        println!();
        for frame in ["·  ", "·· ", "···"].iter().cycle().take(9) {
            print!("\r\x1b[2m{frame}\x1b[m");
            std::io::stdout().flush()?;
            std::thread::sleep(self.pace / 9);
        }
        print!("\r\x1b[K");
        let (input, output) = (3000 + 60 * output.len(), 9 * output.len());
        let usage = json!({ "input_tokens": input, "output_tokens": output, "cache_read_input_tokens": self.context });
        let message = json!({ "id": uuid::Uuid::new_v4().to_string(), "model": "scripted", "usage": usage });
        self.context += input + output;
        let record =
            json!({ "type": "assistant", "timestamp": jiff::Timestamp::now().to_string(), "message": message });
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&self.transcript)?
            .write_all(format!("{record}\n").as_bytes())
    }

    fn hook(&self, event: &str, mut payload: Value) -> std::io::Result<()> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = std::process::id().to_string().into();
        payload["transcript_path"] = self.transcript.to_string_lossy().into();
        payload["context_window"] = json!({ "context_window_size": CONTEXT_WINDOW });
        let mut hook = Command::new("seatmux").args(["hook", &self.agent]).stdin(Stdio::piped()).spawn()?;
        hook.stdin.take().map_or(Ok(()), |mut input| write!(input, "{payload}"))?;
        hook.wait().map(drop)
    }
}

fn report(state: &str) -> std::io::Result<()> {
    print!("\x1b]7501;state={state}\x1b\\");
    std::io::stdout().flush()
}

fn width() -> usize {
    tcgetwinsize(std::io::stdout()).map_or(80, |size| size.ws_col.max(10).into())
}

fn clipped(line: &str) -> String {
    let indent = &line[..line.len() - line.trim_start().len()];
    format!("{indent}{}", headline(line, width().saturating_sub(5 + indent.len())))
}

/// A typed line, or a whole paste and its Enter.
fn read_message() -> Option<String> {
    let mut message = String::new();
    while message.is_empty() || message.contains(PASTE_START) && !message.contains(PASTE_END) {
        std::io::stdin().lock().read_line(&mut message).ok().filter(|&count| count > 0)?;
    }
    Some(message.replace(PASTE_START, "").replace(PASTE_END, ""))
}
