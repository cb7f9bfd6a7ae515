//! Starting a seat's program on its host, with that machine's own paths and environment.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use crate::agent::{self, Agent, Agents, Invocation, Launch};
use crate::host::{FarAgent, Seating};
use crate::keeper::{self, Start};
use crate::model::{Context, Program, Result, SeatId};
use crate::paths::{Paths, own_binary};
use crate::{sandbox, wire};

pub struct Seated {
    pub pid: u32,
    pub pty: OwnedFd,
    pub agent: Option<Agent>,
}

/// Where a host keeps what is not a lane's.
pub fn paths(root: &Path) -> Paths {
    Paths { config: root.into(), data: root.join(".seatmux") }
}

pub fn start(root: &Path, seating: Seating, socket: &Path) -> Result<Seated> {
    let Seating { folder, program, agent, wrapper, env: sent, size: (cols, rows) } = seating;
    let (paths, cwd, mut env) = (paths(root), root.join(folder).components().collect::<PathBuf>(), wire::own_env());
    let own_definition = |agent: &FarAgent| Some((agent.name.clone(), agent.definition.clone()?));
    let agents = Agents::new(&agent.iter().filter_map(own_definition).collect())?;
    {
        let _turn = super::errand::lock(&paths.data)?;
        agent::shell::prepare(&paths.shell_support(), &own_binary()?, &agents)?;
    }
    let (bin, text) = (paths.shell_support().join("bin"), |path: &Path| path.display().to_string());
    env.extend(sent);
    let path = format!("{}:{}", bin.display(), env.get("PATH").map_or("/usr/bin:/bin", String::as_str));
    env.extend([("PATH".into(), path), ("PWD".into(), text(&cwd)), (wire::SOCKET_VARIABLE.into(), text(socket))]);
    env.insert(sandbox::SUPPORT_VARIABLE.into(), text(&paths.agent_support()));
    let (invocation, agent) = match (program, agent) {
        (_, Some(FarAgent { name, launch, .. })) => {
            let (agent, seatmux) = (agents.get(&name)?, bin.join("seatmux"));
            env.insert(sandbox::AGENT_VARIABLE.into(), name);
            let launch = Launch { seatmux, support: paths.agent_support(), env: env.clone(), ..launch };
            (agent.launch(&launch)?, Some(agent.clone()))
        }
        (Program::Command(argv), _) => (Invocation { argv, env: Vec::new() }, None),
        _ => {
            let shell = env.get("SHELL").map_or("/bin/sh", String::as_str);
            (Invocation { argv: vec![shell.into(), "-l".into()], env: Vec::new() }, None)
        }
    };
    env.extend(invocation.env);
    let start = Start { seat: SeatId(0), argv: [wrapper, invocation.argv].concat(), env, cwd, cols, rows };
    let (pid, pty) = keeper::spawn(&start).cannot("start it on its host")?;
    Ok(Seated { pid, pty, agent })
}
