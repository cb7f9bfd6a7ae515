// seatmux's plugin for one launch of opencode. It reports events as hooks, takes the seat's messages, and writes
// each request's tokens to a transcript, since opencode keeps its own in a database.
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { hook, launch, listen, textOf } from "./bridge.mjs";

const LONGEST_RETRY_MS = 60_000;

// A rule is one action, or an action for each pattern, of which the last that matches counts.
const patterns = (rule) => (typeof rule === "string" ? { "*": rule } : { ...rule });

function permit(config) {
  const rules = patterns(config.permission);
  const bash = patterns(rules.bash);
  const usual = bash["*"] ?? rules["*"] ?? "allow";
  for (const verb of launch.verbs) bash[`seatmux ${verb} *`] = "allow";
  // A redirection could write any file.
  bash["seatmux *>*"] = usual;
  config.permission = { ...rules, bash };
  if (launch.edits && (rules.edit ?? rules["*"]) === "ask") config.permission.edit = "allow";
}

export const Seatmux = async ({ client }) => {
  if (!launch) return {};
  const parents = new Map();
  const asked = new Map();
  let session = launch.resume;
  let choice = {};
  let window;
  // The turn under way: the text of its newest reply by part, and whether it waits out a rate limit.
  let turn;

  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const transcript = (id) => join(launch.transcripts, parents.has(id) ? rootOf(id) : "", `${id}.jsonl`);
  const tell = (name, fields) =>
    hook(name, {
      session_id: session,
      transcript_path: session && transcript(session),
      context_window: { context_window_size: window },
      ...fields,
    });
  const end = (name, fields) => {
    if (turn) tell(name, fields);
    turn = undefined;
  };
  const record = (id, line) => {
    mkdirSync(dirname(transcript(id)), { recursive: true });
    appendFileSync(transcript(id), `${JSON.stringify(line)}\n`);
  };
  const askFirst = () => {
    const [request] = asked.values();
    tell(request ? "PermissionRequest" : "PermissionAnswer", { tool_input: { command: request } });
  };
  const ask = (id, request) => asked.set(id, request) && askFirst();
  const answer = ({ requestID }) => asked.delete(requestID) && askFirst();

  const events = {
    "session.created": ({ info }) => {
      if (!info.parentID) return;
      parents.set(info.id, info.parentID);
      tell("SubagentStart", { agent_id: info.id, agent_type: info.agent });
    },
    "message.updated": ({ info: { id, sessionID, role, modelID, tokens, time } }) => {
      if (role !== "assistant") return;
      if (tokens.input || tokens.output) record(sessionID, { id, model: modelID, tokens, at: new Date(time.created) });
      if (turn && sessionID === session && id > turn.message) Object.assign(turn, { message: id, parts: new Map() });
    },
    "message.part.updated": ({ part }) => part.messageID === turn?.message && turn.parts.set(part.id, part),
    "permission.asked": ({ id, permission, patterns, metadata }) =>
      ask(id, metadata.command ?? `${permission} ${patterns.join(" ")}`),
    "question.asked": ({ id, questions }) => ask(id, questions[0].question),
    "permission.replied": answer,
    "question.replied": answer,
    "question.rejected": answer,
    "session.status": ({ sessionID, status }) => {
      if (sessionID !== session || !turn) return;
      // Only a service's own word makes it wait this long.
      const waits = status.type === "retry" && status.next - Date.now() > LONGEST_RETRY_MS;
      if (waits) tell("StopFailure", { error: status.message, status: 429, resets_at: status.next });
      else if (turn.waits && status.type === "busy") tell("UserPromptSubmit", { prompt: "" });
      turn.waits = waits;
    },
    "session.error": ({ sessionID, error }) => {
      if (sessionID !== session || error.name === "ContextOverflowError") return;
      if (error.name === "MessageAbortedError") end("Interrupt");
      else end("StopFailure", { error: error.data?.message ?? error.name, status: error.data?.statusCode });
    },
    "session.idle": ({ sessionID }) => {
      if (parents.has(sessionID)) return tell("SubagentStop", { agent_id: sessionID });
      if (sessionID !== session || !turn) return;
      asked.clear();
      const reply = textOf([...turn.parts.values()]);
      record(session, { role: "assistant", content: reply });
      end("Stop", { last_assistant_message: reply });
    },
  };

  const hangUp = listen(async ({ text }) => {
    const sure = { throwOnError: true };
    session ??= (await client.session.create({ body: {}, ...sure })).data.id;
    const path = { id: session };
    // It would go on trying the failed request, and never come to this message.
    if (turn?.waits) {
      turn = undefined;
      await client.session.abort({ path, ...sure });
    }
    await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: session } } });
    const [providerID, ...modelID] = launch.model?.split("/") ?? [];
    const model = providerID && { providerID, modelID: modelID.join("/") };
    await client.session.promptAsync({ path, body: { model, ...choice, parts: [{ type: "text", text }] }, ...sure });
  });

  return {
    dispose: async () => hangUp(),
    config: async (config) => permit(config),
    event: async ({ event }) => events[event.type]?.(event.properties),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (parents.has(sessionID)) return;
      if (launch.effort) message.model.variant ??= launch.effort;
      session = sessionID;
      choice = { agent: message.agent, model: message.model, variant: message.model.variant };
      turn = { message: "", parts: new Map() };
      record(session, { role: "user", content: textOf(parts) });
      tell("UserPromptSubmit", { prompt: textOf(parts), model: `${message.model.providerID}/${message.model.modelID}` });
    },
    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      if (sessionID !== session) return;
      window = model.limit.context || undefined;
      system.push(launch.instructions);
    },
  };
};
