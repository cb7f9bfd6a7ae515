// seatmux's extension for one launch of pi. It reports pi's events as hooks, and takes the seat's messages.
import { hook, launch, listen, textOf } from "./bridge.mjs";

export default function (pi) {
  if (!launch) return;
  let hangUp;
  const tell = (name, { sessionManager, model }, fields) =>
    hook(name, {
      session_id: sessionManager.getSessionId(),
      transcript_path: sessionManager.getSessionFile(),
      model: model && `${model.provider}/${model.id}`,
      context_window: { context_window_size: model?.contextWindow },
      ...fields,
    });

  pi.on("session_start", (_, context) => {
    tell("SessionStart", context);
    hangUp ??= listen(({ text, now }) =>
      pi.sendUserMessage(text, { deliverAs: now ? "steer" : "followUp", expandPromptTemplates: false }),
    );
  });
  pi.on("session_shutdown", () => {
    hangUp?.();
    hangUp = undefined;
  });
  pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt}\n\n${launch.instructions}` }));
  pi.on("message_start", ({ message: { role, content } }, context) => {
    if (role === "user") tell("UserPromptSubmit", context, { prompt: Array.isArray(content) ? textOf(content) : content });
  });
  // This also comes before a retry, through which pi goes on reporting that it works.
  pi.on("agent_end", ({ messages }, context) => {
    const last = messages.findLast((message) => message.role === "assistant");
    if (!last || last.stopReason === "aborted" || context.signal?.aborted) tell("Interrupt", context);
    else if (last.stopReason === "error") tell("StopFailure", context, { error: last.errorMessage });
    else tell("Stop", context, { last_assistant_message: textOf(last.content) });
  });
}
