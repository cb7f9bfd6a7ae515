//! Behaviour, through the real binary. One module a capability, in one program so that it links once.

mod attach;
mod canvas;
mod copy_mode;
mod demo;
mod errors;
mod every_agent;
mod github;
mod inbox;
mod lanes;
mod looks;
mod mcp;
mod merging;
mod messages;
mod palette;
mod planning;
mod real_agents;
mod real_tokens;
mod review;
mod seats;
mod server;
mod status;
mod support;
mod tmux;
mod together;
mod tokens;
mod waves;
