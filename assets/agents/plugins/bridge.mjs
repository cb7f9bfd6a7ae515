// What pi's extension and opencode's plugin share: the way to seatmux, and back.
import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";

// It leaves the environment, so that a copy of the agent that runs as a command does not speak for the seat.
export const launch = (globalThis.seatmuxLaunch ??= JSON.parse(process.env.SEATMUX_LAUNCH ?? "null"));
delete process.env.SEATMUX_LAUNCH;

// It blocks, so that seatmux hears each event before the agent draws what follows from it.
export function hook(name, fields) {
  const input = JSON.stringify({ hook_event_name: name, ...fields });
  spawnSync(launch.seatmux, ["hook", launch.agent], { input, stdio: ["pipe", "ignore", "ignore"], timeout: 10_000 });
}

// Hands each of the seat's messages to `take`, until the returned function is called.
export function listen(take) {
  const channel = spawn(launch.seatmux, ["channel"], { stdio: ["pipe", "pipe", "ignore"] });
  channel.on("error", () => {});
  createInterface({ input: channel.stdout }).on("line", async (line) => {
    try {
      await take(JSON.parse(line));
    } catch (error) {
      hook("StopFailure", { error: `it refused a message: ${error.message ?? JSON.stringify(error)}` });
    }
  });
  return () => channel.stdin.end();
}

export const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
