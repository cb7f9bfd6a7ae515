//! Lanes through pull requests: the real `gh`, a stand-in for GitHub, and a bare remote.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::github::{Answer, GitHub, with, words};
use crate::support::{Crew, eventually};

const BOT: &str = "greptile-apps[bot]";

/// Its builder adds a line to NAME.txt at first, and again whenever the lane comes back.
fn task(name: &str) -> String {
    let work = format!("echo more >> {name}.txt; seatmux done --commit");
    let verdict = "seatmux verdict cosigned 'it holds, @everyone' --met '1: seen'";
    format!("## {name}: Make {name}\n- [ ] it is made\n\nBUILD: {work}\nFIX: {work}\nVERIFY: {verdict}\n\n")
}

fn project(rules: &str, github: &str) -> (Crew, GitHub) {
    let mut crew = Crew::new();
    let settle = if github.contains("settle_seconds") { "" } else { "settle_seconds = 0.01" };
    let checks = "checks = ['test ! -e left.txt -o ! -e right.txt']";
    crew.write(
        ".seatmux/project.toml",
        &format!(
            "builder = 'alpha'\n{checks}\nforge = 'github'\n{rules}\n[github]\npoll_seconds = 0.05\n{settle}\n{github}"
        ),
    );
    crew.commit("Add the rules");
    let github = GitHub::serve(&mut crew);
    crew.ok(&["trust", "--yes"]);
    (crew, github)
}

fn start(crew: &Crew, plan: &str) {
    crew.write("../plan.md", plan);
    crew.ok(&["wave", "start", "../plan.md"]);
}

/// One lane, `a`, that has come as far as this stage.
fn lane_at(stage: &str, rules: &str, github: &str) -> (Crew, GitHub) {
    let (crew, github) = project(rules, github);
    start(&crew, &task("a"));
    crew.wait_for_stage("a", stage);
    (crew, github)
}

/// Returns the lane's commit, once it is in that round with that note.
#[track_caller]
fn wait_for_note(crew: &Crew, round: u32, note: &str) -> String {
    eventually(|| match crew.lane("a") {
        lane if lane["round"] == round && lane["note"].as_str().is_some_and(|said| said.contains(note)) => {
            Ok(lane["commit"].as_str().unwrap_or_default().to_owned())
        }
        lane => Err(lane),
    })
}

fn comments(github: &GitHub) -> Vec<String> {
    let comments = github.hub().pulls[0]["comments"].clone();
    let ours = comments.as_array().unwrap().iter().filter(|comment| comment["viewerDidAuthor"] == true);
    ours.map(|comment| comment["body"].as_str().unwrap().lines().skip(1).collect::<Vec<_>>().join("\n")).collect()
}

fn remote_main(github: &GitHub) -> String {
    github.hub().git(&["rev-parse", "main"]).unwrap()
}

/// A commit that someone else pushes on top of `onto`, to `branch`.
fn push_elsewhere(crew: &Crew, onto: &str, branch: &str, file: &str) -> String {
    let git = |args: &[&str]| crew.git(&[&["-C", "../elsewhere"], args].concat());
    crew.git(&["clone", "--quiet", "--branch", onto, "../remote.git", "../elsewhere"]);
    crew.write(format!("../elsewhere/{file}"), "theirs\n");
    git(&["add", "--all"]);
    git(&["commit", "--message", "Theirs"]);
    git(&["push", "origin", &format!("HEAD:refs/heads/{branch}")]);
    let commit = git(&["rev-parse", "HEAD"]);
    std::fs::remove_dir_all(crew.home.join("elsewhere")).unwrap();
    commit
}

fn write_hook(crew: &Crew, path: &str, script: &str) {
    crew.write(path, &format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(crew.repo.join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn thread(is_resolved: bool, comments: &[Value]) -> Value {
    json!({ "isResolved": is_resolved, "path": "a.txt", "line": 1, "comments": { "nodes": comments } })
}

fn summary(score: u8, commit: &str) -> String {
    format!(
        "<h3>Confidence Score: {score}/5</h3>\nToo terse.\n<sub>Last reviewed commit: [\"Make a\"](/acme/shop/commit/{commit})</sub>"
    )
}

#[test]
#[ignore = "needs gh"]
fn a_lane_goes_through_its_pull_request_to_merged_by_each_method() {
    for method in ["merge", "squash", "rebase"] {
        let (crew, github) = lane_at("reviewing", &format!("method = '{method}'"), "checks = ['ci']");
        let commit = wait_for_note(&crew, 1, "waits for ci on #1");
        assert_eq!(github.hub().head(1).unwrap(), commit);
        github.hub().run_check(&commit, "ci", Some("SUCCESS"));
        crew.ok(&["wave", "wait"]);
        assert!(crew.ok(&["merge", "a"]).starts_with("merged a into main as "));
        let verdict = format!(
            "**cosigned** {commit} (verifier: beta)\n\n    it holds, @everyone\n    \n    [x] it is made: seen"
        );
        assert_eq!(comments(&github), [verdict]);
        assert_eq!(crew.git(&["log", "-1", "--format=%H %s"]), format!("{} {method} #1", remote_main(&github)));
        assert_eq!(crew.lane("a")["pull_request"], github.hub().pulls[0]["url"]);
        crew.ok(&["wave", "finish"]);
        assert_eq!((crew.file("a.txt"), crew.git(&["branch"])), ("more\n".into(), "* main".into()));
    }
}

#[test]
#[ignore = "needs gh"]
fn nothing_leaves_the_machine_unless_a_trusted_project_names_its_forge() {
    let (crew, github) = project("", "min_score = 4");
    let shown = crew.tty(&["trust"], 120, 30).wait_for("Trust it");
    assert!(shown.contains("pushes lanes to origin") && shown.contains("4/5 from greptile-apps"), "{shown}");
    crew.write(".seatmux/project.toml", "builder = 'alpha'\nchecks = ['true']\nmerge = 'auto'");
    crew.ok(&["trust", "--yes"]);
    let refs = github.hub().git(&["show-ref"]);
    start(&crew, &task("a"));
    crew.wait_for_stage("a", "merged");
    assert_eq!(github.hub().git(&["show-ref"]), refs);
    assert!(github.hub().requests.is_empty());
}

#[test]
#[ignore = "needs gh"]
fn a_failed_check_goes_to_the_builder_with_its_log_and_only_the_new_commits_checks_count() {
    let (crew, github) = lane_at("reviewing", "", "checks = ['ci']");
    let first = wait_for_note(&crew, 1, "waits for ci");
    github.hub().log =
        "2027-01-02T09:00:00.1Z \x1b[31mexpected 4\x1b[0m\n2027-01-02T09:00:01.1Z ##[error]exit 1\nTidying\n".into();
    for (name, conclusion) in [("lint", "SUCCESS"), ("docs", "SKIPPED"), ("ci", "FAILURE")] {
        github.hub().run_check(&first, name, Some(conclusion));
    }
    let second = wait_for_note(&crew, 2, "waits for ci");
    let heard = crew.file("../messages/a");
    assert!(heard.contains("ci failed") && heard.contains("\nexpected 4\n##[error]exit 1\n\nIf nothing"), "{heard}");
    github.hub().run_check(&first, "ci", Some("SUCCESS"));
    github.hub().run_check(&second, "slow", None);
    github.hub().run_check(&second, "ci", Some("CANCELLED"));
    wait_for_note(&crew, 2, "waits for slow on");
    github.hub().run_check(&second, "ci", Some("SUCCESS"));
    github.hub().run_check(&second, "slow", Some("SUCCESS"));
    crew.wait_for_stage("a", "cosigned");
    assert_eq!(github.hub().count("open"), 1);
}

#[test]
#[ignore = "needs gh"]
fn the_builder_hears_each_open_thread_once_and_never_a_stranger() {
    let (crew, github) = lane_at("cosigned", "", "bots = ['rabbit[bot]']");
    for thread in [
        thread(true, &[words("mate", "Settled already")]),
        thread(false, &[words("stranger", "Leak 1"), words("greptile-apps", "Leak 2"), words("other[bot]", "Leak 3")]),
        thread(false, &[words("mate", "Name it better"), words("stranger", "Leak 4")]),
        thread(false, &[words("rabbit[bot]", "Off by one")]),
    ] {
        github.hub().add(1, "reviewThreads", thread);
    }
    for (login, body) in [("stranger", "Leak 5"), ("mate", "Add a test")] {
        github.hub().add(1, "reviews", with(words(login, body), json!({ "state": "CHANGES_REQUESTED" })));
    }
    assert!(crew.refused(&["merge", "a"]).contains("reviewers left comments"));
    crew.wait_for_stage("a", "cosigned");
    for heard in [crew.file("../messages/a"), crew.file("../messages/a-v-2")] {
        let wanted = ["On a.txt:1:\nmate: Name it better", "rabbit: Off by one", "mate requests changes. Add a test"];
        assert!(wanted.iter().all(|said| heard.contains(said)), "{heard}");
        assert!(!heard.contains("Leak") && !heard.contains("Settled"), "{heard}");
    }
    assert_eq!(crew.lane("a")["round"], 2);
    crew.ok(&["merge", "a"]);
}

#[test]
#[ignore = "needs gh"]
fn a_score_counts_only_from_the_bot_on_the_current_commit_and_is_asked_for_once_a_head() {
    let (crew, github) = lane_at("reviewing", "", "min_score = 4");
    let first = wait_for_note(&crew, 1, "waits for greptile-apps's score");
    github.wait_for_more("Review");
    github.hub().add(1, "comments", words(BOT, &summary(3, &first)));
    let second = wait_for_note(&crew, 2, "waits for greptile-apps's score");
    let heard = crew.file("../messages/a");
    assert!(heard.contains("scored it 3/5") && heard.contains("Too terse."), "{heard}");
    let edited_by = |login| json!({ "lastEditedAt": "2999-01-01T00:00:00Z", "editor": words(login, "")["author"] });
    for comment in [
        words(BOT, &summary(5, &first)),
        words("greptile-apps", &summary(5, &second)),
        with(words(BOT, &summary(5, &second)), edited_by("me")),
    ] {
        github.hub().add(1, "comments", comment);
    }
    github.wait_for_more("Review");
    assert_eq!(crew.lane("a")["stage"], "reviewing");
    assert_eq!(comments(&github), ["@greptileai", "@greptileai"]);
    let body = format!("Confidence score: 1/5, I fear\n<!-- greptile_comment -->{}", summary(4, &second));
    github.set(1, with(json!({ "body": body }), edited_by(BOT)));
    crew.wait_for_stage("a", "cosigned");
}

#[test]
#[ignore = "needs gh"]
fn a_score_that_never_comes_goes_to_the_inbox() {
    let (crew, github) = lane_at("blocked", "", "min_score = 4\nwait_minutes = 0.002");
    let need = crew.wait_for_need("blocked");
    assert_eq!(need["text"], "waited 0.002 minutes for greptile-apps's score on #1");
    let review = json!({ "state": "COMMENTED", "commit": { "oid": crew.lane("a")["commit"] } });
    github.hub().add(1, "reviews", with(words(BOT, "<!-- greptile_confidence_score:5 -->"), review));
    crew.ok(&["answer", &need["id"].to_string(), "retry"]);
    crew.wait_for_stage("a", "cosigned");
}

#[test]
#[ignore = "needs gh"]
fn two_lanes_that_fail_only_together_never_both_land() {
    let (crew, github) = project("merge = 'auto'\nmax_rounds = 1", "");
    start(&crew, &(task("left") + &task("right")));
    assert!(
        crew.wait_for_need("blocked")["text"].as_str().unwrap().contains("fails once it is merged with origin/main")
    );
    let files = github.hub().git(&["ls-tree", "--name-only", "main"]).unwrap();
    assert_eq!((files.matches(".txt").count(), github.hub().count("merge")), (1, 1));
}

#[test]
#[ignore = "needs gh"]
fn a_crash_after_any_write_repeats_none() {
    let (crew, github) = project("merge = 'auto'\nmethod = 'squash'", "");
    let mut crashes = Vec::new();
    for request in ["open", "comment", "merge"] {
        let ((done, is_done), (crashed, has_crashed)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
        github.hub().mishaps.insert(request, Box::new(move || _ = (done.send(()), has_crashed.recv())));
        crashes.push((is_done, crashed));
    }
    start(&crew, &task("a"));
    for (is_done, crashed) in crashes {
        eventually(|| is_done.try_recv());
        let server = rustix::process::Pid::from_raw(crew.json(&["server", "status"])["pid"].as_i64().unwrap() as i32);
        rustix::process::kill_process(server.unwrap(), rustix::process::Signal::KILL).unwrap();
        crashed.send(()).unwrap();
    }
    crew.wait_for_stage("a", "merged");
    assert_eq!(["open", "comment", "merge"].map(|request| github.hub().count(request)), [1, 1, 1]);
    assert_eq!(crew.git(&["rev-parse", "main"]), remote_main(&github));
}

#[test]
#[ignore = "needs gh"]
fn outages_rate_limits_and_lost_answers_are_waited_out() {
    let (crew, github) = project("merge = 'auto'", "");
    let limit =
        Answer::new(200, json!({ "errors": [{ "type": "RATE_LIMITED", "message": "API rate limit exceeded" }] }));
    let limit = Answer {
        headers: "Content-Type: application/json\r\nX-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 1\r\n".into(),
        ..limit
    };
    github.hub().refusals.extend([("Find", Answer::error(503, "Unicorn")), ("Review", limit)]);
    for request in ["open", "comment", "merge"] {
        github.hub().mishaps.insert(request, Box::new(|| ()));
    }
    start(&crew, &task("a"));
    for (request, note) in
        [("Find", "will try again: GitHub is out of reach: Unicorn"), ("Review", "rate limit is reached")]
    {
        wait_for_note(&crew, 1, note);
        github.hub().refusals.remove(request);
    }
    crew.wait_for_stage("a", "merged");
    assert_eq!(["open", "comment", "merge"].map(|request| github.hub().count(request)), [1, 1, 1]);
}

#[test]
#[ignore = "needs gh"]
fn a_rejected_login_goes_to_the_inbox() {
    let (crew, github) = project("", "");
    github.hub().refusals.insert("Find", Answer::error(401, "Bad credentials"));
    start(&crew, &task("a"));
    assert_eq!(crew.wait_for_need("blocked")["text"], "gh is not logged in; run `gh auth login`");
}

#[test]
#[ignore = "needs gh"]
fn only_the_pull_requests_state_proves_a_merge() {
    let (crew, github) = lane_at("cosigned", "", "wait_minutes = 0.002");
    github.hub().refusals.insert("merge", Answer::new(200, json!({ "merged": true })));
    assert!(crew.refused(&["merge", "a"]).contains("for #1 to show as merged"));
    github.hub().refusals.insert("merge", Answer::error(405, "Merge commits are not allowed"));
    assert!(crew.refused(&["merge", "a"]).contains("GitHub refused: Merge commits are not allowed"));
    assert_eq!(github.hub().count("merge"), 2);
    let by_hand = github.hub().merge(1, "squash").unwrap();
    crew.wait_for_stage("a", "merged");
    assert_eq!(crew.git(&["rev-parse", "main"]), by_hand);
}

#[test]
#[ignore = "needs gh"]
fn a_merge_waits_for_the_branchs_protection_and_goes_through_its_queue() {
    let (crew, github) = lane_at("cosigned", "", "");
    github.set(1, json!({ "mergeStateStatus": "BLOCKED", "reviewDecision": "REVIEW_REQUIRED" }));
    assert!(crew.refused(&["merge", "a"]).contains("#1 needs an approving review"));
    github.set(1, json!({ "mergeStateStatus": "CLEAN", "reviewDecision": "APPROVED", "isMergeQueueEnabled": true }));
    wait_for_note(&crew, 1, "waits for #1 to pass the merge queue");
    github.hub().merge(1, "merge");
    crew.wait_for_stage("a", "merged");
    assert_eq!(["Enqueue", "merge"].map(|request| github.hub().count(request)), [1, 0]);
}

#[test]
#[ignore = "needs gh"]
fn a_builder_may_amend_but_anothers_push_is_neither_merged_unverified_nor_overwritten() {
    let (crew, github) = lane_at("cosigned", "max_rounds = 2", "");
    crew.git(&["-C", crew.lane("a")["worktree"].as_str().unwrap(), "commit", "--amend", "--message", "Amended"]);
    crew.ok(&["done", "--task", "a"]);
    crew.wait_for_stage("a", "cosigned");
    assert_eq!(crew.lane("a")["commit"], github.hub().head(1).unwrap());
    let theirs = push_elsewhere(&crew, "seatmux/a", "seatmux/a", "b.txt");
    assert!(crew.refused(&["merge", "a"]).contains("someone else pushed to its pull request"));
    assert_eq!(github.hub().head(1), Some(theirs));
    assert_eq!(github.hub().count("merge"), 0);
}

#[test]
#[ignore = "needs gh"]
fn a_conflict_goes_back_without_waiting_for_checks_that_will_never_start() {
    let (crew, github) = lane_at("reviewing", "max_rounds = 1", "checks = ['ci']");
    wait_for_note(&crew, 1, "waits for ci");
    push_elsewhere(&crew, "main", "main", "a.txt");
    github.set(1, json!({ "mergeStateStatus": "DIRTY" }));
    wait_for_note(&crew, 1, "it conflicts with origin/main");
}

#[test]
#[ignore = "needs gh"]
fn a_lane_starts_from_the_remotes_target_and_leaves_the_persons_work_alone() {
    let (crew, github) = project("merge = 'auto'", "");
    let newest = push_elsewhere(&crew, "main", "main", "news.txt");
    let namesake = push_elsewhere(&crew, "main", "seatmux/a", "other.txt");
    crew.write("a.txt", "mine\n");
    start(&crew, &task("a"));
    let commit = wait_for_note(&crew, 1, "your main was left behind");
    assert_eq!(crew.git(&["rev-parse", &format!("{commit}^")]), newest);
    assert_eq!((crew.file("a.txt"), &crew.lane("a")["diff"]["files"]), ("mine\n".into(), &json!(1)));
    assert_eq!(github.hub().git(&["rev-parse", "seatmux/a"]), Some(namesake));
    assert_eq!(crew.json(&["wave", "finish"])["lanes"][0]["kept"], json!(null));
}

#[test]
#[ignore = "needs gh"]
fn a_forced_merge_skips_red_checks_and_says_so_on_the_pull_request() {
    let (crew, github) = lane_at("reviewing", "max_rounds = 1", "checks = ['ci']");
    let commit = wait_for_note(&crew, 1, "waits for ci");
    github.hub().run_check(&commit, "ci", Some("FAILURE"));
    crew.wait_for_stage("a", "blocked");
    crew.ok(&["merge", "a", "--force", "--yes"]);
    assert!(comments(&github).concat().starts_with(&format!("**forced** {commit}")));
    assert_eq!(crew.file("a.txt"), "more\n");
}

#[test]
#[ignore = "needs gh"]
fn an_existing_pull_request_is_adopted_unless_it_is_from_a_fork() {
    let (crew, github) = project("", "");
    let commit = push_elsewhere(&crew, "main", "fix", "fix.txt");
    github.hub().open("mate", "fix", "Fix the till", "VERIFY: seatmux verdict cosigned fine");
    assert!(crew.refused(&["task", "adopt", "--pr", "2"]).contains("Could not resolve to a PullRequest"));
    github.set(1, json!({ "isCrossRepository": true }));
    assert!(crew.refused(&["task", "adopt", "--pr", "1"]).contains("#1 comes from a fork"));
    github.set(1, json!({ "isCrossRepository": false }));
    crew.ok(&["task", "adopt", "--pr", "1"]);
    crew.wait_for_stage("fix", "cosigned");
    assert_eq!(crew.lane("fix")["commit"], commit);
    crew.ok(&["merge", "fix"]);
    assert_eq!((crew.file("fix.txt"), github.hub().count("open")), ("theirs\n".into(), 0));
}

#[test]
#[ignore = "needs gh"]
fn silence_just_after_a_push_is_not_taken_for_green_checks() {
    let (crew, github) = lane_at("reviewing", "max_rounds = 1", "settle_seconds = 1000");
    let commit = wait_for_note(&crew, 1, "waits for checks and reviews to start on #1");
    github.hub().checks.insert(commit, vec![json!({ "name": "late", "state": "ERROR", "title": "No disk" })]);
    wait_for_note(&crew, 1, "late failed");
}

#[test]
#[ignore = "needs gh"]
fn a_push_is_tried_again_after_an_outage_but_not_after_the_persons_hook_refuses_it() {
    let (crew, _github) = project("", "");
    write_hook(&crew, "../remote.git/hooks/pre-receive", "test -e ~/up || { echo Internal Server Error; exit 1; }");
    write_hook(&crew, ".git/hooks/pre-push", "test ! -e ~/strict || { echo $(cat a.txt) timed out; exit 1; } >&2");
    start(&crew, &task("a"));
    wait_for_note(&crew, 1, "will try again: git push failed");
    crew.write("../strict", "");
    assert!(crew.wait_for_need("blocked")["text"].as_str().unwrap().contains("more timed out"));
    std::fs::rename(crew.home.join("strict"), crew.home.join("up")).unwrap();
    crew.ok(&["task", "retry", "a"]);
    crew.wait_for_stage("a", "cosigned");
}

#[test]
#[ignore = "needs gh"]
fn a_target_that_moves_during_the_checks_is_checked_again() {
    let (crew, github) = project("max_rounds = 1\nsetup = 'sh ~/meanwhile || true'", "");
    start(&crew, &task("left"));
    crew.wait_for_stage("left", "cosigned");
    let theirs = push_elsewhere(&crew, "main", "soon", "right.txt");
    crew.write("../meanwhile", &format!("git -C ~/remote.git update-ref refs/heads/main {theirs}"));
    assert!(crew.refused(&["merge", "left"]).contains("fails once it is merged with origin/main"));
    assert_eq!(remote_main(&github), theirs);
}

#[test]
#[ignore = "needs gh"]
fn a_pull_request_that_is_closed_or_merged_early_blocks_the_lane_and_loses_no_commit() {
    let (crew, github) = lane_at("cosigned", "", "");
    github.set(1, json!({ "state": "CLOSED" }));
    wait_for_note(&crew, 1, "#1 is closed");
    github.hub().merge(1, "merge");
    crew.ok(&["task", "tell", "a", "One line more"]);
    wait_for_note(&crew, 2, "#1 was merged without");
    crew.ok(&["task", "retry", "a"]);
    crew.ok(&["wave", "wait"]);
    crew.ok(&["merge", "a"]);
    assert_eq!((crew.file("a.txt"), github.hub().count("open")), ("more\nmore\n".into(), 2));
}

#[test]
fn a_forge_setting_out_of_range_is_an_error_with_its_line() {
    let crew = Crew::new();
    for (setting, cause) in
        [("poll_seconds = 0", "above 0"), ("wait_minutes = nan", "above 0"), ("min_score = 6", "at most 5")]
    {
        crew.write(".seatmux/project.toml", &format!("forge = 'github'\n[github]\n{setting}"));
        let error = crew.refused(&["trust", "--yes"]);
        assert!(error.contains("project.toml:3") && error.contains(cause), "{error}");
    }
}
