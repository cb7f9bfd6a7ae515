//! A crew with one more scripted agent, `metered`, which spends tokens when it is told to. See metered.sh.

use super::Crew;

/// A token in costs a cent on `big`, and a tenth of that on `small`. Output is free.
const PRICES: &str = "[prices.big]\ninput = 10_000\noutput = 0\ncache_minutes = 30\n\
                      [prices.small]\ninput = 1000\noutput = 0\ncache_minutes = 0\n";

impl Crew {
    pub fn with_meter(self) -> Self {
        self.write("../metered.sh", concat!(include_str!("stand_in.sh"), include_str!("metered.sh")));
        let script = self.home.join("metered.sh");
        self.configure(&format!("{PRICES}[agents.metered]\nlike = 'claude'\ncommand = ['sh', {script:?}]\n"));
        self
    }

    /// Seats `metered` as an orchestrator, and returns what its first command printed.
    #[track_caller]
    pub fn seat_metered(&self, name: &str, command: &str) -> String {
        let prompt = format!("RUN: {command}");
        self.ok(&["spawn", "--name", name, "--agent", "metered", "--role", "orchestrator", "--prompt", &prompt]);
        self.printed(name)
    }

    #[track_caller]
    pub fn have_run(&self, seat: &str, command: &str) -> String {
        self.ok(&["send", seat, &format!("RUN: {command}")]);
        self.printed(seat)
    }

    #[track_caller]
    pub fn printed(&self, seat: &str) -> String {
        self.ok(&["wait", seat, "--timeout", "60s"]);
        self.ok(&["result", seat])
    }
}
