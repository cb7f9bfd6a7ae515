//! An audit: two models attack a document, each filters the other's findings, and its author answers, round by round.

use std::path::PathBuf;

use serde::Serialize;

use super::Engine;
use crate::model::*;

const SPEC_ROUNDS: u32 = 2;
const FINDING: &str = "FINDING:";
const KEEP: &str = "KEEP:";

pub struct Audit {
    pub file: PathBuf,
    pub rounds: u32,
    pub author: SeatId,
    pub auditors: [Hire; 2],
}

#[derive(Default, Serialize)]
pub struct Audited {
    /// The findings that survived the filter in each round. If the last has none, the document passed.
    pub rounds: Vec<Vec<String>>,
}

impl Audited {
    /// The findings whose answer no auditor has seen.
    pub fn open(&self) -> &[String] {
        self.rounds.last().map_or(&[], Vec::as_slice)
    }
}

/// The rest of each line that starts with `mark`, however a model dresses it.
fn marked<'a>(reply: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    let rests =
        reply.lines().filter_map(move |line| line.trim_start_matches(|c: char| !c.is_alphabetic()).strip_prefix(mark));
    rests.map(|rest| rest.trim_matches(|c: char| c == '*' || c.is_whitespace())).filter(|rest| !rest.is_empty())
}

fn numbered(findings: &[String]) -> String {
    findings.iter().zip(1..).map(|(finding, number)| format!("{number}. {finding}")).collect::<Vec<_>>().join("\n")
}

impl Engine {
    pub(super) async fn audit_spec(self, id: TaskId) {
        let task = self.model().tasks[id].clone();
        let Some(author) = task.lane.builder else {
            return self.change(|model| model.audited(id, Err("the builder is gone").cannot("audit")));
        };
        let auditors = [task.lane.builder_agent.clone(), task.lane.verifier_agent.clone()];
        let audited = self
            .audit(Audit { file: task.lane.worktree.join(task.spec_file()), rounds: SPEC_ROUNDS, author, auditors })
            .await;
        self.change(|model| model.audited(id, audited.map(|audited| audited.open().to_vec())));
    }

    pub async fn audit(&self, audit: Audit) -> Result<Audited> {
        let (mut audited, mut answer, file) = (Audited::default(), String::new(), audit.file.display());
        for _ in 0..audit.rounds {
            let findings = self.audit_round(&audit, &answer).await?;
            audited.rounds.push(findings.clone());
            if findings.is_empty() {
                break;
            }
            let request = format!(
                "An audit of {file} found:\n\n{}\n\nMend the file where a finding is right. Reply with one line for each: what you changed, or why not.",
                numbered(&findings)
            );
            self.change(|model| model.send(audit.author, request, Sender::Engine))?;
            answer = format!(
                "Earlier findings:\n{}\n\nThe author's answer:\n{}",
                numbered(&findings),
                self.reply_of(audit.author).await?
            );
        }
        Ok(audited)
    }

    /// Each round has fresh auditors, so that none defends what it said before.
    async fn audit_round(&self, audit: &Audit, answer: &str) -> Result<Vec<String>> {
        let attack = format!(
            "Attack the plan or spec in {}. Look for what is wrong, missing, ambiguous or untestable, and check it against the code. \
             Reply with one line for each real fault, starting with `{FINDING}`. If there is none, say so. Raise nothing that was answered well.",
            audit.file.display()
        );
        // Quoted, so that a program without hooks, whose reply may hold its echo, never seems to have said it.
        let attack = brief::paragraphs([attack, answer.lines().map(|line| format!("said: {line}\n")).collect()]);
        let seats = audit.auditors.clone().map(|agent| self.seat_auditor(audit, agent, &attack));
        let findings = match &seats {
            [Ok(one), Ok(other)] => self.cross_examine(*one, *other).await,
            [Err(error), _] | [_, Err(error)] => Err(error.clone()),
        };
        self.change(|model| seats.into_iter().flatten().for_each(|seat| model.close(seat, Ending::Everything)));
        findings
    }

    fn seat_auditor(&self, audit: &Audit, agent: Hire, prompt: &str) -> Result<SeatId> {
        self.change(|model| {
            let author =
                model.seats.get(audit.author).ok_or_else(|| ErrorKind::NotFound.because("the author is gone"))?;
            let name = model.free_seat_name(author.workspace, &slug(&format!("audit-{}", agent.name)));
            let agent = Hire { permissions: Permissions::Ask, ..agent };
            let auditor = NewSeat::hired(agent, Role::Advisor, name, author.workspace, author.cwd.clone());
            model.add_seat(NewSeat {
                parent: Some(author.id),
                task: author.task,
                prompt: Some(prompt.into()),
                ..auditor
            })
        })
    }

    async fn cross_examine(&self, one: SeatId, other: SeatId) -> Result<Vec<String>> {
        let (ones, others) = (self.reply_of(one).await?, self.reply_of(other).await?);
        let (ones, others) = tokio::try_join!(self.filter(other, &ones), self.filter(one, &others))?;
        let mut seen = std::collections::HashSet::new();
        Ok(ones.into_iter().chain(others).filter(|finding| seen.insert(finding.clone())).collect())
    }

    /// The findings in `reply` that `judge` holds to be real.
    async fn filter(&self, judge: SeatId, reply: &str) -> Result<Vec<String>> {
        let findings: Vec<String> = marked(reply, FINDING).map(String::from).collect();
        if findings.is_empty() {
            return Ok(findings);
        }
        let request = format!(
            "Another auditor found these:\n\n{}\n\nWhich are real, and worth the author's time? Reply with one line, such as `{KEEP} 1, 3` or `{KEEP} none`.",
            numbered(&findings)
        );
        self.change(|model| model.send(judge, request, Sender::Engine))?;
        let reply = self.reply_of(judge).await?;
        // A reply that cannot be read drops nothing.
        let Some(kept) = marked(&reply, KEEP).last() else { return Ok(findings) };
        let numbers =
            kept.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse::<usize>().ok()?.checked_sub(1));
        Ok(numbers.filter_map(|at| findings.get(at).cloned()).collect())
    }

    /// Waits for the seat's turns to end. A dialog is for the person, and is waited out.
    async fn reply_of(&self, id: SeatId) -> Result<String> {
        let seat = self
            .until(|model| model.seats.get(id).map_or(Some(None), |seat| seat.is_done().then(|| Some(seat.clone()))))
            .await;
        let seat = seat.ok_or_else(|| ErrorKind::Failed.because("a seat of the audit was stopped"))?;
        if let Some(trouble) = seat.trouble() {
            return Err(ErrorKind::Failed.because(format!("{} failed: {trouble}", seat.name)));
        }
        Ok(self.reply(id).unwrap_or_default())
    }
}
