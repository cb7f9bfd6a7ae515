//! Behaviour, through the real binary. One module a capability, in one program so that it links once.

mod demo;
mod errors;
mod inbox;
mod lanes;
mod mcp;
mod merging;
mod messages;
mod planning;
mod real_agents;
mod seats;
mod server;
mod support;
mod waves;
