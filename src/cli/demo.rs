use crate::model::Result;
pub const AGENT_ARGUMENT: &str = "--demo-agent";
pub fn run(_: bool) -> Result<u8> {
    Ok(1)
}
pub fn play_agent(_: &[String]) -> Result<()> {
    Ok(())
}
