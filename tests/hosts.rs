//! Seats and lanes on other machines, through a real sshd.

use serde_json::{Value, json};

use crate::support::host::Host;
use crate::support::plans::{COSIGN, project, task};
use crate::support::{Crew, eventually, is_running};

fn on(host: &str, task: &str) -> String {
    task.replacen('\n', &format!("\n- host: {host}\n"), 1)
}

#[track_caller]
fn wait_for_file(crew: &Crew, file: &str) -> String {
    eventually(|| Some(crew.file(format!("../{file}"))).filter(|text| text.ends_with('\n')).ok_or(file))
}

#[track_caller]
fn wait_for_outage(crew: &Crew, seat: &str) {
    let is_down = |seat: &Value| seat["outage"].as_str().is_some_and(|why| why.starts_with("cannot reach"));
    eventually(|| Some(crew.seat(seat)).filter(is_down).ok_or(seat));
}

#[test]
fn six_lanes_on_two_hosts_merge_though_each_link_is_cut_in_mid_turn() {
    const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
    let build = "command -v spend && { spend $SEATMUX_TASK-1 big 100 1; echo > ~/began-$SEATMUX_TASK; \
                 until [ -e ~/go ]; do sleep 0.2; done; spend $SEATMUX_TASK-2 big 20 2; \
                 echo $HOME > $SEATMUX_TASK.txt; seatmux done --commit > ~/said-$SEATMUX_TASK; }";
    let plan =
        NAMES.map(|name| format!("## {name}: Make it\n- host: any\n- [ ] it is made\n\nRUN: {build}\n{COSIGN}\n\n"));
    let hosts = [Host::new(), Host::new()];
    let tables = hosts[0].config("one", "slots = 3") + &hosts[1].config("two", "slots = 3");
    let crew = project("", &plan.concat()).with_meter().with_hosts(&tables);
    crew.write(".seatmux/project.toml", "builder = 'metered'\nverifier = 'alpha'\nchecks = ['echo >> ~/checked']");
    crew.commit("Meter the builders");
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md"]);
    let lanes = || NAMES.into_iter().zip(hosts.iter().map(|host| &host.there).cycle());
    lanes().for_each(|(name, there)| drop(wait_for_file(there, &format!("began-{name}"))));

    hosts.iter().for_each(Host::cut);
    for name in NAMES {
        wait_for_outage(&crew, name);
        crew.ok(&["send", name, "RUN: spend $SEATMUX_TASK-3 big 3 3; echo heard"]);
    }
    hosts.iter().for_each(|host| host.there.write("../go", ""));
    lanes().for_each(|(name, there)| assert!(wait_for_file(there, &format!("said-{name}")).contains("this is kept")));
    assert_eq!([&crew.lane("a")["stage"], &crew.seat("a")["status"]], ["building", "working"]);

    hosts.iter().for_each(Host::mend);
    for (name, there) in lanes() {
        crew.wait_for_stage(name, "cosigned");
        assert_eq!(crew.printed(name), "heard");
        assert_eq!(crew.seat(name)["tokens"], json!({"input": 123, "output": 6, "cache_read": 0, "cache_write": 0}));
        let messages = there.file(format!("../messages/{name}"));
        assert_eq!([messages.matches("-1 big").count(), messages.matches("-3 big").count()], [1, 1]);
        crew.ok(&["merge", name]);
        assert_eq!(
            (crew.file(format!("{name}.txt")).trim(), &crew.lane(name)["round"]),
            (there.home.to_str().unwrap(), &json!(1))
        );
    }
    let checks = |crew: &Crew| crew.file("../checked").len();
    assert_eq!([checks(&crew), checks(&hosts[0].there), checks(&hosts[1].there)], [0, 6, 6]);
    let finished = crew.json(&["wave", "finish"]);
    assert!(finished["lanes"].as_array().unwrap().iter().all(|lane| lane["kept"].is_null()), "{finished}");
    assert_eq!(hosts[0].there.program("find", &["../work", "-name", "*.txt"]).output().unwrap().stdout, b"");
}

#[test]
fn a_far_shell_takes_keys_and_sizes_through_an_outage_and_a_new_server() {
    let host = Host::new();
    let crew = Crew::new().with_hosts(&host.config("one", ""));
    crew.ok(&[
        "spawn",
        "--name",
        "a",
        "--host",
        "one",
        "--size",
        "90x20",
        "--prompt",
        "echo $$ > ~/pid; pwd; stty size",
        "--agent",
        "shell",
    ]);
    assert!(crew.wait_for_text("a", "20 90").contains(host.there.home.join("work").to_str().unwrap()));
    let tty = crew.tty(&[], 160, 40);
    tty.wait_for("@one");
    host.cut();
    tty.wait_for("cannot reach one");
    crew.ok(&["resize", "a", "70x10"]);
    crew.ok(&[
        "keys",
        "a",
        "echo once >> ~/typed; seq 30000; stty size; ~/bin/seatmux list; echo $((6 * 7))-end",
        "Enter",
    ]);
    crew.ok(&["server", "upgrade"]);
    host.mend();
    let read = crew.wait_for_text("a", "42-end");
    assert!(read.contains("29999\n30000\n10 70\nerror: a shell or command on a host has no verbs"), "{read}");
    assert_eq!((host.there.file("../typed").as_str(), host.bytes() > 150_000), ("once\n", true));
    crew.ok(&["stop", "a"]);
    assert!(!is_running(host.there.file("../pid").trim()));
}

#[test]
fn a_far_seat_that_ends_or_is_stopped_in_an_outage_is_settled_when_the_link_returns() {
    let host = Host::new();
    let crew = Crew::new().with_hosts(&host.config("one", ""));
    let script = "echo $$ > ~/$SEATMUX_SEAT; until [ -e ~/end-$SEATMUX_SEAT ]; do sleep 0.2; done; echo bye; exit 7";
    let pids = ["a", "b"].map(|name| {
        crew.ok(&["spawn", "--name", name, "--host", "one", "--", "sh", "-c", script]);
        wait_for_file(&host.there, name)
    });
    host.cut();
    host.there.write("../end-a", "");
    crew.ok(&["stop", "b"]);
    host.mend();
    crew.wait_for_status("a", "exited");
    assert!(crew.ok(&["read", "a"]).contains("bye") && crew.seat("a")["reason"].to_string().contains("exit status 7"));
    eventually(|| pids.iter().find(|pid| is_running(pid.trim())).map_or(Ok(()), Err));
}

#[test]
fn a_far_agent_starts_nothing_at_home_and_comes_back_with_its_conversation() {
    let host = Host::new();
    let crew = Crew::new().with_meter().with_hosts(&host.config("one", "slots = 1"));
    let prompt = "RUN: spend x big 5 1; env -u SEATMUX_SEAT_ID seatmux spawn --agent alpha";
    crew.ok(&[
        "spawn",
        "--name",
        "a",
        "--host",
        "any",
        "--agent",
        "metered",
        "--role",
        "orchestrator",
        "--prompt",
        prompt,
    ]);
    assert!(crew.printed("a").contains("`spawn` is not for a confined seat"));
    assert!(crew.refused(&["spawn", "--host", "one"]).contains("no free slot"));
    crew.ok(&["send", "a", "RUN: seatmux ask 'Which way?'"]);
    crew.ok(&["answer", &crew.wait_for_need("question")["id"].to_string().replace('"', ""), "left"]);
    assert!(crew.printed("a").contains("left"));
    crew.ok(&["stop", "a"]);
    crew.ok(&["resume", "a"]);
    assert!(crew.have_run("a", "spend y big 2 1; cat ~/a.arguments").contains("--resume=c"));
    assert_eq!([&crew.seat("a")["host"], &crew.seat("a")["tokens"]["input"]], [&json!("one"), &json!(7)]);
}

#[test]
fn a_message_typed_into_a_link_that_has_gone_silent_arrives_once() {
    let host = Host::new();
    let crew = Crew::new().with_meter().with_hosts(&host.config("one", ""));
    crew.ok(&["spawn", "--name", "a", "--host", "one", "--agent", "metered", "--prompt", "RUN: echo first"]);
    assert_eq!(crew.printed("a"), "first");
    host.fall_silent();
    crew.ok(&["send", "a", "RUN: echo second"]);
    eventually(|| Some(crew.ok(&["result", "a"])).filter(|reply| reply == "second").ok_or_else(|| crew.seat("a")));
    assert_eq!(crew.have_run("a", "echo third"), "third");
    assert_eq!(host.there.file("../messages/a").matches("echo second").count(), 1);
}

#[test]
fn only_named_variables_and_files_cross() {
    let (host, look) = (Host::new(), "echo $NAMED $UNNAMED $(cat .env .secret) >> ~/saw");
    let rules = format!("setup = '{look}'");
    let plan = on("one", &task("a", &format!("{look}; touch a.txt"), COSIGN));
    let mut crew = project(&rules, &plan).with_hosts(&host.config("one", "env = ['NAMED']\nfiles = ['.env']"));
    crew.env.extend([("NAMED".into(), "variable".into()), ("UNNAMED".into(), "leak".into())]);
    [".gitignore", ".worktreeinclude"].into_iter().for_each(|list| crew.write(list, ".env\n.secret\n"));
    crew.commit("Include files");
    crew.write(".env", "file");
    crew.write(".secret", "leak");
    crew.ok(&["wave", "start", "../plan.md"]);
    crew.wait_for_stage("a", "cosigned");
    assert_eq!(host.there.file("../saw"), "variable file\n".repeat(3));
}

#[test]
fn a_kept_hand_in_that_is_refused_comes_back_as_a_message() {
    let host = Host::new();
    let build = "touch a.txt; echo > ~/began; until [ -e ~/go ]; do sleep 0.2; done; seatmux done > ~/said";
    let plan = format!("## a: Make a\n- host: one\n- [ ] made\n\nBUILD: {build}\nFIX: seatmux done --commit\n{COSIGN}");
    let crew = project("", &plan).with_hosts(&host.config("one", ""));
    crew.ok(&["wave", "start", "../plan.md"]);
    wait_for_file(&host.there, "began");
    host.cut();
    host.there.write("../go", "");
    wait_for_file(&host.there, "said");
    host.mend();
    crew.wait_for_stage("a", "cosigned");
    assert!(
        host.there.file("../messages/a").contains("`done` was refused: on one, these changes are not committed: a.txt")
    );
}

#[test]
fn a_far_builder_in_a_sandbox_mends_a_conflict_with_the_target_as_it_is_now() {
    let host = Host::new();
    let fix = format!("FIX: git merge main; echo both > README.md; seatmux done --commit\n{COSIGN}");
    let plan = on("one", &task("a", "echo lane > README.md; touch ~/loose", &fix));
    let crew = project("", &plan).with_hosts(&host.config("one", ""));
    let agent = crew.home.join("agent.sh");
    crew.write(
        ".seatmux/project.toml",
        &format!("builder = 'alpha'\nsandbox = ['bubblewrap', '--ro-bind', {agent:?}, {agent:?}]"),
    );
    crew.commit("Add a sandbox");
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md"]);
    crew.wait_for_stage("a", "cosigned");
    crew.write("README.md", "home\n");
    crew.commit("Meanwhile");
    crew.refused(&["merge", "a"]);
    crew.wait_for_stage("a", "cosigned");
    crew.ok(&["merge", "a"]);
    assert_eq!((crew.file("README.md").as_str(), host.there.home.join("loose").exists()), ("both\n", false));
}

#[test]
fn a_host_that_is_unfit_says_why() {
    let (host, gone) = (Host::new(), Host::new());
    gone.cut();
    host.there.write("../other.sh", "shift 2; exec seatmux --far 0.0.1 \"$@\"");
    let tables = [
        host.config("good", ""),
        gone.config("gone", ""),
        host.config("bare", "seatmux = 'no-seatmux'"),
        host.config("other", &format!("seatmux = 'sh {}/other.sh'", host.there.home.display())),
    ];
    let crew = project("", &on("gone", &task("a", "true", ""))).with_hosts(&tables.concat());
    for (args, why) in [
        (&["--host", "gone"][..], "cannot reach gone: "),
        (&["--host", "bare"], "bare has no seatmux: "),
        (&["--host", "other"], "and needs 0.0.1"),
        (&["--host", "goof"], "good"),
        (&["--host", "good", "--cwd", "nowhere"], "on good, there is no folder"),
        (&["--host", "good", "--", "no-tool"], "on good, there is no program \"no-tool\""),
    ] {
        let refusal = crew.refused(&[&["spawn"], args].concat());
        assert!(refusal.contains(why), "{refusal}");
    }
    assert!(crew.refused(&["wave", "start", "../plan.md"]).contains("plan.md:2: cannot reach gone"));
    let listed = crew.run(&["hosts"]);
    assert_eq!((listed.status, listed.out.matches("ready").count()), (1, 1), "{listed:?}");
    let examined = crew.run(&["doctor"]).out;
    assert!(examined.contains("good answers") && examined.contains("cannot reach gone"), "{examined}");
    assert_eq!(crew.json(&["spawn", "--host", "any"])["host"], "good");
}
